#include "daemons/collector/registry.h"

#include <sys/param.h>
#include <sys/queue.h>

#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/batch.h"

enum {
    /* The changes to a large pool reach its watchers in batches, a millisecond apart for so many
     * ads, up to a limit. */
    ADS_A_MILLISECOND = 1000,
    LONGEST_GATHERING_MS = 5,
    EXPIRY_GRAIN_MS = 1000,
    LONGEST_LIFETIME_S = INT32_MAX
};

struct item {
    struct classad *ad;
    struct record *record;
};

/* The ads of one type. */
struct shelf {
    struct ad_table table;
    /* The same again, side by side, since a query looks at all of them. */
    ARRAY(struct item) items;
    ARRAY(struct batch) watchers; /* each holds changes of one kind, until they are flushed */
};

struct record {
    struct shelf *shelf;
    size_t position; /* among its items */
    struct ad_entry *entry;
    struct source *source;
    TAILQ_ENTRY(record) siblings;
    int64_t expires_ms;
};

struct source {
    struct channel *channel; /* NULL for the ads that outlive theirs */
    TAILQ_HEAD(, record) records;
};

struct registry {
    struct map shelves;
    struct source nobody;
    int64_t default_lifetime_s;
    struct timer *expiry;
    struct timer *flush;
    int64_t flushed_ms;
    registry_loss_fn *lost;
    void *context;
};

static struct shelf *shelf_for(struct registry *registry, const char *type)
{
    struct shelf *shelf = map_get(&registry->shelves, type);

    if (shelf == NULL) {
        shelf = NEW(struct shelf);
        shelf->table = (struct ad_table)AD_TABLE_EMPTY;
        map_put(&registry->shelves, type, shelf);
    }
    return shelf;
}

static void flush_watchers(void *context)
{
    struct registry *registry = context;

    registry->flushed_ms = clock_steady_ms();
    MAP_FOREACH(entry, &registry->shelves) {
        const struct shelf *shelf = map_value(entry);

        ARRAY_FOREACH(watcher, &shelf->watchers) {
            batch_flush(watcher);
        }
    }
}

static void tell(struct batch *watcher, enum ad_change change, const struct classad *ad)
{
    if (watcher->command != ad_change_commands[change]) {
        batch_flush(watcher);
        watcher->command = ad_change_commands[change];
    }
    batch_add(watcher, ad, CLASSAD_OWN);
}

static void tell_watchers(struct registry *registry, const struct shelf *shelf,
                          enum ad_change change, const struct classad *ad)
{
    const int64_t apart_ms =
        MIN((int64_t)shelf->items.count / ADS_A_MILLISECOND, LONGEST_GATHERING_MS);
    const int64_t wait_ms = registry->flushed_ms + apart_ms - clock_steady_ms();

    ARRAY_FOREACH(watcher, &shelf->watchers) {
        tell(watcher, change, ad);
        if (wait_ms > 0) {
            timer_within(registry->flush, wait_ms);
        } else {
            timer_soon(registry->flush);
        }
    }
}

static void drop(struct registry *registry, struct record *record)
{
    AUTO(classad) *label = ad_label(record->entry->ad);
    struct shelf *shelf = record->shelf;
    const struct item last = shelf->items.items[--shelf->items.count];

    last.record->position = record->position;
    shelf->items.items[record->position] = last;
    tell_watchers(registry, shelf, AD_DROP, label);
    TAILQ_REMOVE(&record->source->records, record, siblings);
    ad_table_remove(&shelf->table, record->entry);
    free(record);
}

static void lose(struct registry *registry, struct record *record)
{
    registry->lost(record->entry->ad, registry->context);
    drop(registry, record);
}

static void drop_expired(void *context)
{
    struct registry *registry = context;
    const int64_t now_ms = clock_steady_ms();

    for (struct record *next = TAILQ_FIRST(&registry->nobody.records); next != NULL;) {
        struct record *record = next;

        next = TAILQ_NEXT(record, siblings);
        if (record->expires_ms <= now_ms) {
            lose(registry, record);
        } else {
            timer_within(registry->expiry, MAX(record->expires_ms - now_ms, EXPIRY_GRAIN_MS));
        }
    }
}

struct registry *registry_new(registry_loss_fn *lost, void *context)
{
    struct registry *registry = NEW(struct registry);

    registry->lost = lost;
    registry->context = context;
    registry->shelves.ignores_case = true;
    registry->expiry = timer_new(drop_expired, registry);
    registry->flush = timer_new(flush_watchers, registry);
    TAILQ_INIT(&registry->nobody.records);
    return registry;
}

void registry_set_lifetime(struct registry *registry, int64_t default_lifetime_s)
{
    registry->default_lifetime_s = default_lifetime_s;
}

static struct source *source_of(struct registry *registry, struct channel *channel)
{
    if (channel == NULL) {
        return &registry->nobody;
    }
    if (*channel_data(channel) == NULL) {
        struct source *source = NEW(struct source);

        source->channel = channel;
        TAILQ_INIT(&source->records);
        *channel_data(channel) = source;
    }
    return *channel_data(channel);
}

static void keep_alive(struct registry *registry, struct record *record, struct channel *channel)
{
    /* A restarted daemon takes its ads over from a connection that has not yet been found dead. */
    if (record->source == NULL || channel != NULL) {
        if (record->source != NULL) {
            TAILQ_REMOVE(&record->source->records, record, siblings);
        }
        record->source = source_of(registry, channel);
        TAILQ_INSERT_TAIL(&record->source->records, record, siblings);
    }
    if (record->source == &registry->nobody) {
        const int64_t lifetime_s =
            classad_integer(record->entry->ad, "ClassAdLifetime", registry->default_lifetime_s);
        const int64_t lifetime_ms = 1000 * MAX(0, MIN(lifetime_s, LONGEST_LIFETIME_S));

        record->expires_ms = clock_steady_ms() + lifetime_ms;
        timer_within(registry->expiry, lifetime_ms);
    }
}

void registry_change(struct registry *registry, enum ad_change change, struct classad *ad,
                     struct channel *source)
{
    struct shelf *shelf = shelf_for(registry, classad_string(ad, "MyType", ""));
    struct ad_entry *entry = change == AD_DROP ? ad_table_find(&shelf->table, ad)
                                               : ad_table_apply(&shelf->table, change, ad);

    if (entry == NULL) {
        return;
    }
    if (change == AD_DROP) {
        drop(registry, entry->data);
        return;
    }
    if (entry->data == NULL) {
        struct record *record = NEW(struct record);

        *record = (struct record){ .shelf = shelf, .position = shelf->items.count, .entry = entry };
        ARRAY_PUSH(&shelf->items, (struct item){ entry->ad, record });
        entry->data = record;
    }
    tell_watchers(registry, shelf, change, ad);
    classad_set_integer(entry->ad, "LastHeardFrom", clock_wall_s());
    keep_alive(registry, entry->data, change == AD_PUT ? source : NULL);
}

void registry_watch(struct registry *registry, const char *type, struct channel *channel)
{
    struct shelf *shelf = shelf_for(registry, type);
    struct batch watcher = { .channel = channel };

    MAP_FOREACH(item, &shelf->table.entries) {
        const struct ad_entry *entry = map_value(item);

        tell(&watcher, AD_PUT, entry->ad);
    }
    batch_flush(&watcher);
    ARRAY_PUSH(&shelf->watchers, watcher);
}

void registry_forget(struct registry *registry, struct channel *channel)
{
    AUTO_FREE struct source *source = *channel_data(channel);

    MAP_FOREACH(entry, &registry->shelves) {
        struct shelf *shelf = map_value(entry);

        for (size_t i = shelf->watchers.count; i-- > 0;) {
            if (shelf->watchers.items[i].channel == channel) {
                buffer_release(&shelf->watchers.items[i].body);
                shelf->watchers.items[i] = shelf->watchers.items[--shelf->watchers.count];
            }
        }
    }
    while (source != NULL && !TAILQ_EMPTY(&source->records)) {
        lose(registry, TAILQ_FIRST(&source->records));
    }
}

struct channel *registry_source(struct registry *registry, const char *type, const char *name)
{
    const struct shelf *shelf = map_get(&registry->shelves, type);
    const struct ad_entry *entry = NULL;
    AUTO(classad) *label = classad_new();

    if (shelf != NULL && name != NULL) {
        classad_set_string(label, "MyType", type);
        classad_set_string(label, "Name", name);
        entry = ad_table_find(&shelf->table, label);
    } else if (shelf != NULL && shelf->table.entries.first != NULL) {
        entry = map_value(shelf->table.entries.first);
    }
    if (entry == NULL) {
        return NULL;
    }
    /* What is relayed to it must not pass the changes that came first. */
    flush_watchers(registry);
    return ((const struct record *)entry->data)->source->channel;
}

void registry_list(const struct registry *registry, const char *type, struct ad_list *ads)
{
    const struct shelf *wanted = type ? map_get(&registry->shelves, type) : NULL;

    MAP_FOREACH(on_shelf, &registry->shelves) {
        const struct shelf *shelf = map_value(on_shelf);

        if (type != NULL && shelf != wanted) {
            continue;
        }
        ARRAY_FOREACH(item, &shelf->items) {
            ARRAY_PUSH(ads, classad_ref(item->ad));
        }
    }
}

void ad_list_release(struct ad_list *ads)
{
    ARRAY_FOREACH(ad, ads) {
        classad_unref(*ad);
    }
    ARRAY_RELEASE(ads);
}
