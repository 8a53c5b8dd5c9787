#include "lib/classad/attribute.h"

#include <string.h>

struct attributes attributes_of(const struct classad *ad)
{
    struct attributes attributes = { 0 };

    CLASSAD_FOREACH(cursor, ad, CLASSAD_WHOLE) {
        ARRAY_PUSH(&attributes, (struct attribute){ cursor.spelling, cursor.expr });
    }
    return attributes;
}

static int compare_attributes(const void *a, const void *b)
{
    const struct interned *x = &((const struct attribute *)a)->name->key->interned;
    const struct interned *y = &((const struct attribute *)b)->name->key->interned;

    return x->length != y->length ? (x->length < y->length ? -1 : 1) : strcmp(x->text, y->text);
}

struct attributes attributes_of_nested(const struct classad *ad)
{
    const struct attributes attributes = attributes_of(ad);

    if (attributes.count > 1) {
        qsort(attributes.items, attributes.count, sizeof(*attributes.items), compare_attributes);
    }
    return attributes;
}
