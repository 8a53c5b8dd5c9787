#include "lib/classad/footprint.h"

#include "lib/classad/node.h"
#include "lib/classad/walk.h"

void name_set_copy(struct name_set *to, const struct name_set *from)
{
    name_set_release(to);
    ARRAY_FOREACH(name, from) {
        ARRAY_PUSH(to, name_ref(*name));
    }
}

void name_set_release(struct name_set *set)
{
    ARRAY_FOREACH(name, set) {
        name_unref(*name);
    }
    ARRAY_RELEASE(set);
}

/* False if there is no room. */
static bool name_set_add(struct name_set *set, struct name *key)
{
    size_t place = 0;

    while (place < set->count && (uintptr_t)set->items[place] < (uintptr_t)key) {
        place++;
    }
    if (place < set->count && set->items[place] == key) {
        return true;
    }
    if (set->count == NAME_SET_MAX) {
        return false;
    }
    ARRAY_PUSH(set, NULL);
    for (size_t i = set->count - 1; i > place; i--) {
        set->items[i] = set->items[i - 1];
    }
    set->items[place] = name_ref(key);
    return true;
}

struct findings {
    struct exprs *footprint;
    struct name_set *wanted;
};

static void note_own(struct walk *walk, const struct name *name, struct attribute found)
{
    const struct findings *findings = walk->context;

    (void)name;
    ARRAY_PUSH(findings->footprint, expr_ref(found.expr));
}

static void note_target(struct walk *walk, const struct name *name)
{
    const struct findings *findings = walk->context;

    walk->is_open |= !name_set_add(findings->wanted, name->key);
}

enum influence footprint_take(const struct classad *ad, const struct expr *expr,
                              const struct name_set *asked, struct exprs *footprint,
                              struct name_set *wanted)
{
    struct findings findings = { footprint, wanted };
    struct walk walk = { .ad = ad, .own = note_own, .target = note_target, .context = &findings };

    if (expr != NULL) {
        walk_expr(&walk, expr);
    }
    ARRAY_FOREACH(name, asked) {
        walk_attribute_anywhere(&walk, *name);
    }
    return (walk.is_volatile ? INFLUENCE_CLOCK : 0) | (walk.is_random ? INFLUENCE_CHANCE : 0) |
           (walk.is_open ? INFLUENCE_ANYTHING : 0);
}
