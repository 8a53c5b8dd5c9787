/* local_run.h - one run of a scheduler or local job, under a minder (shadow/minder.h).
 *
 * A run is committed before its minder hears of it, and its end before the minder may leave. The
 * minder holds a socket, SPOOL/local_runs/ID, for as long as it lives. So the next schedd knows at
 * once whether a run is still there, and runs the job again only if it is not. */
#pragma once

#include "daemons/schedd/schedd.h"

/* For an idle job. */
void local_run_start(struct schedd *schedd, struct job *job);

/* At recovery: for each job that has a run, and then once for the minders that no job has. */
void local_run_restore(struct schedd *schedd, struct job *job);
int local_runs_resume(struct schedd *schedd, struct error *error);

/* True for a moment after a recovery: it may have ended long ago, and not yet have said so. */
bool local_run_is_in_doubt(const struct local_run *run);

/* Has the run stopped, as its job's PendingStopReason asks. */
void local_run_stop(struct local_run *run);

/* Ends it at once. */
void local_run_abandon(struct local_run *run, const char *reason);
