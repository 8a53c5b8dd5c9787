/* name.h - attribute names, interned, and freed soon after their last use. Private to lib/classad.
 */
#pragma once

#include <stdbool.h>

#include "lib/classad/intern.h"

/* One spelling. Two names are the same attribute if they have the same key. */
struct name {
    struct name *key; /* the spelling in lower case, which is its own key */
    uint64_t visit;   /* of a key: lets one walk at a time mark what it has seen */
    bool is_plain;    /* it needs no quotes */
    struct interned interned;
};

/* The caller owns one reference to the result. */
struct name *name_intern(const char *text, size_t length);
void name_unref(struct name *name);
void name_forget_unused(void);

static inline struct name *name_ref(struct name *name)
{
    name->interned.references++;
    return name;
}

static inline const char *name_text(const struct name *name)
{
    return name->interned.text;
}

/* The key of `text`, or NULL if no ad or expression uses that name. */
struct name *name_find_key(const char *text);
