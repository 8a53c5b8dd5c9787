/* vigil.h - stays with the job until it has left the queue: passes its output on, says why it
 * waits, and removes it if we are interrupted or it cannot go on. */
#pragma once

#include "tools/condor_run/job.h"

/* Returns the exit status, or minus the signal to die of. */
int vigil_keep(const struct job_plan *plan, struct relay *relay, int32_t cluster);
