#include "lib/report/cluster_feed.h"

#include <string.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

/* What the history says of some of a cluster's jobs. */
struct record {
    int64_t counts[STANDING_COUNT];
    int64_t found_count;
    int first_failure;
    struct classad *last_job;
};

struct entry {
    struct cluster_state state; /* with no ad while it is only expected */
    bool is_heard;              /* on this connection */
    bool has_earlier;
    struct record earlier; /* those that left before this schedd started */
};

struct cluster_feed {
    struct config *config;
    const struct destination *schedd;
    struct classad *request;
    struct client *client;    /* NULL while the schedd is lost */
    struct client *historian; /* for queries, which would pass over news; may be NULL */
    struct error trouble;
    int64_t retry_ms;
    struct map entries; /* by id */
    struct cluster_states states;
    bool is_listed; /* the schedd has named all its clusters on this connection */
    bool is_current;
};

static struct entry *entry_of(struct cluster_feed *feed, int32_t id)
{
    AUTO_FREE char *key = xasprintf("%d", id);
    struct entry *entry = map_get(&feed->entries, key);

    if (entry == NULL) {
        entry = NEW(struct entry);
        entry->state.id = id;
        map_put(&feed->entries, key, entry);
    }
    return entry;
}

static void set_ad(struct cluster_feed *feed, struct entry *entry, struct classad *ad)
{
    if (entry->state.ad == NULL) {
        ARRAY_PUSH(&feed->states, &entry->state);
    }
    classad_unref(entry->state.ad);
    entry->state.ad = classad_ref(ad);
}

static int add_to_record(struct classad *job, void *context, struct error *error)
{
    struct record *record = context;
    const enum standing standing = job_standing(job, classad_integer(job, "JobStatus", 0));

    (void)error;
    if (record->counts[standing]++ == 0 && standing == STANDING_FAILED) {
        record->first_failure = job_ending(job);
    }
    record->found_count++;
    classad_unref(record->last_job);
    record->last_job = classad_ref(job);
    return 0;
}

/* Reads the first `limit` jobs that left, or with -1 all, and then keeps the last one's ad. A
 * history that cannot be read has lost them. */
static int read_history(struct cluster_feed *feed, int32_t cluster, int64_t limit,
                        struct record *record, struct error *error)
{
    AUTO(classad) *query = message_header("query-history");
    AUTO_FREE char *id = xasprintf("%d", cluster);
    AUTO_BUFFER projection = { 0 };

    buffer_add_text(&projection, STANDING_ATTRIBUTES);
    if (limit >= 0) {
        classad_set_integer(query, "Limit", limit);
    } else {
        buffer_add_text(&projection, ",JobMaterializeLimit,JobMaterializeMaxIdle");
        for (const char *const *name = news_attributes; *name != NULL; name++) {
            buffer_printf(&projection, ",%s", *name);
        }
    }
    classad_set_string(query, "Jobs", id);
    classad_set_string(query, "Projection", projection.data);
    classad_set_boolean(query, "Forwards", true);
    *record = (struct record){ 0 };
    feed->historian = feed->historian ?: client_open(feed->config, feed->schedd, error);

    const bool is_lost =
        feed->historian == NULL ||
        (client_query(feed->historian, query, add_to_record, record, NULL, error) < 0 &&
         client_is_lost(feed->historian));

    if (is_lost || limit >= 0) {
        classad_unref(TAKE(record->last_job));
    }
    return is_lost ? -1 : 0;
}

static void add_record(struct cluster_state *state, const struct record *record, int64_t expected)
{
    for (enum standing standing = 0; standing < STANDING_COUNT; standing++) {
        state->counts[standing] += record->counts[standing];
    }
    if (record->counts[STANDING_FAILED] > 0) {
        state->first_failure = record->first_failure;
    }
    state->forgotten_count = MAX(0, expected - record->found_count);
    state->counts[STANDING_SUCCEEDED] += state->forgotten_count;
}

static int64_t count_in(const struct classad *ad, const char *name)
{
    return MAX(0, MIN(classad_integer(ad, name, 0), INT32_MAX));
}

static int take_news(struct cluster_feed *feed, struct classad *news, struct error *error)
{
    struct entry *entry = entry_of(feed, job_id_of(news).cluster);
    struct cluster_state *state = &entry->state;
    const int64_t earlier_count = count_in(news, "LeftEarlier");

    if (earlier_count > 0 && !entry->has_earlier &&
        read_history(feed, state->id, earlier_count, &entry->earlier, error) < 0) {
        return -1;
    }
    entry->is_heard = entry->has_earlier = true;
    set_ad(feed, entry, news);
    for (enum standing standing = 0; standing < STANDING_COUNT; standing++) {
        state->counts[standing] = count_in(news, standing_name(standing));
    }
    state->first_failure = (int)classad_integer(news, "FirstFailure", 0);
    state->has_left = classad_boolean(news, "HasLeft", false);
    add_record(state, &entry->earlier, earlier_count);
    return 0;
}

/* For a cluster that is in the queue no more, and whose end was not heard. */
static int recall(struct cluster_feed *feed, struct entry *entry, struct error *error)
{
    struct cluster_state *state = &entry->state;
    struct record record;

    if (read_history(feed, state->id, -1, &record, error) < 0) {
        return -1;
    }

    AUTO(classad) *last_job = TAKE(record.last_job);

    if (last_job != NULL) {
        set_ad(feed, entry, last_job);
    }
    state->has_left = true;
    if (state->ad != NULL) {
        const int64_t total = count_in(state->ad, "TotalSubmitProcs");
        const bool was_factory = job_wants_factory(state->ad);

        memset(state->counts, 0, sizeof state->counts);
        add_record(state, &record, was_factory ? 0 : total);
        /* Dormant jobs that are removed leave no record. */
        state->counts[STANDING_REMOVED] += was_factory ? MAX(0, total - record.found_count) : 0;
    }
    return 0;
}

static int recall_unheard(struct cluster_feed *feed, struct error *error)
{
    MAP_FOREACH(each, &feed->entries) {
        struct entry *entry = map_value(each);

        if (!entry->is_heard && !entry->state.has_left && recall(feed, entry, error) < 0) {
            return -1;
        }
    }
    feed->is_listed = true;
    client_free(TAKE(feed->historian));
    return 0;
}

static int take_notice(struct cluster_feed *feed, struct message *notice, struct error *error)
{
    AUTO(classad) *receipt = message_header("news-taken");
    const bool is_all = classad_boolean(notice->header, "IsAll", true);

    while (message_has_more(notice)) {
        AUTO(classad) *news = message_next_ad(notice, error);

        if (news == NULL || take_news(feed, news, error) < 0) {
            return -1;
        }
    }
    if (is_all && !feed->is_listed && recall_unheard(feed, error) < 0) {
        return -1;
    }
    feed->is_current = is_all;
    return client_send(feed->client, receipt, NULL, error);
}

/* Returns 1 if there was news. */
static int take_notices(struct cluster_feed *feed, struct error *error)
{
    AUTO_MESSAGE notice = { 0 };
    int status = 0;

    while ((status = client_next_notice(feed->client, &notice, error)) > 0) {
        if (text_equal(classad_string(notice.header, "Command", ""), "cluster-news")) {
            return take_notice(feed, &notice, error) < 0 ? -1 : 1;
        }
    }
    return status;
}

static int subscribe(struct cluster_feed *feed, struct error *error)
{
    AUTO(client) *client = client_open(feed->config, feed->schedd, error);
    AUTO_MESSAGE reply = { 0 };

    if (client == NULL || client_call(client, feed->request, NULL, &reply, error) < 0) {
        return -1;
    }
    MAP_FOREACH(each, &feed->entries) {
        struct entry *entry = map_value(each);

        *entry = (struct entry){ .state = entry->state };
    }
    feed->client = TAKE(client);
    return 0;
}

struct cluster_feed *cluster_feed_open(struct config *config, const struct destination *schedd,
                                       struct classad *request, struct error *error)
{
    AUTO(cluster_feed) *feed = NEW(struct cluster_feed);

    *feed = (struct cluster_feed){ .config = config, .schedd = schedd, .request = request };
    return subscribe(feed, error) < 0 ? NULL : TAKE(feed);
}

void cluster_feed_free(struct cluster_feed *feed)
{
    if (feed == NULL) {
        return;
    }
    MAP_FOREACH(each, &feed->entries) {
        AUTO_FREE struct entry *entry = map_value(each);

        classad_unref(entry->state.ad);
    }
    map_release(&feed->entries);
    ARRAY_RELEASE(&feed->states);
    client_free(feed->client);
    client_free(feed->historian);
    free(feed);
}

void cluster_feed_expect(struct cluster_feed *feed, int32_t id)
{
    (void)entry_of(feed, id);
}

bool cluster_feed_advance(struct cluster_feed *feed)
{
    if (feed->client == NULL && clock_steady_ms() >= feed->retry_ms) {
        feed->retry_ms = clock_steady_ms() + CLUSTER_FEED_RETRY_MS;
        (void)subscribe(feed, &feed->trouble);
    }

    const int status = feed->client ? take_notices(feed, &feed->trouble) : 0;

    if (status < 0) {
        client_free(TAKE(feed->client));
        client_free(TAKE(feed->historian));
        feed->is_listed = feed->is_current = false;
    }
    return status != 0;
}

int cluster_feed_fd(const struct cluster_feed *feed)
{
    return feed->client ? client_fd(feed->client) : -1;
}

bool cluster_feed_is_current(const struct cluster_feed *feed)
{
    return feed->is_current;
}

const char *cluster_feed_trouble(const struct cluster_feed *feed)
{
    return feed->client ? NULL : feed->trouble.message;
}

bool cluster_feed_knows(const struct cluster_feed *feed, int32_t id)
{
    AUTO_FREE char *key = xasprintf("%d", id);
    const struct entry *entry = map_get(&feed->entries, key);

    return entry != NULL && entry->state.ad != NULL;
}

const struct cluster_states *cluster_feed_states(const struct cluster_feed *feed)
{
    return &feed->states;
}
