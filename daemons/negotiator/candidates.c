/* candidates.c - slots in the order of their ranks, while a pass changes them. */
#include <string.h>

#include "daemons/negotiator/market.h"

static bool is_better(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;

    for (int i = 0; i < RANK_COUNT; i++) {
        if (a->ranks[i] != b->ranks[i]) {
            return a->ranks[i] > b->ranks[i];
        }
    }
    return strverscmp(a->slot->name, b->slot->name) < 0;
}

static const struct heap_order order = { is_better, offsetof(struct candidate, heap_place) };

static bool rate_anew(const struct candidates *candidates, struct candidate *candidate)
{
    memset(candidate->ranks, 0, sizeof(candidate->ranks));
    candidate->stamp = candidate->slot->stamp;
    return candidates->rate(candidate, candidates->context);
}

void candidates_gather(struct candidates *candidates, const struct matchmaker *matchmaker,
                       const struct bitmap *places, rate_fn *rate, void *context)
{
    *candidates = (struct candidates){ .is_gathered = true, .rate = rate, .context = context };
    candidates->all = xreallocarray(NULL, bitmap_count(places) + 1, sizeof(struct candidate));
    BITMAP_FOREACH(place, places) {
        struct candidate *candidate = &candidates->all[candidates->heap.count];

        candidate->slot = slot_at(matchmaker, place);
        if (rate_anew(candidates, candidate)) {
            heap_add(&candidates->heap, &order, candidate);
        }
    }
}

struct slot *candidates_best(struct candidates *candidates)
{
    while (candidates->heap.count > 0) {
        struct candidate *best = candidates->heap.items[0];

        if (best->stamp == best->slot->stamp) {
            return best->slot;
        }
        if (rate_anew(candidates, best)) {
            heap_move(&candidates->heap, &order, best);
        } else {
            candidates_drop_best(candidates);
        }
    }
    return NULL;
}

void candidates_drop_best(struct candidates *candidates)
{
    heap_remove(&candidates->heap, &order, candidates->heap.items[0]);
}

void candidates_release(struct candidates *candidates)
{
    ARRAY_RELEASE(&candidates->heap);
    free(candidates->all);
    *candidates = (struct candidates){ 0 };
}
