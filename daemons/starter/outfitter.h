/* outfitter.h - gets the image ready for a run that is to have a container.
 *
 * All of that happens before the launch and outside the job's cgroup, so that none of it counts as
 * the job's. What it finds goes into the run's copy of the slot's ad, where container.h reads it.
 */
#pragma once

#include "daemons/starter/claim_links.h"
#include "daemons/starter/sandbox.h"

struct outfitter;

/* `why` is NULL if all went well. Otherwise `hold_code` is 0 if another machine may do better. */
typedef void outfitter_done_fn(int hold_code, const struct error *why, void *context);

/* It lasts as long as the process, and so must its arguments. */
struct outfitter *outfitter_new(const struct site *site, const struct claim_links *links,
                                outfitter_done_fn *done, void *context);

/* Once the inputs are there, with the ad that is launched. Both ads have to last until `done`. For
 * a job that gets no container, that is called before this returns. */
void outfitter_begin(struct outfitter *outfitter, const struct classad *job, struct classad *slot);

/* Takes the startd's `image-found`. */
void outfitter_hear(struct outfitter *outfitter, const struct classad *answer);

/* `done` is not called after this. */
void outfitter_cancel(struct outfitter *outfitter);
