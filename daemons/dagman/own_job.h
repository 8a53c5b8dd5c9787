/* own_job.h - DAGMan's own job: what its ad tells DAGMan, and what DAGMan tells through it.
 *
 * With no job, as when it was started by hand, the ad is empty and nothing is sent. */
#pragma once

#include "daemons/dagman/dagman.h"

/* The ad as it is now, which the caller owns; or NULL. */
struct classad *own_job_fetch(struct dagman *dagman, struct error *error);

/* The rescue number of a run that this job began and has not been seen to end, or -1. */
int64_t own_job_unfinished_run(const struct classad *ad);

/* Says that the run has begun, and gives the job its batch's name. */
int own_job_begin(struct dagman *dagman, struct error *error);
int own_job_show_progress(struct dagman *dagman, struct error *error);

/* Takes the throttles that condor_qedit may have changed. */
void own_job_read_throttles(const struct classad *ad, struct rules *rules);
