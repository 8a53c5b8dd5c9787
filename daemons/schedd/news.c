#include "daemons/schedd/news.h"

#include <stdio.h>

#include "daemons/schedd/factory.h"
#include "daemons/schedd/packing.h"
#include "daemons/schedd/selection.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

enum {
    GATHERING_MS = 2,
    LISTED_IN_A_SLICE = 1000,
    /* Clusters that have left, and that a subscriber has yet to hear of. */
    BACKLOG_LIMIT = 100 * 1000,
    DEEPEST_DAG = 100,
};

struct news {
    struct schedd *schedd;
    ARRAY(struct subscriber *) subscribers;
    ARRAY(int32_t) changed; /* clusters, each with `has_news` set */
    struct timer *round;
};

struct subscriber {
    struct news *news;
    struct channel *channel; /* NULL if it has gone while `notice` waits for a commit */
    struct selection selection;
    char *only_user;         /* may be NULL */
    struct expr *constraint; /* may be NULL */
    struct map known;        /* the clusters that it follows to their end, as keys */
    struct map pending;      /* of ads, by cluster */
    int32_t next_listed;     /* the cluster; 0 once it has had them all */
    bool is_reading;
    struct classad *notice; /* while it waits for a commit */
    struct buffer body;
};

/* A cluster, and the ad by which it is selected and named. */
struct item {
    const struct cluster *cluster;
    const struct classad *job;
    char key[16];
    struct classad *ad; /* its news, once someone has wanted that */
};

static struct item item_of(const struct cluster *cluster, const struct classad *job)
{
    struct item item = { .cluster = cluster, .job = job };

    if (job == NULL) {
        item.job = tally_total(&cluster->tally) > 0
                       ? job_unpack(cluster->jobs.items[cluster->first_proc])->ad
                       : cluster->ad;
    }
    snprintf(item.key, sizeof item.key, "%d", cluster->id);
    return item;
}

static struct classad *news_of(const struct item *item, bool has_left)
{
    const struct cluster *cluster = item->cluster;
    const int64_t total = classad_integer(cluster->ad, "TotalSubmitProcs", 0);
    int64_t earlier = cluster->factory ? factory_next_proc(cluster->factory) : total;
    const int64_t unmade = total - earlier;
    const int64_t dormant = cluster->factory ? factory_dormant_count(cluster->factory) : 0;
    struct classad *ad = classad_new();

    for (const char *const *name = news_attributes; *name != NULL; name++) {
        const struct expr *expr = classad_lookup(item->job, *name);
        struct value constant;

        if (expr != NULL && expr_is_literal(expr, &constant)) {
            classad_set(ad, *name, expr);
        }
    }
    for (enum standing standing = 0; standing < STANDING_COUNT; standing++) {
        const int64_t count =
            cluster->standings[standing] + (standing == STANDING_WAITING   ? dormant
                                            : standing == STANDING_REMOVED ? unmade - dormant
                                                                           : 0);

        earlier -= cluster->standings[standing];
        if (count > 0) {
            classad_set_integer(ad, standing_name(standing), count);
        }
    }
    classad_set_integer(ad, "LeftEarlier", earlier);
    classad_set_integer(ad, "FirstFailure", cluster->first_failure);
    classad_set_boolean(ad, "HasLeft", has_left);
    return ad;
}

static bool selects(const struct subscriber *subscriber, const struct item *item)
{
    return selection_covers(&subscriber->selection, item->cluster) &&
           (subscriber->only_user == NULL ||
            text_equal(subscriber->only_user, item->cluster->owner->user)) &&
           (subscriber->constraint == NULL || expr_holds(subscriber->constraint, item->job, NULL));
}

static bool is_in_selected_dag(const struct subscriber *subscriber, struct item item)
{
    for (int depth = 0; depth < DEEPEST_DAG; depth++) {
        const int64_t id = classad_integer(item.job, "DAGManJobId", 0);
        const struct cluster *manager =
            id > 0 && id < item.cluster->id
                ? queue_find_cluster(&subscriber->news->schedd->queue, (int32_t)id)
                : NULL;

        if (manager == NULL) {
            break;
        }
        item = item_of(manager, NULL);
        if (selects(subscriber, &item)) {
            return true;
        }
    }
    return false;
}

/* A DAG's manager counts its nodes, so they have no news of their own unless they are DAGs too. */
static bool wants(const struct subscriber *subscriber, const struct item *item)
{
    if (map_get(&subscriber->known, item->key) != NULL) {
        return true;
    }
    return is_in_selected_dag(subscriber, *item)
               ? classad_lookup(item->job, "DAG_NodesTotal") != NULL
               : selects(subscriber, item);
}

static void offer(struct subscriber *subscriber, struct item *item, bool has_left)
{
    if (!wants(subscriber, item)) {
        return;
    }
    item->ad = item->ad ?: news_of(item, has_left);
    classad_unref(map_put(&subscriber->pending, item->key, classad_ref(item->ad)));
    if (has_left) {
        map_remove(&subscriber->known, item->key);
    } else {
        map_put(&subscriber->known, item->key, subscriber);
    }
}

static void spread(struct news *news, struct item item, bool has_left)
{
    ARRAY_FOREACH(subscriber, &news->subscribers) {
        offer(*subscriber, &item, has_left);
    }
    classad_unref(item.ad);
}

static void list_slice(struct subscriber *subscriber)
{
    const struct queue *queue = &subscriber->news->schedd->queue;

    for (int i = 0; i < LISTED_IN_A_SLICE && subscriber->next_listed > 0; i++) {
        const struct cluster *cluster =
            selection_candidate_from(&subscriber->selection, queue, subscriber->next_listed);

        subscriber->next_listed = cluster && cluster->id < INT32_MAX ? cluster->id + 1 : 0;
        if (cluster != NULL && cluster->is_committed) {
            struct item item = item_of(cluster, NULL);

            offer(subscriber, &item, false);
            classad_unref(item.ad);
        }
    }
}

static void on_committed(void *context, struct job_id job, const char *failure)
{
    struct subscriber *subscriber = context;
    AUTO(classad) *notice = TAKE(subscriber->notice);

    (void)job;
    (void)failure;
    if (subscriber->channel != NULL) {
        channel_send(subscriber->channel, notice, &subscriber->body);
    }
    buffer_release(&subscriber->body);
    if (subscriber->channel == NULL) {
        free(subscriber);
    }
}

static void write_notice(struct subscriber *subscriber)
{
    if (map_count(&subscriber->pending) < LISTED_IN_A_SLICE) {
        list_slice(subscriber);
    }
    MAP_FOREACH(entry, &subscriber->pending) {
        if (subscriber->body.length >= (size_t)4 * FRAME_SLICE_BYTES) {
            break;
        }

        AUTO(classad) *ad = map_remove(&subscriber->pending, map_key(entry));

        classad_encode(ad, CLASSAD_WHOLE, &subscriber->body);
    }
    subscriber->is_reading = true;
    subscriber->notice = message_header("cluster-news");
    classad_set_boolean(subscriber->notice, "IsAll",
                        subscriber->next_listed == 0 && map_count(&subscriber->pending) == 0);
    store_then(subscriber->news->schedd->store,
               (struct sequel){ .run = on_committed, .context = subscriber });
}

static void do_round(void *context)
{
    struct news *news = context;
    struct error error;

    ARRAY_FOREACH(id, &news->changed) {
        struct cluster *cluster = queue_find_cluster(&news->schedd->queue, *id);

        if (cluster != NULL) {
            cluster->has_news = false;
            spread(news, item_of(cluster, NULL), false);
        }
    }
    news->changed.count = 0;
    /* Backwards, since the last takes the place of one that is dismissed. */
    for (size_t i = news->subscribers.count; i-- > 0;) {
        struct subscriber *subscriber = news->subscribers.items[i];
        const size_t pending_count = map_count(&subscriber->pending);

        if (pending_count > map_count(&subscriber->known) + BACKLOG_LIMIT) {
            error_set(&error, "the news of %d clusters has gone unread", BACKLOG_LIMIT);
            channel_dismiss(subscriber->channel, &error);
        } else if (!subscriber->is_reading && (pending_count > 0 || subscriber->next_listed > 0)) {
            write_notice(subscriber);
        }
    }
}

struct news *news_new(struct schedd *schedd)
{
    struct news *news = NEW(struct news);

    *news = (struct news){ .schedd = schedd, .round = timer_new(do_round, news) };
    return news;
}

void news_note(struct news *news, struct cluster *cluster)
{
    if (news->subscribers.count > 0 && cluster->is_committed && !cluster->has_news) {
        cluster->has_news = true;
        ARRAY_PUSH(&news->changed, cluster->id);
        timer_within(news->round, GATHERING_MS);
    }
}

void news_note_end(struct news *news, const struct cluster *cluster, const struct classad *job)
{
    if (news->subscribers.count > 0) {
        spread(news, item_of(cluster, job), true);
        timer_within(news->round, GATHERING_MS);
    }
}

void subscriber_free(struct subscriber *subscriber)
{
    if (subscriber == NULL) {
        return;
    }

    struct news *news = subscriber->news;

    ARRAY_FOREACH(each, &news->subscribers) {
        if (*each == subscriber) {
            *each = news->subscribers.items[--news->subscribers.count];
        }
    }
    MAP_FOREACH(entry, &subscriber->pending) {
        classad_unref(map_value(entry));
    }
    map_release(&subscriber->pending);
    map_release(&subscriber->known);
    selection_release(&subscriber->selection);
    expr_unref(subscriber->constraint);
    free(subscriber->only_user);
    subscriber->channel = NULL;
    if (subscriber->notice == NULL) {
        free(subscriber);
    }
}

int handle_watch_clusters(struct request *request, struct error *error)
{
    struct news *news = ((struct schedd *)request->context)->news;
    struct visitor *visitor = visitor_of(request->channel);
    const struct expr *constraint = classad_lookup(request->header, "Constraint");

    if (visitor->subscriber != NULL) {
        return error_set(error, "this connection watches clusters already");
    }
    visitor->subscriber = NEW(struct subscriber);
    *visitor->subscriber = (struct subscriber){
        .news = news,
        .channel = request->channel,
        .only_user =
            classad_boolean(request->header, "Mine", false) ? xstrdup(request->peer->user) : NULL,
        .constraint = constraint ? expr_ref(constraint) : NULL,
        .next_listed = 1,
    };
    selection_read(&visitor->subscriber->selection, request->header);
    ARRAY_PUSH(&news->subscribers, visitor->subscriber);
    timer_within(news->round, 0);
    return 0;
}

int handle_news_taken(struct request *request, struct error *error)
{
    struct subscriber *subscriber = visitor_of(request->channel)->subscriber;

    if (subscriber == NULL || !subscriber->is_reading || subscriber->notice != NULL) {
        return error_set(error, "no news has been sent");
    }
    subscriber->is_reading = false;
    timer_within(subscriber->news->round, 0);
    return 0;
}
