/* walk.h - visits every attribute that an evaluation may read. Private to lib/classad.
 *
 * It errs on the side of too many. Walks mark the names that they have seen, so only one may be
 * under way at a time. */
#pragma once

#include "lib/classad/attribute.h"

/* An expression that is still to be read. */
struct walk_task {
    const struct expr *expr;
    bool is_anywhere; /* it may be evaluated inside either ad */
};

struct walk {
    const struct classad *ad; /* may be NULL */
    /* Called for each name that may be looked for in the ad: once, with what is found there. */
    void (*own)(struct walk *walk, const struct name *name, struct attribute found);
    /* Called, if set, at least once a name for those that may be looked for in the other ad. */
    void (*target)(struct walk *walk, const struct name *name);
    void *context;
    bool trusts_nested_ads; /* to have what is selected from them: `b` in `a.b` is left out */

    /* Results, as in references.h. */
    bool is_volatile;
    bool is_open;
    bool is_random;                      /* random() is among what makes it volatile */
    const struct name *unknown_function; /* one that is called, or NULL */
    size_t work;                         /* how many nodes were read */

    /* The rest is private. */
    uint64_t mark;
    ARRAY(struct walk_task) tasks;
};

/* Any number of these may follow one another; each finishes its work. */
void walk_expr(struct walk *walk, const struct expr *expr);
void walk_attribute(struct walk *walk, struct name *name);
/* The same for an attribute that may also be evaluated inside the other ad. */
void walk_attribute_anywhere(struct walk *walk, struct name *name);
