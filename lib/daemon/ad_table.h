/* ad_table.h - advertised ads by type and name: the collector's store, and a watcher's mirror.
 *
 * An ad that names a ParentSlotName holds only its differences from that slot's ad. */
#pragma once

#include "lib/classad/classad.h"

enum ad_change {
    AD_PUT,   /* a whole ad */
    AD_MERGE, /* a delta */
    AD_DROP,
    AD_CHANGE_COUNT,
};

/* The commands that carry them. */
extern const char *const ad_change_commands[AD_CHANGE_COUNT];
enum ad_change ad_change_of(const struct classad *header);

struct ad_entry {
    struct classad *ad;
    void *data; /* the table owner's */
};

/* Start from AD_TABLE_EMPTY. */
struct ad_table {
    struct map entries; /* of struct ad_entry, by ad_key */
};

#define AD_TABLE_EMPTY                                                                             \
    {                                                                                              \
        .entries.ignores_case = true                                                               \
    }

/* What tells an ad from all others, which the caller frees. NULL if it lacks MyType or Name. */
char *ad_key(const struct classad *ad);

/* A new ad with nothing but what makes this one's key. */
struct classad *ad_label(const struct classad *ad);

/* The entry with the same type and name, or NULL. */
struct ad_entry *ad_table_find(const struct ad_table *table, const struct classad *ad);

/* Applies a put or a merge, and may keep `ad`. NULL for an ad with no key, or a delta to nothing.
 */
struct ad_entry *ad_table_apply(struct ad_table *table, enum ad_change change, struct classad *ad);

void ad_table_remove(struct ad_table *table, struct ad_entry *entry);
