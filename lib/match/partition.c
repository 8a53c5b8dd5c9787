#include "lib/match/partition.h"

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
    return group;
}

struct group *partition_put(struct partition *partition, size_t place,
                            const struct exprs *footprint)
{
    const char *key = key_of(partition, footprint);
    struct group *group = map_get(&partition->by_footprint, key);

    if (group == NULL) {
        group = group_new(partition, footprint);
        map_put(&partition->by_footprint, key, group);
    }
    group->member_count++;
    partition_drop(partition, place);
    while (partition->of_place.count <= place) {
        ARRAY_PUSH(&partition->of_place, NULL);
    }
    partition->of_place.items[place] = group;
    return group;
}

void partition_drop(struct partition *partition, size_t place)
{
    struct group *group =
        place < partition->of_place.count ? TAKE(partition->of_place.items[place]) : NULL;

    if (group == NULL || --group->member_count > 0) {
        return;
    }
    map_remove(&partition->by_footprint, key_of(partition, &group->footprint));
    ARRAY_PUSH(&partition->unused_ids, group->id);
    partition->group_bytes -= bytes_of(group);
    exprs_release(&group->footprint);
    clauses_release(&group->clauses);
    free(group);
}

size_t partition_bytes(const struct partition *partition)
{
    return partition->group_bytes + partition->of_place.capacity * sizeof(struct group *);
}

void partition_release(struct partition *partition)
{
    for (size_t place = 0; place < partition->of_place.count; place++) {
        partition_drop(partition, place);
    }
    ARRAY_RELEASE(&partition->of_place);
    ARRAY_RELEASE(&partition->unused_ids);
    buffer_release(&partition->key);
    partition->id_count = 0;
}
