/* layout.h - the names of an ad's entries, in order, shared by the ads that begin alike. Private to
 * lib/classad.
 *
 * An ad uses the first so many names of its layout. Names are only ever added at the end, so what
 * one ad adds is out of the others' sight until they add the same. NULL is the empty layout. */
#pragma once

#include "lib/classad/name.h"

#define LAYOUT_ABSENT SIZE_MAX

struct layout {
    struct name **names; /* followed by the index */
    uint32_t count;
    uint32_t capacity;    /* a power of two */
    bool is_listed;       /* so that other ads can find it */
    struct layout *trunk; /* the one that a listed layout has branched from */
    struct interned interned;
};

struct layout *layout_ref(struct layout *layout);
void layout_unref(struct layout *layout);
void layout_forget_unused(void);

/* Makes `*layout` one that has the same first `count` names, and then `name`, whose key is not
 * among those. */
void layout_extend(struct layout **layout, size_t count, struct name *name);

/* The name at that position, or NULL if it has fewer. */
static inline struct name *layout_name(const struct layout *layout, size_t position)
{
    return layout != NULL && position < layout->count ? layout->names[position] : NULL;
}

/* The key's cell in the index, or else the empty one where it belongs. A cell holds a position plus
 * one, and at least half of them hold 0. */
static inline uint32_t *layout_cell(const struct layout *layout, const struct name *key)
{
    uint32_t *cells = (uint32_t *)(layout->names + layout->capacity);
    const uint32_t mask = 2 * layout->capacity - 1;
    uint32_t i = key->interned.hash & mask;

    while (cells[i] != 0 && layout->names[cells[i] - 1]->key != key) {
        i = (i + 1) & mask;
    }
    return &cells[i];
}

/* The key's position, or LAYOUT_ABSENT. */
static inline size_t layout_find(const struct layout *layout, const struct name *key)
{
    return layout != NULL ? (size_t)*layout_cell(layout, key) - 1 : LAYOUT_ABSENT;
}
