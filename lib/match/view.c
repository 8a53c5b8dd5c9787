#include "lib/match/view.h"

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
}

static void destroy(struct cached *item)
{
    struct view *view = (struct view *)item;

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
        view->index = index;
        view->has_source = source->my == MATCH_SLOT;
        view->source = own;
        view->source.expr = expr_ref(own.expr);
        name_set_copy(&view->asked, asked);
    }
    view_catch_up(view);
    return view;
}

static void regroup(struct view *view, const struct indexed_slot *slot)
{
    const struct expr *expr =
        view->has_source ? source_expr(&view->source, view->index, slot->place) : NULL;
    AUTO_EXPRS footprint = { 0 };

    ARRAY_PUSH(&footprint, expr_ref(expr));

    const enum influence influences =
        footprint_take(slot->ad, expr, &view->asked, &footprint, &view->wanted);
    struct group *group = partition_put(&view->groups, slot->place, &footprint);

    if (group->born == 0) {
        group->born = ++view->birth_count;
        group->influences = influences;
    }
}

void view_catch_up(struct view *view)
{
    if (view->has_source && view->source.expr == NULL) {
        slots_split_requirements(view->index);
    }
    FOREACH_CHANGED(slot, view->index, view->tick) {
        if (slot->ad != NULL) {
            regroup(view, slot);
        } else {
            partition_drop(&view->groups, slot->place);
        }
    }
    view->tick = view->index->tick;
    cached_touch(&view->cached, sizeof(*view) + partition_bytes(&view->groups));
}
