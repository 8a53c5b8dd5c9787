/* job_id.h - how a job is named and what state it can be in. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/classad/classad.h"

struct job_id {
    int32_t cluster;
    int32_t proc; /* WHOLE_CLUSTER where an id selects jobs */
};

enum {
    WHOLE_CLUSTER = -1,
    CLUSTER_JOB_LIMIT = 100 * 1000 * 1000,
};

/* The values of JobStatus. */
enum job_status {
    JOB_IDLE = 1,
    JOB_RUNNING = 2,
    JOB_REMOVED = 3,
    JOB_COMPLETED = 4,
    JOB_HELD = 5,
    JOB_TRANSFERRING_OUTPUT = 6,
    JOB_SUSPENDED = 7,
    JOB_STATUS_COUNT,
};

/* The values of JobUniverse that a queue can hold. */
enum {
    JOB_UNIVERSE_STANDARD = 1,
    JOB_UNIVERSE_VANILLA = 5,
    JOB_UNIVERSE_SCHEDULER = 7,
    JOB_UNIVERSE_LOCAL = 12,
};

/* True if it runs on its submit host, with no slot. */
bool job_is_local(const struct classad *job);

/* True if the jobs of its cluster are to be materialised late. */
bool job_wants_factory(const struct classad *job);

/* Reads "7.3", or "7" or "7." for a whole cluster. */
bool job_id_parse(const char *text, struct job_id *id);

/* From ClusterId and ProcId; -1 for either that is missing. */
struct job_id job_id_of(const struct classad *ad);
void job_id_put(struct job_id id, struct classad *ad);

/* Negative, zero or positive, in order of submission. */
int job_id_compare(struct job_id a, struct job_id b);
