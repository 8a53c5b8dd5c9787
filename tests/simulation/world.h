/* world.h - made-up machines and queues around the real matchmaker, on a made-up clock.
 *
 * The world plays startds and schedds, and keeps its own count of everything, so that it can tell
 * when the matchmaker gives out too much. A claim is reused the moment its job ends. Whatever else
 * comes free waits for the next step. */
#pragma once

#include "daemons/negotiator/matchmaker.h"
#include "lib/base/heap.h"

#define HOUR_MS (INT64_C(3600) * 1000)
#define DAY_MS (24 * HOUR_MS)

/* Something that must never be exceeded. */
struct bound {
    const char *name;
    int64_t most;
    int64_t used;
    int64_t peak;
};

struct machine {
    struct classad *ad;
    struct slot *slot;
    struct bound cpus, memory, gpus;
    TAILQ_HEAD(, run) runs;
    bool is_changed;
};

struct user {
    char *name;
    ARRAY(struct batch *) batches; /* the oldest first */
    struct bound *cpu_bounds[2];   /* a quota and a ceiling; either may be NULL */
    struct bound *job_bound;       /* a concurrency limit; may be NULL */
    int64_t cpus;
    double cpu_ms; /* for user_cpu_ms */
};

/* Jobs that are alike. They run for a time between a tenth of `longest_ms` and that. */
struct shape {
    int64_t cpus;
    int64_t memory;
    int64_t gpus;
    int64_t longest_ms;
    bool declares_limit; /* as allowed_execute_duration */
};

struct batch {
    struct user *user;
    struct shape shape;
    struct demand *demand;
    struct demand_report report;
    int64_t submitted_ms;
    int64_t booked_ms;   /* when it first got a reservation; else NEVER_MS */
    int64_t promised_ms; /* and when the last of the jobs then on that machine ends */
};

struct run {
    struct batch *batch; /* until the match is answered */
    struct user *user;
    struct machine *machine;
    struct shape shape;
    struct claim *claim;
    bool is_recalled;
    int64_t end_ms;
    size_t place;
    TAILQ_ENTRY(run) on_machine;
};

struct world {
    struct matchmaker *matchmaker;
    unsigned short dice[3];
    int64_t now_ms;
    int64_t measured_from_ms;
    ARRAY(struct machine *) machines;
    ARRAY(struct user *) users;
    struct heap runs;
    ARRAY(struct run *) unanswered;
    int64_t last_cluster;

    /* Called when a batch's last job has started, before the batch is freed. May be NULL. */
    void (*emptied)(const struct batch *batch, void *context);
    void *context;

    int64_t cpus;
    int64_t job_count;
    int64_t excess_count; /* of the times that a bound was exceeded */
};

/* `rules` have to outlast it. */
struct world *world_new(const struct rulebook *rules, unsigned short seed);
void world_free(struct world *world);

/* From 0 to `sides` - 1. */
int64_t world_roll(struct world *world, int64_t sides);

void world_add_machine(struct world *world, int64_t cpus, int64_t memory, int64_t gpus);
/* `group` may be NULL. */
struct user *world_add_user(struct world *world, const char *group, double factor);
/* The user's record in the matchmaker. */
struct record *world_record(struct world *world, const struct user *user);
void world_submit(struct world *world, struct user *user, struct shape shape, int64_t count);

/* Ends the jobs that end within so long, and then lets the matchmaker act. */
void world_step(struct world *world, int64_t step_ms);
/* What the user has had since measuring began, and all of them as a part of the pool. */
double user_cpu_ms(const struct world *world, const struct user *user);
double world_use(const struct world *world);
