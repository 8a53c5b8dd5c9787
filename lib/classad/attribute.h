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

/* As name_intern, but quicker if it is the name that ads like this one have next. */
struct name *attribute_name(const struct classad *ad, const char *text, size_t length);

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
