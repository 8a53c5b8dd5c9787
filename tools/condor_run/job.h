/* job.h - queues the job that does an errand.
 *
 * It has a sandbox, so that its output is streamed; but unless the errand is to stay there, it runs
 * in our working folder, on a machine that shares that. The user's words go straight into its ad,
 * and never through the language of submit files. */
#pragma once

#include "tools/condor_run/errand.h"
#include "tools/condor_run/janitor.h"

/* As a local command does, it runs at most once: its output may have been acted on. */
#define ONLY_ONCE "JobStatus == 1 && NumJobStarts > 0"

struct job_plan {
    struct config *config;
    const struct errand *errand;
    const char *program;
    const struct relay *relay;
    const struct janitor *janitor;
    bool has_input;
};

/* Returns its cluster, or -1. */
int32_t job_submit(const struct job_plan *plan, struct error *error);
