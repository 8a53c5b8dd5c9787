/* attribute.h - an ad's entries by their interned names. Private to lib/classad. */
#pragma once

#include "lib/base/array.h"
#include "lib/classad/classad.h"
#include "lib/classad/name.h"

struct attribute {
    struct name *name;
    const struct expr *expr;
};

/* What the ad shows under that key, inherited or not; `expr` is NULL if nothing. The ad and the key
 * may be NULL. */
struct attribute attribute_find(const struct classad *ad, const struct name *key);

/* Begins to fetch the ad's own entry for that key from memory. */
void attribute_prefetch(const struct classad *ad, const struct name *key);

/* If the text begins with the plain name that ads like this one have next, and then a blank or `=`:
 * a reference to that name, with `*cursor` moved past it. Otherwise NULL. */
struct name *attribute_take_usual_name(const struct classad *ad, const char **cursor,
                                       const char *end);

/* Takes over one reference to `name` and one to `expr`, which is NULL to hide the attribute. */
void attribute_put(struct classad *ad, struct name *name, struct expr *expr);

/* Makes room for that many entries, and no more. */
void attribute_reserve(struct classad *ad, size_t count);

/* Entries that are borrowed from an ad. */
struct attributes {
    ARRAY_FIELDS(struct attribute);
};

static inline void attributes_release(struct attributes *attributes)
{
    ARRAY_RELEASE(attributes);
}

#define AUTO_ATTRIBUTES __attribute__((cleanup(attributes_release))) struct attributes

/* All that the ad shows. */
struct attributes attributes_of(const struct classad *ad);
/* The same in the order in which HTCondor prints a nested ad: shorter names first. */
struct attributes attributes_of_nested(const struct classad *ad);
