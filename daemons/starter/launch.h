/* launch.h - the one routine that starts a job. Its caller is already the job's user.
 *
 * Everything is made ready before the fork, so that none of that work counts as the job's. */
#pragma once

#include "daemons/starter/container.h"
#include "daemons/starter/enclosure.h"
#include "lib/job/run.h"

struct launch {
    const struct site *site;
    struct classad *job;
    /* It has CondorScratchDir, and may have AssignedCpus, AssignedMemoryNodes and
     * AssignedEnvironment. */
    struct classad *slot;
    struct enclosure enclosure; /* zeroed for none */
    const int *lodging_fd;      /* to the warm parent, if only that can add to the cgroup */
    /* Set by launch_job if its process is a runtime, for the caller to free. */
    struct container *container;
};

struct launch_failure {
    enum hold_code code; /* 0 if another machine may do better */
    struct error error;
};

pid_t launch_job(struct launch *launch, struct launch_failure *failure);

/* Starts an usher for one call, as a further process of the running job `first`. */
int launch_usher(const struct launch *launch, pid_t first, int call_fd, struct error *error);

/* Once the job has ended: fails if it was USER_JOB_WRAPPER that gave up, and says what that said.
 */
int launch_check_wrapper(const struct launch *launch, struct error *error);
