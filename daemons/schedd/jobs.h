/* jobs.h - the one way in which a queued job changes: by its state machine, then in the store, then
 * in its log, and at last out to the history. */
#pragma once

#include "daemons/schedd/life.h"
#include "daemons/schedd/schedd.h"

/* `details` may be NULL. The job is still there afterwards: it leaves on a later turn of the loop.
 */
void job_apply(struct schedd *schedd, struct job *job, enum happening_kind kind,
               const struct classad *details);
/* The same, with nothing but a Reason for details. */
void job_apply_reason(struct schedd *schedd, struct job *job, enum happening_kind kind,
                      const char *reason);

/* Applies a report of usage, which is stored only if it makes an event. */
void job_note_usage(struct schedd *schedd, struct job *job, const struct classad *usage);

/* For a job that is new or has changed: has policy judge it, and places it. */
void job_settle(struct schedd *schedd, struct job *job);
/* Acts on the state that the job is in: has it wait for a slot, or leave once its log has all. */
void job_place(struct schedd *schedd, struct job *job);

/* Applies a happening that ends its run. If it is to run again it first rests, when that run came
 * to nothing or ended at once. */
void job_end_run(struct schedd *schedd, struct job *job, enum happening_kind kind,
                 const struct classad *details, bool is_futile);
/* True if its run is so young that it may be the cause of its own loss. */
bool job_has_run_briefly(const struct job *job);

/* Keeps a job whose run came to nothing out of matching for a while: the longer, the more often. */
void job_rest(struct schedd *schedd, struct job *job);

/* Gives the cluster's jobs below `end` their submit events, and lets them run. If `written` is not
 * NULL it is run for each log that is added to, and the result is how often that will be. */
size_t jobs_announce(struct schedd *schedd, struct cluster *cluster, int32_t end,
                     const struct sequel *written);
