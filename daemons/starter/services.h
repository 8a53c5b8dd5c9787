/* services.h - what a starter does for a job beside running it: credentials, streams, remote files,
 * chirp, and answers for condor_tail and condor_ssh_to_job.
 *
 *     prepare --> (inputs) --> open --> (the job) --> (outputs) --> finish --> close
 *
 * A run that uses none of them waits for nothing: `done` is called before the call returns. */
#pragma once

#include "daemons/starter/claim_links.h"
#include "daemons/starter/launcher.h"
#include "daemons/starter/remote_files.h"
#include "daemons/starter/sandbox.h"

struct services;

/* `hold_code` is 0 if all went well, and then `why` means nothing. */
typedef void services_done_fn(int hold_code, const struct error *why, void *context);

/* It lasts as long as the process, and so must its arguments. `context` is for each `done`,
 * and for `kill`, which is to end a job that a service has failed. */
struct services *services_new(const struct site *site, const struct sandbox *sandbox,
                              const struct claim_links *links, loop_fn *kill, void *context);

/* The shadow's commands, to be chained to the starter's own. */
const struct channel_owner *services_commands(const struct services *services);

struct remote_files *services_remote_files(const struct services *services);

/* Fetches the job's credentials, and has the files of its streams made. */
void services_prepare(struct services *services, const struct classad *job, services_done_fn *done);

/* Before each launch, with the ad that is launched. */
int services_open(struct services *services, const struct launcher *launcher, struct classad *job,
                  const struct classad *slot, struct error *error);

/* Delivers all that the job has written and asked. It may cut services_prepare short, whose `done`
 * is then not called. */
void services_finish(struct services *services, services_done_fn *done);

/* For how long from now services_finish waits out a failure that may pass. */
void services_set_patience(struct services *services, int64_t patience_ms);

void services_close(struct services *services);

/* For each new connection to a shadow, before the run's end is repeated. */
void services_reconnect(struct services *services);
