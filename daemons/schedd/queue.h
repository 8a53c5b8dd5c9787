/* queue.h - the jobs in memory, by id and by owner, with counts that are always true. */
#pragma once

#include "lib/base/heap.h"
#include "lib/job/standing.h"

struct autocluster;
struct claim;
struct factory;
struct local_run;
struct timer;

struct tally {
    int64_t of[JOB_STATUS_COUNT];
};

/* Someone who has submitted since the schedd started. */
struct owner {
    struct queue *queue;
    char *account;
    char *user;
    struct tally tally;
    int64_t job_count;        /* staged ones too */
    struct heap autoclusters; /* those with idle jobs, by their leading job */
};

/* Whom jobs are charged to: their user, or their accounting group. */
struct submitter {
    char *name;
    struct tally tally;
    int64_t job_count;  /* staged ones too */
    struct classad *ad; /* the Submitter ad, once there is one */
};

struct job {
    struct cluster *cluster;
    struct classad *ad; /* its parent is the cluster's; NULL while it is packed */
    char *packed;       /* its own attributes as it was last packed; see packing.h */
    struct submitter *submitter;
    struct claim *claim;             /* while it has a run in a slot */
    struct local_run *local_run;     /* or on this host */
    struct autocluster *autocluster; /* while it waits for one */
    size_t place;                    /* in that, or in its line of local jobs */
    int32_t proc;
    int32_t priority;
    uint8_t status;        /* what the tallies count it as */
    uint8_t standing;      /* and what its cluster's `standings` do */
    uint8_t failed_starts; /* in a row */
    bool is_local;         /* of the scheduler or the local universe */
    bool is_swept;         /* its OtherJobRemoveRequirements has been acted on */
    bool is_resting;       /* after such a failure */
    bool is_unjudged;      /* policy has not seen its last change, so it may not run yet */
    bool is_leaving;       /* it waits for its log */
    bool is_due;           /* to be judged by policy */
    bool is_timed;         /* and again as time passes */
};

struct cluster {
    int32_t id;
    struct classad *ad; /* NULL until the submit has sent it */
    struct owner *owner;
    bool is_committed; /* until then it is invisible, and is in its owner's job_count alone */
    int32_t announced; /* how many jobs have had their submit event, and so may run */
    struct tally tally;
    ARRAY(struct job *) jobs; /* by proc; NULL for one that has left */
    size_t first_proc;        /* of those that are left */
    struct factory *factory;  /* may be NULL; with one, the cluster stays even with no jobs */
    /* Of its jobs, with those that have left since the schedd started. */
    int32_t standings[STANDING_COUNT];
    int16_t first_failure; /* the ending of the first of those that failed */
    bool has_news;
};

struct queue_entry {
    int32_t id;
    struct cluster *cluster; /* NULL if it has gone */
};

struct queue {
    ARRAY(struct queue_entry) entries; /* in order of id */
    size_t gone;
    size_t factory_count;
    int64_t job_count; /* staged ones too */
    struct map owners; /* by user */
    struct map submitters;
    struct tally tally;

    ARRAY(struct job_id) unpacked; /* since they were last packed */
    struct timer *packer;
};

struct owner *queue_owner(struct queue *queue, const char *account, const char *user);

/* For one that has no jobs. */
void queue_forget_submitter(struct queue *queue, struct submitter *submitter);

/* `id` has to be the highest yet. */
struct cluster *queue_add_cluster(struct queue *queue, int32_t id, struct owner *owner);
/* Keeps a reference to the ad, and sets its parent and ProcId. Procs come in rising order. */
struct job *queue_add_job(struct queue *queue, struct cluster *cluster, int32_t proc,
                          struct classad *ad);
void queue_commit_cluster(struct queue *queue, struct cluster *cluster);
/* For one that has not been committed, or has no jobs. */
void queue_discard_cluster(struct queue *queue, struct cluster *cluster);

void queue_set_factory(struct queue *queue, struct cluster *cluster, struct factory *factory);

/* Takes note of the JobStatus, JobPrio and AccountingGroup that the job's ad now has. */
void queue_recount_job(struct queue *queue, struct job *job);
/* Frees the job, and its cluster if that has no other. */
void queue_remove_job(struct queue *queue, struct job *job);

/* The first cluster with that id or a higher one, or NULL. It may not be committed. */
struct cluster *queue_cluster_from(const struct queue *queue, int32_t id);
/* These find only what is committed. The job has its `ad`. */
struct cluster *queue_find_cluster(const struct queue *queue, int32_t id);
struct job *queue_find_job(const struct queue *queue, struct job_id id);
/* The same, but it leaves a packed job so. */
struct job *queue_peek_job(const struct queue *queue, struct job_id id);

/* For a cluster that has jobs. */
int32_t cluster_last_proc(const struct cluster *cluster);

/* The nearest number that a priority can be. */
int32_t job_priority_within(int64_t number);

struct job_id job_id(const struct job *job);

void tally_add(struct tally *tally, const struct tally *more);
int64_t tally_total(const struct tally *tally);
