#include "lib/classad/intern.h"

#include <string.h>

#include "lib/base/error.h"
#include "lib/base/map.h"

enum {
    FEWEST_BUCKETS = 256
};

struct intern_key intern_key(const char *text, size_t length)
{
    return (struct intern_key){ text, length, (uint32_t)hash_bytes(text, length) };
}

static struct interned **bucket_of(const struct intern_table *table, uint32_t hash)
{
    return &table->buckets[hash & (table->bucket_count - 1)];
}

static void link_entry(const struct intern_table *table, struct interned *entry)
{
    struct interned **bucket = bucket_of(table, entry->hash);

    entry->next = *bucket;
    *bucket = entry;
}

static void resize(struct intern_table *table, size_t bucket_count)
{
    struct interned **old_buckets = table->buckets;
    const size_t old_count = table->bucket_count;

    table->buckets = xcalloc(bucket_count, sizeof(*table->buckets));
    table->bucket_count = bucket_count;
    for (size_t i = 0; i < old_count; i++) {
        for (struct interned *entry = old_buckets[i], *next = NULL; entry != NULL; entry = next) {
            next = entry->next;
            link_entry(table, entry);
        }
    }
    free(old_buckets);
}

/* A few texts are in most ads, and most in only one. What is found goes first in its bucket. */
struct interned *intern_find(const struct intern_table *table, struct intern_key key)
{
    if (table->count == 0) {
        return NULL;
    }

    struct interned **first = bucket_of(table, key.hash);
    struct interned **link = first;
    struct interned *entry = *link;

    while (entry != NULL && (entry->hash != key.hash || entry->length != key.length ||
                             memcmp(entry->text, key.text, key.length) != 0)) {
        link = &entry->next;
        entry = *link;
    }
    if (entry != NULL && link != first) {
        *link = entry->next;
        link_entry(table, entry);
    }
    return entry;
}

void intern_add(struct intern_table *table, struct interned *entry, struct intern_key key)
{
    ASSERT(key.length < UINT32_MAX);
    entry->hash = key.hash;
    entry->references = 1;
    entry->length = (uint32_t)key.length;
    memcpy(entry->text, key.text, key.length);
    entry->text[key.length] = '\0';

    if (table->count == table->bucket_count) {
        resize(table, table->count > 0 ? 2 * table->count : FEWEST_BUCKETS);
    }
    link_entry(table, entry);
    table->count++;
}

void intern_remove(struct intern_table *table, const struct interned *entry)
{
    struct interned **link = bucket_of(table, entry->hash);

    while (*link != entry) {
        link = &(*link)->next;
    }
    *link = entry->next;
    if (--table->count < table->bucket_count / 8 && table->bucket_count > FEWEST_BUCKETS) {
        resize(table, table->bucket_count / 2);
    }
}

struct interned *intern_linger(struct intern_table *table, struct interned *entry)
{
    struct interned **place = &table->lingering[table->next_lingering++ % INTERN_LINGERING];
    struct interned *oldest = *place;

    if (entry != NULL) {
        entry->references++;
    }
    *place = entry;
    return oldest;
}
