/* store.h - the durable copy of the queue, its claims, and events on their way to users' logs.
 *
 * Changes are committed in order, by a thread. Those made in one turn of the loop are all in one
 * transaction, and those that wait together share one sync. A commit that finds the disk full is
 * tried until there is room. After any other failure the schedd exits, and its successor starts
 * from what is on disk. */
#pragma once

#include "lib/daemon/loop.h"
#include "lib/job/job_id.h"

struct store;

/* Work that waits for a commit or a log. It keeps a job's id, since the job may go meanwhile. */
struct sequel {
    /* `failure` is NULL unless an event could not be written. */
    void (*run)(void *context, struct job_id job, const char *failure);
    void *context;
    struct job_id job;
};

/* Locks the spool and opens its queue. */
struct store *store_open(const char *spool, struct error *error);

/* What store_load finds, in this order. Each gets a borrowed ad. */
struct store_reader {
    void *context;
    void (*settings)(void *context, struct classad *ad);
    void (*cluster)(void *context, struct classad *ad, int32_t announced);
    void (*factory)(void *context, int32_t cluster, struct classad *state, struct classad *edits);
    void (*claim)(void *context, struct classad *ad);
    void (*receipt)(void *context, struct classad *ad);
    void (*log)(void *context, int64_t id, int64_t offset, struct classad *ad);
    void (*events)(void *context, int64_t number, int64_t log, const char *text);
    /* False if the job is of a submit that was never committed. */
    bool (*job)(void *context, struct job_id id, struct classad *ad);
};

/* Reads everything. Call it before any change. */
int store_load(struct store *store, const struct store_reader *reader, struct error *error);

void store_put_settings(struct store *store, const struct classad *ad);

/* A cluster's row is what commits its jobs, which may have been put long before. */
void store_put_cluster(struct store *store, int32_t id, const struct classad *ad);
void store_set_announced(struct store *store, int32_t cluster, int32_t count);
/* Does nothing while the cluster has jobs or a factory. */
void store_drop_cluster(struct store *store, int32_t id);

void store_put_job(struct store *store, struct job_id id, const struct classad *ad);
/* `id` may be a whole cluster's. */
void store_drop_jobs(struct store *store, struct job_id id);

/* A factory's row commits its dormant jobs, as a cluster's does its jobs. */
void store_put_factory(struct store *store, int32_t cluster, const struct classad *state,
                       const struct classad *edits);
void store_drop_factory(struct store *store, int32_t cluster);

/* Dormant jobs that follow each other, as their encoded ads. */
struct dormant_slice {
    int32_t first_proc;
    struct buffer text;
};

void store_put_dormant(struct store *store, int32_t cluster, const struct dormant_slice *slice);
/* Drops the cluster's slices that start before that job. */
void store_drop_dormant(struct store *store, struct job_id end);
/* Fills `slice`, which is the store's until the sequel runs, with the one that has that job. */
void store_read_dormant(struct store *store, struct job_id id, struct dormant_slice *slice,
                        struct sequel sequel);

void store_put_claim(struct store *store, const char *id, const struct classad *ad);
void store_drop_claim(struct store *store, const char *id);

void store_put_receipt(struct store *store, const char *id, const struct classad *ad);
void store_drop_receipt(struct store *store, const char *id);

/* Everything before `offset` in a log is accounted for, and its stored events belong after that. */
void store_put_log(struct store *store, int64_t id, int64_t offset, const struct classad *ad);
void store_drop_log(struct store *store, int64_t id);
void store_put_events(struct store *store, int64_t number, int64_t log, const char *text);
void store_drop_events(struct store *store, int64_t number);

/* Runs the sequel on the loop, once every change made so far is on disk. */
void store_then(struct store *store, struct sequel sequel);
/* The same, but the commit may wait some milliseconds for more to do, until store_hurry. */
void store_then_at_leisure(struct store *store, struct sequel sequel);
void store_hurry(struct store *store);

/* Calls `work` in the store's thread, where it may use store_database, and `done` on the loop. */
void store_between_commits(struct store *store, loop_fn *work, loop_fn *done, void *context);
struct database *store_database(const struct store *store);

/* Gives a copy of the queue other settings, which are an encoded ad. It is safe in any thread. */
int store_amend_copy(const char *path, const char *settings, struct error *error);

bool store_is_idle(const struct store *store);

/* Fails if the disk is full or, for new jobs, nearly so. */
int store_check_room(const struct store *store, bool is_for_new_jobs, struct error *error);
