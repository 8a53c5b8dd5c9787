/* footprint.h - all that an evaluation may take from one of its two ads.
 *
 * Ads that leave the same footprint give the same value. This is references.h for those who ask
 * about thousands of ads: it compares and copies no text. */
#pragma once

#include "lib/classad/clauses.h"

struct name;

enum {
    NAME_SET_MAX = 256
};

/* Attribute names, in an order that depends only on which they are. Starts zeroed. */
struct name_set {
    ARRAY_FIELDS(struct name *);
};

#define AUTO_NAME_SET __attribute__((cleanup(name_set_release))) struct name_set

void name_set_copy(struct name_set *to, const struct name_set *from);
void name_set_release(struct name_set *set);

/* What else the value may depend on. */
enum influence {
    INFLUENCE_CLOCK = 1,    /* it may differ from one moment to the next */
    INFLUENCE_CHANCE = 2,   /* and from one evaluation to the next */
    INFLUENCE_ANYTHING = 4, /* any attribute of either ad */
};

/* Follows `expr`, which may be NULL, and the attributes that the other ad has `asked` for. Adds to
 * `footprint` the definition of each attribute that this may read, or NULL for one that is absent,
 * and to `wanted` what it may look for in the other ad. */
enum influence footprint_take(const struct classad *ad, const struct expr *expr,
                              const struct name_set *asked, struct exprs *footprint,
                              struct name_set *wanted);
