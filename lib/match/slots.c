#include "lib/match/slots.h"

#include <sys/param.h>

#include "lib/classad/evaluate.h"

struct match_index *match_index_new(size_t cache_bytes)
{
    struct match_index *index = NEW(struct match_index);
    struct error error;

    TAILQ_INIT(&index->changes);
    TAILQ_INIT(&index->views);
    TAILQ_INIT(&index->cache.listed);
    index->cache_bytes = cache_bytes;
    index->requirements = expr_parse("MY.Requirements", SYNTAX_NEW, &error);
    return index;
}

void match_index_free(struct match_index *index)
{
    if (index == NULL) {
        return;
    }
    cache_trim(&index->cache, 0);
    ASSERT(map_count(&index->cache.items) == 0);
    partition_release(&index->forms);
    ARRAY_FOREACH(slot, &index->slots) {
        classad_unref((*slot)->ad);
        free(*slot);
    }
    ARRAY_RELEASE(&index->slots);
    ARRAY_RELEASE(&index->unused_places);
    bitmap_release(&index->places);
    bitmap_release(&index->comparisons);
    expr_unref(index->requirements);
    free(index);
}

size_t match_index_add(struct match_index *index, struct classad *slot, void *data)
{
    if (index->unused_places.count == 0) {
        struct indexed_slot *added = NEW(struct indexed_slot);

        added->place = index->slots.count;
        ARRAY_PUSH(&index->slots, added);
        ARRAY_PUSH(&index->unused_places, added->place);
        TAILQ_INSERT_TAIL(&index->changes, added, by_change);
    }

    const size_t place = index->unused_places.items[--index->unused_places.count];

    index->slots.items[place]->data = data;
    match_index_update(index, place, slot);
    return place;
}

void match_index_update(struct match_index *index, size_t place, struct classad *slot)
{
    struct indexed_slot *indexed = index->slots.items[place];
    struct classad *former = indexed->ad;

    indexed->ad = classad_ref(slot);
    indexed->name = classad_string(slot, "Name", "");
    classad_unref(former);
    bitmap_put(&index->places, place, slot != NULL);
    indexed->changed = ++index->tick;
    TAILQ_REMOVE(&index->changes, indexed, by_change);
    TAILQ_INSERT_TAIL(&index->changes, indexed, by_change);
}

void match_index_remove(struct match_index *index, size_t place)
{
    ASSERT(bitmap_has(&index->places, place));
    match_index_update(index, place, NULL);
    ARRAY_PUSH(&index->unused_places, place);
}

void *match_index_data(const struct match_index *index, size_t place)
{
    return index->slots.items[place]->data;
}

const struct bitmap *match_index_places(const struct match_index *index)
{
    return &index->places;
}

void match_index_expire(struct match_index *index)
{
    index->expired = ++index->tick;
}

static void split_requirements(struct match_index *index, const struct indexed_slot *slot)
{
    AUTO_EXPRS sources = { 0 };

    expr_split_sources(index->requirements, slot->ad, &sources);

    struct group *form = partition_put(&index->forms, slot->place, &sources);

    if (form->born == 0) {
        form->born = index->tick;
        clauses_add(&form->clauses, index->requirements, slot->ad);
        index->most_clauses = MAX(index->most_clauses, form->clauses.count);
        for (size_t position = 0; position < form->clauses.count; position++) {
            if (slot_clause(index, slot->place, position)->order != 0) {
                bitmap_put(&index->comparisons, position, true);
            }
        }
    }
}

void slots_split_requirements(struct match_index *index)
{
    FOREACH_CHANGED(slot, index, index->forms_tick) {
        if (slot->ad != NULL) {
            split_requirements(index, slot);
        } else {
            partition_drop(&index->forms, slot->place);
        }
    }
    index->forms_tick = index->tick;
}
