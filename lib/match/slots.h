/* slots.h - the index's slots, in the order of their last change. Private to lib/match.
 *
 * A change only moves its slot to the end of that order. Whatever was worked out from the slots
 * knows the tick that it is true for, and catches up when it is next used. */
#pragma once

#include "lib/match/cache.h"
#include "lib/match/index.h"
#include "lib/match/partition.h"

struct indexed_slot {
    struct classad *ad; /* NULL while the place is unused */
    const char *name;   /* borrowed from that */
    void *data;
    size_t place;
    uint64_t changed;
    TAILQ_ENTRY(indexed_slot) by_change;
};

struct match_index {
    ARRAY(struct indexed_slot *) slots; /* by place */
    TAILQ_HEAD(indexed_slots, indexed_slot) changes;
    ARRAY(size_t) unused_places;
    struct bitmap places;

    uint64_t tick;    /* grows at each change, and at each expiry */
    uint64_t expired; /* the tick of the last expiry */

    struct expr *requirements; /* MY.Requirements */
    struct partition forms;    /* by the clauses of their Requirements */
    uint64_t forms_tick;
    size_t most_clauses;       /* that any slot has had */
    struct bitmap comparisons; /* the positions at which any has had one */

    TAILQ_HEAD(, view) views; /* the latest used first */

    struct cache cache;
    size_t cache_bytes;
};

/* Declares `slot` as each one that has changed or gone after that tick. */
#define FOREACH_CHANGED(slot, index, since)                                                        \
    for (const struct indexed_slot *(slot) = TAILQ_LAST(&(index)->changes, indexed_slots);         \
         (slot) != NULL && (slot)->changed > (since);                                              \
         (slot) = TAILQ_PREV(slot, indexed_slots, by_change))

/* Brings `forms` and `most_clauses` up to date. */
void slots_split_requirements(struct match_index *index);

/* After that: one of the clauses of a slot's Requirements, or NULL if it has fewer. Positions
 * count from the end, where slots that differ in their START have the same limits on resources. */
static inline const struct clause *slot_clause(const struct match_index *index, size_t place,
                                               size_t position)
{
    const struct clauses *clauses = &index->forms.of_place.items[place]->clauses;

    return position < clauses->count ? &clauses->items[clauses->count - 1 - position] : NULL;
}
