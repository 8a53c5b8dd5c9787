#include "lib/classad/lookahead.h"

#include <sys/param.h>

#include "lib/classad/node.h"
#include "lib/classad/walk.h"

enum {
    MOST_NAMES = 8
};

static void add_name(struct walk *walk, const struct name *name, struct attribute found)
{
    struct name_set *names = walk->context;

    (void)found;
    if (names->count < MOST_NAMES) {
        ARRAY_PUSH(names, name_ref(name->key));
    }
}

void lookahead_plan(const struct expr *expr, struct name_set *names)
{
    walk_expr(&(struct walk){ .own = add_name, .context = names }, expr);
}

/* Each round asks for what the round before has brought the address of. */
void lookahead_fetch(const struct name_set *names, struct classad *const *ads, size_t count)
{
    const size_t name_count = MIN(names->count, (size_t)MOST_NAMES);

    for (size_t i = 0; i < count && name_count > 0; i++) {
        __builtin_prefetch(ads[i]);
    }
    for (size_t n = 0; n < name_count; n++) {
        for (size_t i = 0; i < count; i++) {
            attribute_prefetch(ads[i], names->items[n]);
        }
    }
    for (size_t n = 0; n < name_count; n++) {
        for (size_t i = 0; i < count; i++) {
            const struct expr *expr = attribute_find(ads[i], names->items[n]).expr;

            if (expr != NULL && !expr_is_immediate(expr)) {
                __builtin_prefetch(expr);
                __builtin_prefetch(expr + 1);
            }
        }
    }
}
