/* cluster_feed.h - follows the news that a schedd pushes about clusters, across its restarts.
 *
 * What the schedd no longer knows, because it happened before its start or while it could not be
 * heard, is read from the history. */
#pragma once

#include "lib/client/client.h"
#include "lib/job/standing.h"

struct cluster_state {
    int32_t id;
    struct classad *ad; /* has the `news_attributes` of one of its jobs */
    int64_t counts[STANDING_COUNT];
    int64_t forgotten_count; /* of those counted as succeeded: the history has lost them */
    int first_failure;       /* as job_ending gives it, if any has failed */
    bool has_left;           /* the queue */
};

struct cluster_states {
    ARRAY_FIELDS(struct cluster_state *);
};

struct cluster_feed;

/* `request` is a `watch-clusters`. The feed borrows its arguments. Fails if the schedd cannot be
 * reached now. */
struct cluster_feed *cluster_feed_open(struct config *config, const struct destination *schedd,
                                       struct classad *request, struct error *error);

void cluster_feed_free(struct cluster_feed *feed);
DEFINE_AUTO(cluster_feed, cluster_feed_free)

/* Has the history asked for that cluster, if the schedd's first news does not mention it. */
void cluster_feed_expect(struct cluster_feed *feed, int32_t id);

/* Takes the news that has come, or tries to connect again. Returns true if anything has changed. */
bool cluster_feed_advance(struct cluster_feed *feed);

/* It is worth advancing when this is readable. While the schedd is lost it is -1, and advancing
 * is worth it every CLUSTER_FEED_RETRY_MS. */
int cluster_feed_fd(const struct cluster_feed *feed);

enum {
    CLUSTER_FEED_RETRY_MS = 250
};

/* True if the states are whole, and all of one moment. */
bool cluster_feed_is_current(const struct cluster_feed *feed);
/* Why the schedd is lost, or NULL. */
const char *cluster_feed_trouble(const struct cluster_feed *feed);

/* True if that cluster is among the states. */
bool cluster_feed_knows(const struct cluster_feed *feed, int32_t id);

/* In the order in which they were first heard of. None ever leaves, or moves in memory. */
const struct cluster_states *cluster_feed_states(const struct cluster_feed *feed);
