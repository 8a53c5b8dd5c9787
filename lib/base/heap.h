/* heap.h - a priority queue from which any member can be removed or moved.
 *
 * Members know their place: each has a `size_t`, at `place_offset`, that the heap keeps true. */
#pragma once

#include <stdbool.h>

#include "lib/base/array.h"

struct heap_order {
    bool (*is_before)(const void *a, const void *b);
    size_t place_offset;
};

/* items[0] is the first, and each item is before those at twice its index plus 1 and 2. */
struct heap {
    ARRAY_FIELDS(void *);
};

void heap_add(struct heap *heap, const struct heap_order *order, void *member);
void heap_remove(struct heap *heap, const struct heap_order *order, void *member);
/* For a member whose rank has changed. */
void heap_move(struct heap *heap, const struct heap_order *order, void *member);
