/* job_counts.h - how many jobs are in each state. */
#pragma once

#include "lib/classad/classad.h"
#include "lib/job/job_id.h"

struct job_counts {
    int64_t of[JOB_STATUS_COUNT]; /* a job that is sending its output counts as running */
};

void job_counts_add_job(struct job_counts *counts, const struct classad *job);
/* Adds the counts that the schedd put in an ad, under names that start with `prefix`. */
void job_counts_add_summary(struct job_counts *counts, const struct classad *summary,
                            const char *prefix);
int64_t job_counts_total(const struct job_counts *counts);

/* Sets the same names, and Jobs for the total. */
void job_counts_put(const struct job_counts *counts, const char *prefix, struct classad *ad);
/* Prints "Total for WHOM: 3 jobs; 0 completed, ...", with no newline. */
void job_counts_print(const struct job_counts *counts, const char *whom);
