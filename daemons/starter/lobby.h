/* lobby.h - lets the job's owner in, for condor_ssh_to_job.
 *
 * An usher starts each visitor's program: the container's own, or one that the job's family starts
 * as it did the job. So visitors are the job's processes, and end with it. */
#pragma once

#include "daemons/starter/launcher.h"
#include "daemons/starter/tether.h"

struct lobby;

struct lobby *lobby_new(struct tether *tether);

/* Before each launch. All three have to last until lobby_close. */
void lobby_open(struct lobby *lobby, const struct launcher *launcher, const struct classad *job,
                const struct classad *slot);

/* Takes a `visit`. */
void lobby_serve(struct lobby *lobby, const struct request *request);

/* The run is over. Visitors get a moment to fetch what their programs have written. */
void lobby_finish(struct lobby *lobby);
bool lobby_is_settled(const struct lobby *lobby);

void lobby_close(struct lobby *lobby);
