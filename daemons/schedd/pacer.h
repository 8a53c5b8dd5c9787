/* pacer.h - spaces the starts of jobs, for sites that protect a file server: JOB_START_COUNT of
 * them every JOB_START_DELAY, and a job's own NextJobStartDelay after it. */
#pragma once

#include "daemons/schedd/schedd.h"

struct pacer *pacer_new(struct schedd *schedd);
/* Reads its knobs. */
void pacer_configure(struct pacer *pacer);

/* True if the job's new run may start now. Otherwise claim_clear_to_start follows in its turn. */
bool pacer_admits(struct pacer *pacer, const struct job *job);
