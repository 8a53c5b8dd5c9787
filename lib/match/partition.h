/* partition.h - places, in groups of those that have the same footprint. Private to lib/match. */
#pragma once

#include "lib/classad/footprint.h"
#include "lib/match/bitmap.h"
#include "lib/match/clause.h"

enum {
    MAPPED_GROUPS = 64
};

struct group {
    uint32_t id; /* small, and used again once the group is gone */
    uint32_t member_count;
    struct bitmap members; /* only if its id is below MAPPED_GROUPS */
    struct exprs footprint;

    /* For the partition's owner to fill in. */
    uint64_t born;
    enum influence influences;
    struct clauses clauses;
};

/* A zeroed partition is empty. */
struct partition {
    ARRAY(struct group *) of_place; /* NULL for a place that is in none */
    ARRAY(struct group *) mapped;   /* by id; NULL for one that is unused */
    struct map by_footprint;
    struct group *latest; /* that a place was put in; may be NULL */
    ARRAY(uint32_t) unused_ids;
    uint32_t id_count;
    size_t group_bytes;
    struct buffer key;
};

static inline struct group *partition_group(const struct partition *partition, size_t place)
{
    return place < partition->of_place.count ? partition->of_place.items[place] : NULL;
}

/* Moves the place to the group of that footprint. A new group has `born` 0. */
struct group *partition_put(struct partition *partition, size_t place,
                            const struct exprs *footprint);
void partition_drop(struct partition *partition, size_t place);
size_t partition_bytes(const struct partition *partition);
/* Leaves it empty. */
void partition_release(struct partition *partition);
