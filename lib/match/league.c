/* Only the places of each word of a bitmap are kept in order. A change then costs a few
 * comparisons, and the best of any set of places one for each word. */
#include "lib/match/league.h"

#include <string.h>

struct division {
    uint64_t rated;
    size_t count;
    uint8_t order[BITMAP_WORD_BITS]; /* the best first */
    double ranks[BITMAP_WORD_BITS][MATCH_MOST_CRITERIA];
};

struct league {
    struct cached cached;
    struct match_index *index;
    struct ranks ranks;
    ARRAY(struct division *) divisions;
    uint64_t tick;
};

static void empty(struct cached *item)
{
    struct league *league = (struct league *)item;

    ARRAY_FOREACH(division, &league->divisions) {
        free(*division);
    }
    ARRAY_RELEASE(&league->divisions);
}

static void destroy(struct cached *item)
{
    struct league *league = (struct league *)item;

    for (size_t i = 0; i < league->ranks.count; i++) {
        term_unref(league->ranks.terms[i]);
    }
    classad_unref(league->ranks.job);
    free(league);
}

static const struct cached_kind league_kind = { empty, destroy };

static struct league *league_get(struct match_index *index, const struct ranks *ranks)
{
    AUTO_BUFFER key = { 0 };

    key_add(&key, (uintptr_t)&league_kind);
    key_add(&key, (uintptr_t)ranks->job);
    for (size_t i = 0; i < ranks->count; i++) {
        key_add(&key, (uintptr_t)ranks->terms[i]);
    }

    struct league *league = cache_find(&index->cache, &key);

    if (league == NULL) {
        league = NEW(struct league);
        cache_add(&index->cache, &key, &league_kind, &league->cached);
        league->index = index;
        league->tick = index->tick;
        league->ranks = *ranks;
        league->ranks.job = classad_ref(ranks->job);
        for (size_t i = 0; i < ranks->count; i++) {
            league->ranks.terms[i] = term_ref(ranks->terms[i]);
        }
    }
    return league;
}

static void catch_up(struct league *league)
{
    const struct match_index *index = league->index;

    for (size_t i = 0; i < league->ranks.count && league->tick < index->expired; i++) {
        if (term_influences(league->ranks.terms[i], NULL) != 0) {
            empty(&league->cached);
        }
    }
    if (league->divisions.count == 0) {
        league->tick = index->tick;
    }
    FOREACH_CHANGED(slot, index, league->tick) {
        if (slot->place / BITMAP_WORD_BITS < league->divisions.count) {
            league->divisions.items[slot->place / BITMAP_WORD_BITS]->rated &=
                ~(UINT64_C(1) << slot->place % BITMAP_WORD_BITS);
        }
    }
    league->tick = index->tick;
}

void league_prepare(struct league **league, struct match_index *index, const struct ranks *ranks)
{
    struct league *former = *league;

    if (former == NULL || memcmp(&former->ranks, ranks, sizeof(*ranks)) != 0) {
        *league = league_get(index, ranks);
        league_unref(former);
    }
    catch_up(*league);
}

void league_unref(struct league *league)
{
    if (league != NULL) {
        cached_unref(&league->cached);
    }
}

static double *ranks_of(const struct league *league, size_t place)
{
    return league->divisions.items[place / BITMAP_WORD_BITS]->ranks[place % BITMAP_WORD_BITS];
}

static bool is_better(const struct league *league, size_t place, size_t other)
{
    struct indexed_slot *const *slots = league->index->slots.items;
    const double *a = ranks_of(league, place);
    const double *b = ranks_of(league, other);

    for (size_t i = 0; i < league->ranks.count; i++) {
        if (a[i] != b[i]) {
            return a[i] > b[i];
        }
    }
    return strverscmp(slots[place]->name, slots[other]->name) < 0;
}

static void insert(const struct league *league, size_t place)
{
    struct division *division = league->divisions.items[place / BITMAP_WORD_BITS];
    const size_t first = place - place % BITMAP_WORD_BITS;
    size_t low = 0;

    for (size_t high = division->count; low < high;) {
        const size_t middle = (low + high) / 2;

        if (is_better(league, place, first + division->order[middle])) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    memmove(division->order + low + 1, division->order + low, division->count++ - low);
    division->order[low] = (uint8_t)(place - first);
}

/* Brings at least the `wanted` places of that word into order. */
static const struct division *order_word(struct league *league, const struct classad *job,
                                         size_t word, uint64_t wanted)
{
    while (league->divisions.count <= word) {
        ARRAY_PUSH(&league->divisions, NEW(struct division));
    }

    struct division *division = league->divisions.items[word];
    size_t kept = 0;

    if ((wanted & ~division->rated) == 0) {
        return division;
    }
    for (size_t i = 0; i < division->count; i++) {
        if (division->rated >> division->order[i] & 1) {
            division->order[kept++] = division->order[i];
        }
    }
    division->count = kept;
    BITS_FOREACH(bit, wanted & ~division->rated) {
        const size_t place = word * BITMAP_WORD_BITS + bit;

        for (size_t i = 0; i < league->ranks.count; i++) {
            division->ranks[bit][i] = term_result(league->ranks.terms[i], job, place);
        }
        insert(league, place);
    }
    division->rated |= wanted;
    return division;
}

size_t league_best(struct league *league, const struct classad *job, const struct bitmap *places)
{
    size_t best = BITMAP_END;

    for (size_t word = 0; word < places->word_count; word++) {
        const uint64_t wanted = places->words[word];

        if (wanted == 0) {
            continue;
        }

        const uint8_t *bit = order_word(league, job, word, wanted)->order;

        while (!(wanted >> *bit & 1)) {
            bit++;
        }

        const size_t place = word * BITMAP_WORD_BITS + *bit;

        best = best == BITMAP_END || is_better(league, place, best) ? place : best;
    }
    cached_touch(&league->cached,
                 sizeof(*league) + league->divisions.count * sizeof(struct division));
    return best;
}
