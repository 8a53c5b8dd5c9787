/* autocluster.h - idle jobs, grouped by all that matching reads of them.
 *
 * One user's jobs that agree on those attributes are matched as one, and run in order of priority
 * and then of id. */
#pragma once

#include <sys/queue.h>

#include "daemons/schedd/queue.h"
#include "lib/classad/references.h"

/* What decides the order in which jobs run. */
struct job_rank {
    int32_t priority;
    struct job_id id;
};

struct autocluster {
    char *id;
    struct owner *owner;
    struct classad *ad; /* the attributes that its jobs agree on */
    struct heap jobs;
    char *refusal;                        /* why its last match came to nothing, or NULL */
    bool is_reported;                     /* the negotiator has its ad */
    struct classad *verdict;              /* the negotiator's WaitReason and its detail, or NULL */
    ARRAY(struct classad *) reservations; /* which its first jobs hold */

    /* The rest is private. */
    struct job_rank rank; /* its leader's, at hand for ordering a great many */
    size_t place;         /* in its owner's heap */
    bool is_changed;
    TAILQ_ENTRY(autocluster) changed;
};

struct autoclusters {
    struct map by_signature; /* which is its ad, encoded */
    struct map by_id;
    uint64_t last_id;
    struct map read_by_machines;
    TAILQ_HEAD(, autocluster) changed;

    /* Jobs come a cluster at a time, and most have nothing of their own that matters. */
    int32_t last_cluster;
    struct autocluster *last_shared;
    struct references last_read;
    struct classad *last_essence; /* the values for which those names were found, or NULL */
};

void autoclusters_init(struct autoclusters *all);

/* Notes attributes that machines read. True if one is new: every job then has to be added anew. */
bool autoclusters_learn(struct autoclusters *all, const char *names);

void autoclusters_add(struct autoclusters *all, struct job *job);
/* Does nothing if the job is in none. */
void autoclusters_remove(struct autoclusters *all, struct job *job);

/* Its first job, which has its `ad`; or NULL. */
struct job *autocluster_leader(const struct autocluster *autocluster);
/* Keeps a reference to the verdict, which may be NULL, and forgets the reservations. */
void autocluster_set_verdict(struct autocluster *autocluster, struct classad *verdict);
/* The one that a job in an autocluster holds, or NULL. */
const struct classad *job_reservation(const struct job *job);

bool job_runs_before(const struct job *a, const struct job *b);

typedef void autocluster_fn(struct autocluster *autocluster, void *context);

/* Shows each autocluster that has changed since the last call, and then frees the empty ones. */
void autoclusters_take_changes(struct autoclusters *all, autocluster_fn *each, void *context);
void autoclusters_change_all(struct autoclusters *all);
