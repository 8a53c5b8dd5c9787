/* attribute.h - an ad's entries by their interned names. Private to lib/classad. */
#pragma once

#include "lib/base/array.h"
#include "lib/classad/classad.h"
#include "lib/classad/name.h"

struct attribute {
    struct name *name;
    struct expr *expr; /* NULL for a hidden one */
};

struct attributes {
    ARRAY_FIELDS(struct attribute);
};

/* What the ad shows under that key, inherited or not, or NULL. The ad and the key may be NULL. */
const struct attribute *attribute_find(const struct classad *ad, const struct name *key);

/* Takes over one reference to `name` and one to `expr`, which is NULL to hide the attribute. */
void attribute_put(struct classad *ad, struct name *name, struct expr *expr);

/* Makes room for that many entries, and no more. */
void attribute_reserve(struct classad *ad, size_t count);

/* Adds all that the ad shows, borrowed. */
void attributes_collect(struct attributes *attributes, const struct classad *ad);
