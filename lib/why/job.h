/* job.h - what there is to know of one job, taken from its ad and small enough to keep of all. */
#pragma once

#include "lib/classad/classad.h"
#include "lib/why/answer.h"

enum why_state {
    WHY_SUCCEEDED,
    WHY_FAILED,
    WHY_REMOVED,
    WHY_RUNNING,
    WHY_IDLE,
    WHY_HELD,
    WHY_STATE_COUNT,
};

/* Each is of its latest run, and 0 if it is not known. */
enum why_figure {
    FIGURE_USER_CPU_S,
    FIGURE_SYSTEM_CPU_S,
    FIGURE_THREAD_WAIT_S,
    FIGURE_MINOR_FAULTS,
    FIGURE_MAJOR_FAULTS,
    FIGURE_MEMORY_MIB,
    FIGURE_DISK_KIB,
    FIGURE_READ_KIB,
    FIGURE_WRITTEN_KIB,
    FIGURE_INPUT_BYTES,
    FIGURE_CACHED_BYTES,
    FIGURE_OUTPUT_BYTES,
    FIGURE_MOVING_IN_S,
    FIGURE_MOVING_OUT_S,
    FIGURE_CALLS,
    FIGURE_CALL_READ_BYTES,
    FIGURE_CALL_WRITTEN_BYTES,
    FIGURE_CALL_S,
    FIGURE_GPUS,
    FIGURE_GPU_USE,
    FIGURE_ASKED_CPUS,
    FIGURE_ASKED_MEMORY_MIB,
    FIGURE_ASKED_DISK_KIB,
    FIGURE_STARTS,
    FIGURE_HOLDS,
    FIGURE_SUSPENSIONS,
    FIGURE_COUNT,
};

/* Each is "" if it is not known. Within one `struct why_facts`, equal texts are one pointer. */
enum why_text {
    TEXT_HOST,
    TEXT_ERROR_PATH,
    TEXT_BOUND_CPUS,
    TEXT_ASSIGNED_CPUS,
    TEXT_MOUNT,
    TEXT_WAIT_REASON,
    TEXT_WAIT_DETAIL,
    TEXT_VACATE_REASON,
    TEXT_SUSPEND_REASON,
    TEXT_NODE,
    TEXT_PARENTS,
    TEXT_COUNT,
};

/* Dates are in seconds since 1970, and 0 if they have not come. */
struct why_job {
    struct job_id id;
    enum why_state state;
    bool is_suspended;
    double turn_at; /* in its DAG */
    double ready_at;
    double submitted_at;
    double placed_at; /* in its latest slot */
    double ended_at;  /* or now */
    double seconds[WHY_USE_COUNT];
    double figures[FIGURE_COUNT];
    const char *texts[TEXT_COUNT];
};

/* Jobs that are borrowed. */
struct why_set {
    ARRAY_FIELDS(const struct why_job *);
};

#define AUTO_WHY_SET __attribute__((cleanup(why_set_release))) struct why_set

void why_set_release(struct why_set *set);

/* Adds the names of the attributes that why_job_read looks at, each followed by a comma. */
void why_job_list_attributes(struct buffer *out);

/* `texts` keeps the job's texts, as values that its owner frees. */
struct why_job why_job_read(const struct classad *ad, double now, struct map *texts);

/* How long it has had its latest slot, and how much of that its program has been there. */
double why_job_slot_s(const struct why_job *job);
double why_job_run_s(const struct why_job *job);
double why_job_cpu_s(const struct why_job *job);
/* The cores that it would have used on average, had it never waited for one. */
double why_job_cores_wanted(const struct why_job *job);

/* Means over a set that is not empty. */
double why_mean_figure(const struct why_set *set, enum why_figure figure);
double why_mean_use(const struct why_set *set, enum why_use use);
double why_mean(const struct why_set *set, double (*measure)(const struct why_job *));

/* For qsort, of doubles. */
int why_compare_numbers(const void *a, const void *b);
