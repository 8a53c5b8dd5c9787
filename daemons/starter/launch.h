/* launch.h - the one routine that starts a job. Its caller is already the job's user.
 *
 * Everything is made ready before the fork, so that none of that work counts as the job's. */
#pragma once

#include <sys/types.h>

#include "lib/job/run.h"

struct launch_failure {
    enum hold_code code;
    struct error error;
};

/* The slot's ad has CondorScratchDir, and AssignedCpus if the job is to be bound. */
pid_t launch_job(const struct classad *job, const struct classad *slot,
                 struct launch_failure *failure);
