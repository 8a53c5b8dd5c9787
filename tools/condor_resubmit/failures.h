/* failures.h - finds the jobs of a sweep that have failed, in the queue and in the history.
 *
 * A job that is queued again names the first of its line, in ResubmitClusterId and ResubmitProcId.
 * Only the latest of a line counts, so that none is queued again while it waits or once it has
 * succeeded. */
#pragma once

#include "lib/client/client.h"
#include "lib/job/job_id.h"

struct search {
    struct job_id jobs;
    struct expr *constraint; /* on the latest of each line; may be NULL */
    bool takes_removed;      /* also those that condor_rm ended */
};

struct failure {
    struct job_id first;
    struct job_id latest;
    bool is_held;
    char *why;
    struct classad *ad; /* as it was submitted; its parent holds what the failures share */
};

struct failures {
    ARRAY_FIELDS(struct failure); /* in the order of the sweep */
    size_t unfinished_count;      /* of the other lines */
    int64_t missing_count;        /* of the cluster's jobs, that are in neither place */
};

#define AUTO_FAILURES __attribute__((cleanup(failures_release))) struct failures

int failures_find(struct client *schedd, const struct search *search, struct failures *failures,
                  struct error *error);
void failures_release(struct failures *failures);

/* A new ad with what `ad` shows differently from `base`, which has no parent and becomes its own.
 */
struct classad *ad_over(struct classad *base, const struct classad *ad);
