#include "lib/match/partition.h"

#include <limits.h>

#include "lib/match/cache.h"

static const char *key_of(struct partition *partition, const struct exprs *footprint)
{
    buffer_truncate(&partition->key, 0);
    key_add_exprs(&partition->key, footprint);
    return buffer_text(&partition->key);
}

static size_t bytes_of(const struct group *group)
{
    enum {
        MAP_ENTRY_BYTES = 96
    };
    return sizeof(*group) + MAP_ENTRY_BYTES + 2 * group->footprint.capacity * sizeof(uintptr_t);
}

static struct group *group_new(struct partition *partition, const struct exprs *footprint)
{
    struct group *group = NEW(struct group);

    group->id = partition->unused_ids.count > 0
                    ? partition->unused_ids.items[--partition->unused_ids.count]
                    : partition->id_count++;
    ARRAY_FOREACH(expr, footprint) {
        ARRAY_PUSH(&group->footprint, expr_ref(*expr));
    }
    partition->group_bytes += bytes_of(group);
    if (group->id < MAPPED_GROUPS) {
        if (group->id == partition->mapped.count) {
            ARRAY_PUSH(&partition->mapped, NULL);
        }
        partition->mapped.items[group->id] = group;
    }
    return group;
}

static bool has_footprint(const struct group *group, const struct exprs *footprint)
{
    size_t same = 0;

    if (group == NULL || group->footprint.count != footprint->count) {
        return false;
    }
    while (same < footprint->count && group->footprint.items[same] == footprint->items[same]) {
        same++;
    }
    return same == footprint->count;
}

static struct group *group_for(struct partition *partition, const struct exprs *footprint)
{
    if (has_footprint(partition->latest, footprint)) {
        return partition->latest;
    }

    const char *key = key_of(partition, footprint);
    struct group *group = map_get(&partition->by_footprint, key);

    if (group == NULL) {
        group = group_new(partition, footprint);
        map_put(&partition->by_footprint, key, group);
    }
    return group;
}

struct group *partition_put(struct partition *partition, size_t place,
                            const struct exprs *footprint)
{
    struct group *group = partition_group(partition, place);

    if (has_footprint(group, footprint)) {
        return group;
    }
    partition_drop(partition, place);
    group = partition->latest = group_for(partition, footprint);
    group->member_count++;
    bitmap_put(&group->members, place, group->id < MAPPED_GROUPS);
    while (partition->of_place.count <= place) {
        ARRAY_PUSH(&partition->of_place, NULL);
    }
    partition->of_place.items[place] = group;
    return group;
}

void partition_drop(struct partition *partition, size_t place)
{
    struct group *group = partition_group(partition, place);

    if (group == NULL) {
        return;
    }
    partition->of_place.items[place] = NULL;
    bitmap_put(&group->members, place, false);
    if (--group->member_count > 0) {
        return;
    }
    if (group->id < MAPPED_GROUPS) {
        partition->mapped.items[group->id] = NULL;
    }
    partition->latest = NULL;
    map_remove(&partition->by_footprint, key_of(partition, &group->footprint));
    ARRAY_PUSH(&partition->unused_ids, group->id);
    partition->group_bytes -= bytes_of(group);
    bitmap_release(&group->members);
    exprs_release(&group->footprint);
    clauses_release(&group->clauses);
    free(group);
}

size_t partition_bytes(const struct partition *partition)
{
    const size_t bits_a_place = CHAR_BIT * sizeof(struct group *) + partition->mapped.count;

    return partition->group_bytes + partition->of_place.capacity * bits_a_place / CHAR_BIT;
}

void partition_release(struct partition *partition)
{
    for (size_t place = 0; place < partition->of_place.count; place++) {
        partition_drop(partition, place);
    }
    ARRAY_RELEASE(&partition->of_place);
    ARRAY_RELEASE(&partition->mapped);
    ARRAY_RELEASE(&partition->unused_ids);
    buffer_release(&partition->key);
    partition->id_count = 0;
}
