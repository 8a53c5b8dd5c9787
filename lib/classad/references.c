#include "lib/classad/references.h"

#include <string.h>

#include "lib/classad/walk.h"

/* The maps are sets. A value other than NULL lets map_get tell what is in them. */
static char member;

static void add_own(struct walk *walk, const struct name *name, struct attribute found)
{
    struct references *references = walk->context;

    (void)found;
    map_put(&references->own, name_text(name), &member);
}

static void add_target(struct walk *walk, const struct name *name)
{
    struct references *references = walk->context;

    map_put(&references->target, name_text(name), &member);
}

static struct walk start(struct references *references, const struct classad *ad)
{
    return (struct walk){ .ad = ad, .own = add_own, .target = add_target, .context = references };
}

static void finish(struct references *references, const struct walk *walk)
{
    references->is_volatile |= walk->is_volatile;
    references->is_open |= walk->is_open;
}

void references_add_expr(struct references *references, const struct expr *expr,
                         const struct classad *ad)
{
    struct walk walk = start(references, ad);

    walk_expr(&walk, expr);
    finish(references, &walk);
}

void references_add_attribute(struct references *references, const char *name,
                              const struct classad *ad)
{
    struct walk walk = start(references, ad);
    struct name *interned = name_intern(name, strlen(name));

    walk_attribute(&walk, interned);
    name_unref(interned);
    finish(references, &walk);
}

void references_release(struct references *references)
{
    map_release(&references->own);
    map_release(&references->target);
    references->is_volatile = references->is_open = false;
}

const char *references_unknown_function(const struct expr *expr)
{
    AUTO_REFERENCES references = REFERENCES_EMPTY;
    struct walk walk = start(&references, NULL);

    walk_expr(&walk, expr);
    return walk.unknown_function ? name_text(walk.unknown_function) : NULL;
}
