/* standing.h - how far a job has got, as someone who follows a cluster's progress counts it. */
#pragma once

#include "lib/job/job_id.h"

/* In the order of a progress bar. */
enum standing {
    STANDING_SUCCEEDED,
    STANDING_FAILED, /* it completed, by a signal or with another code than that of success */
    STANDING_REMOVED,
    STANDING_SKIPPED, /* a DAG's node that will never run */
    STANDING_HELD,    /* the first of those that have not ended */
    STANDING_SUSPENDED,
    STANDING_TRANSFERRING,
    STANDING_RUNNING,
    STANDING_IDLE,
    STANDING_WAITING, /* not in the queue yet: a factory's job, or a DAG's node */
    STANDING_COUNT,
};

/* What job_standing and job_ending read, as a query's projection. */
#define STANDING_ATTRIBUTES                                                                        \
    "JobStatus,ExitBySignal,ExitCode,ExitSignal,JobSuccessExitCode,TransferringInput,"             \
    "TransferringOutput"

/* The attribute that counts them in a cluster's news, such as "Succeeded". */
const char *standing_name(enum standing standing);

/* Those attributes of one of its jobs that a cluster's news repeats. NULL ends them. */
extern const char *const news_attributes[];

/* `status` is its JobStatus. */
enum standing job_standing(const struct classad *job, int64_t status);

/* These two are for a job that has completed. Its ending is its exit code, or minus its signal. */
bool job_has_failed(const struct classad *job);
int job_ending(const struct classad *job);
