/* remote_files.h - serves a standard job the files of its submit host, through its shadow.
 *
 *     prepare --> [plan --> take a device for each path --> (the job)]... --> finish --> close
 *
 * For any other job all of this does nothing. */
#pragma once

#include "daemons/starter/graft.h"
#include "daemons/starter/tether.h"

struct remote_files;

/* It lasts as long as the process. */
struct remote_files *remote_files_new(struct tether *tether);

/* Asks what each of the job's paths is. `job` has had its $$() filled in. */
void remote_files_prepare(struct remote_files *files, const struct classad *job);
/* Has all that the job changed synced. */
void remote_files_finish(struct remote_files *files);
/* False while either of those waits for the shadow. */
bool remote_files_is_settled(const struct remote_files *files);
void remote_files_close(struct remote_files *files);

/* For each launch: fills in a zeroed order. */
void remote_files_plan(struct remote_files *files, struct graft_order *order);
/* Takes ownership of the device of the order's next path. */
int remote_files_take_device(struct remote_files *files, int fd, struct error *error);

/* The job is being done away with. A process that waits for a call cannot even be killed, so after
 * a few seconds every call fails. */
void remote_files_hurry(struct remote_files *files);

/* Whenever the tether's readiness has changed. */
void remote_files_note_shadow(struct remote_files *files);
void remote_files_take_answer(struct remote_files *files, const struct request *request);

/* Adds the run's figures so far. */
void remote_files_describe(const struct remote_files *files, struct classad *usage);
