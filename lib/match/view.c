#include "lib/match/view.h"

#include <string.h>

#include "lib/classad/lookahead.h"

enum {
    FRESH_VIEWS = 64, /* that are kept up to date before they are asked */
    FEWEST_MOVES_KEPT = 64,
};

const struct expr *source_expr(const struct source *source, const struct match_index *index,
                               size_t place)
{
    if (source->expr != NULL) {
        return source->expr;
    }

    const struct clause *clause = slot_clause(index, place, source->position);

    return clause != NULL ? clause->parts[source->part] : NULL;
}

static void empty(struct cached *item)
{
    struct view *view = (struct view *)item;

    partition_release(&view->groups);
    view->tick = 0;
    view->forgotten_moves += view->moves.count + 1;
    ARRAY_RELEASE(&view->moves);
}

static void destroy(struct cached *item)
{
    struct view *view = (struct view *)item;

    TAILQ_REMOVE(&view->index->views, view, by_use);
    expr_unref((struct expr *)view->source.expr);
    name_set_release(&view->asked);
    name_set_release(&view->wanted);
    free(view);
}

static const struct cached_kind view_kind = { empty, destroy };

struct view *view_get(struct match_index *index, const struct source *source,
                      const struct name_set *asked)
{
    /* The expressions of jobs share a view if they read the same attributes. */
    const struct source own = source->my == MATCH_SLOT ? *source : (struct source){ 0 };
    AUTO_BUFFER key = { 0 };

    key_add(&key, (uintptr_t)&view_kind);
    key_add(&key, own.my);
    key_add(&key, (uintptr_t)own.expr);
    key_add(&key, own.position);
    key_add(&key, own.part);
    ARRAY_FOREACH(name, asked) {
        key_add(&key, (uintptr_t)*name);
    }

    struct view *view = cache_find(&index->cache, &key);

    if (view == NULL) {
        view = NEW(struct view);
        cache_add(&index->cache, &key, &view_kind, &view->cached);
        TAILQ_INSERT_HEAD(&index->views, view, by_use);
        view->index = index;
        view->has_source = source->my == MATCH_SLOT;
        view->source = own;
        view->source.expr = expr_ref(own.expr);
        name_set_copy(&view->asked, asked);
    }
    view_catch_up(view);
    return view;
}

static void note_move(struct view *view, size_t place)
{
    const size_t kept = view->index->slots.count + FEWEST_MOVES_KEPT;

    if (view->moves.count >= 2 * kept) {
        const size_t dropped = view->moves.count - kept;

        memmove(view->moves.items, view->moves.items + dropped, kept * sizeof(size_t));
        view->moves.count = kept;
        view->forgotten_moves += dropped;
    }
    ARRAY_PUSH(&view->moves, place);
}

void view_forget_moved(const struct view *view, uint64_t *seen, struct bitmap *known)
{
    if (*seen < view->forgotten_moves) {
        bitmap_clear(known);
    } else if (known->word_count > 0) {
        for (size_t i = *seen - view->forgotten_moves; i < view->moves.count; i++) {
            bitmap_put(known, view->moves.items[i], false);
        }
    }
    *seen = view->forgotten_moves + view->moves.count;
}

/* A footprint begins with the whole clause, so that a group of an operand has one comparison. */
static void regroup(struct view *view, const struct indexed_slot *slot, struct exprs *footprint)
{
    struct source whole = view->source;
    const struct expr *expr =
        view->has_source ? source_expr(&view->source, view->index, slot->place) : NULL;
    const struct group *former = partition_group(&view->groups, slot->place);
    const uint64_t former_born = former != NULL ? former->born : 0;

    whole.part = CLAUSE_WHOLE;
    ARRAY_PUSH(footprint,
               expr != NULL ? expr_ref(source_expr(&whole, view->index, slot->place)) : NULL);

    const enum influence influences =
        footprint_take(slot->ad, expr, &view->asked, footprint, &view->wanted);
    struct group *group = partition_put(&view->groups, slot->place, footprint);

    if (group->born == 0) {
        group->born = ++view->birth_count;
        group->influences = influences;
        view->influences |= influences;
    }
    if (group->born != former_born && view->tick != 0) {
        note_move(view, slot->place);
    }
    while (footprint->count > 0) {
        expr_unref(footprint->items[--footprint->count]);
    }
}

void view_look_ahead(const struct view *view, size_t word, uint64_t bits)
{
    struct classad *ads[BITMAP_WORD_BITS];
    size_t count = 0;

    BITS_FOREACH(bit, view->asked.count > 0 ? bits : 0) {
        ads[count++] = view->index->slots.items[word * BITMAP_WORD_BITS + bit]->ad;
    }
    lookahead_fetch(&view->asked, ads, count);
}

/* For a view that has no groups, which is quicker in the order of the places. */
static void group_all(struct view *view, struct exprs *scratch)
{
    const struct match_index *index = view->index;

    for (size_t word = 0; word < index->places.word_count; word++) {
        view_look_ahead(view, word, index->places.words[word]);
        BITS_FOREACH(bit, index->places.words[word]) {
            regroup(view, index->slots.items[word * BITMAP_WORD_BITS + bit], scratch);
        }
    }
    view->tick = index->tick;
}

static void follow_changes(struct view *view)
{
    AUTO_EXPRS scratch = { 0 };

    if (view->has_source && view->source.expr == NULL) {
        slots_split_requirements(view->index);
    }
    if (view->tick == 0) {
        group_all(view, &scratch);
    }
    FOREACH_CHANGED(slot, view->index, view->tick) {
        if (slot->ad != NULL) {
            regroup(view, slot, &scratch);
        } else {
            partition_drop(&view->groups, slot->place);
            note_move(view, slot->place);
        }
    }
    view->tick = view->index->tick;
}

void view_catch_up(struct view *view)
{
    if (view->tick != view->index->tick) {
        follow_changes(view);
    }
    TAILQ_REMOVE(&view->index->views, view, by_use);
    TAILQ_INSERT_HEAD(&view->index->views, view, by_use);
    cached_touch(&view->cached, sizeof(*view) + partition_bytes(&view->groups) +
                                    view->moves.capacity * sizeof(size_t));
}

void match_index_catch_up(struct match_index *index)
{
    struct view *view = TAILQ_FIRST(&index->views);

    for (int i = 0; i < FRESH_VIEWS && view != NULL; i++, view = TAILQ_NEXT(view, by_use)) {
        if (view->cached.is_listed) {
            follow_changes(view);
        }
    }
}
