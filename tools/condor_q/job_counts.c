#include "tools/condor_q/job_counts.h"

#include <inttypes.h>
#include <stdio.h>

#include "lib/classad/evaluate.h"

/* In the order of the totals line. */
static const struct {
    enum job_status status;
    const char *attribute;
    const char *word;
} states[] = {
    { JOB_COMPLETED, "Completed", "completed" },
    { JOB_REMOVED, "Removed", "removed" },
    { JOB_IDLE, "Idle", "idle" },
    { JOB_RUNNING, "Running", "running" },
    { JOB_HELD, "Held", "held" },
    { JOB_SUSPENDED, "Suspended", "suspended" },
};

void job_counts_add_job(struct job_counts *counts, const struct classad *job)
{
    const int64_t status = classad_integer(job, "JobStatus", 0);

    if (status > 0 && status < JOB_STATUS_COUNT) {
        counts->of[status == JOB_TRANSFERRING_OUTPUT ? JOB_RUNNING : status]++;
    }
}

void job_counts_add_summary(struct job_counts *counts, const struct classad *summary,
                            const char *prefix)
{
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        AUTO_FREE char *name = xasprintf("%s%s", prefix, states[i].attribute);

        counts->of[states[i].status] += classad_integer(summary, name, 0);
    }
}

int64_t job_counts_total(const struct job_counts *counts)
{
    int64_t total = 0;

    for (size_t i = 0; i < COUNT_OF(states); i++) {
        total += counts->of[states[i].status];
    }
    return total;
}

void job_counts_put(const struct job_counts *counts, const char *prefix, struct classad *ad)
{
    AUTO_FREE char *total_name = xasprintf("%sJobs", prefix);

    classad_set_integer(ad, total_name, job_counts_total(counts));
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        AUTO_FREE char *name = xasprintf("%s%s", prefix, states[i].attribute);

        classad_set_integer(ad, name, counts->of[states[i].status]);
    }
}

void job_counts_print(const struct job_counts *counts, const char *whom)
{
    printf("Total for %s: %" PRId64 " jobs;", whom, job_counts_total(counts));
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        printf("%s %" PRId64 " %s", i == 0 ? "" : ",", counts->of[states[i].status],
               states[i].word);
    }
}
