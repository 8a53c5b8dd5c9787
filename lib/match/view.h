/* view.h - the slots, in groups that an expression cannot tell apart. Private to lib/match. */
#pragma once

#include "lib/match/slots.h"

/* Where an expression comes from. Slots differ in their Requirements, so their clauses go by
 * position: the third last of every slot is one source, however many texts that takes. */
struct source {
    enum match_side my;
    const struct expr *expr; /* NULL for a clause of the slots' */
    size_t position;
    enum clause_part part;
};

/* NULL if that slot has no such clause. */
const struct expr *source_expr(const struct source *source, const struct match_index *index,
                               size_t place);

struct view {
    struct cached cached;
    struct match_index *index;
    bool has_source; /* its source is evaluated in the slots */
    struct source source;
    struct name_set asked;  /* what jobs read in the slots */
    struct name_set wanted; /* what the slots then read in a job; it only grows */

    struct partition groups;
    enum influence influences; /* on any that it has had */
    uint64_t tick;
    uint64_t birth_count; /* the latest group's `born` */
    TAILQ_ENTRY(view) by_use;

    ARRAY(size_t) moves;      /* the latest places to have joined or left a group */
    uint64_t forgotten_moves; /* how many came before those */
};

/* The caller gets a reference to the view, which is up to date. */
struct view *view_get(struct match_index *index, const struct source *source,
                      const struct name_set *asked);
void view_catch_up(struct view *view);

/* Begins to fetch from memory what it reads of the slots that are those bits of a bitmap's word. */
void view_look_ahead(const struct view *view, size_t word, uint64_t bits);

/* Takes out of `known` the places that have moved since `*seen` moves were made, and updates that.
 */
void view_forget_moved(const struct view *view, uint64_t *seen, struct bitmap *known);
