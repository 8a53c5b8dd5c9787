/* stager.h - gets a run's files moved: waits for the schedd to give it a turn, has a chore do the
 * work, and tries again after a failure that may pass. */
#pragma once

#include "daemons/starter/claim_links.h"
#include "daemons/starter/sandbox.h"

struct stager;

enum staging_task {
    STAGE_INPUTS,
    STAGE_OUTPUTS,
    STAGE_CHECKPOINT, /* that the job asked for */
    STAGE_PROGRESS,   /* of a job that was evicted; it is kept as a checkpoint */
    STAGE_STREAMS,
    STAGE_REMAINS, /* the streams, and the other outputs to a folder apart */
};

struct stager_owner {
    void *context;
    /* Sends a notice about the run to the shadow, if there is one. */
    void (*report)(const char *command, const struct classad *details, void *context);
    /* `failure` is NULL if all went well. `note` says what the job's owner should know, or is
     * empty. */
    void (*done)(const struct error *failure, const char *note, void *context);
};

/* All but `owner` have to outlive it. */
struct stager *stager_new(const struct site *site, const struct sandbox *sandbox,
                          const struct claim_links *links, const struct stager_owner *owner);

/* One task at a time. `slot` has to last until `done`, which is never called from within a call
 * here. The longer the job has run, the longer a failure is given to pass. */
void stager_begin(struct stager *stager, enum staging_task task, struct classad *slot,
                  int64_t ran_ms);
int64_t stager_patience_ms(const struct stager *stager, int64_t ran_ms);
/* `done` follows, with a failure unless it came too late. */
void stager_cancel(struct stager *stager);

/* Takes the shadow's `transfer-go`, and the startd's answers about its cache. */
void stager_take_turn(struct stager *stager, const struct classad *order,
                      const struct classad *job);
void stager_hear_cache(struct stager *stager, const struct request *answer);

/* For a new shadow: says how the last transfer in that direction ended. */
void stager_repeat(struct stager *stager, bool is_output);
/* And then this, since the old one's line and turn are void. */
void stager_reconnect(struct stager *stager);

/* Between runs. */
void stager_forget(struct stager *stager);

/* As chore_abandon. */
void stager_abandon(struct stager *stager);
