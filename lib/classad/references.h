/* references.h - which attributes an expression reads. */
#pragma once

#include "lib/classad/classad.h"

/* Sets of names: the keys of the maps. Start from REFERENCES_EMPTY. */
struct references {
    struct map own;    /* those that may be looked for in the ad itself, present or not */
    struct map target; /* those that may be looked for in the other ad */
    bool is_volatile;  /* the clock or random() is read too */
    bool is_open;      /* eval() or a computed subscript may read any other name */
};

#define REFERENCES_EMPTY                                                                           \
    {                                                                                              \
        .own.ignores_case = true, .target.ignores_case = true                                      \
    }
#define AUTO_REFERENCES __attribute__((cleanup(references_release))) struct references

/* Adds what `expr` reads, following the attributes that `ad` (which may be NULL) has. A bare name
 * that the ad lacks goes into both sets. */
void references_add_expr(struct references *references, const struct expr *expr,
                         const struct classad *ad);
/* The same for reading the attribute `name` of `ad`, which is itself added to `own`. */
void references_add_attribute(struct references *references, const char *name,
                              const struct classad *ad);

void references_release(struct references *references);

/* The name of a function that `expr` calls and that does not exist, or NULL. It is borrowed. */
const char *references_unknown_function(const struct expr *expr);
