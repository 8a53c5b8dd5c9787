/* array.h - growable arrays of any type. A zeroed array is empty and ready. */
#pragma once

#include "lib/base/memory.h"

#define ARRAY_FIELDS(type)                                                                         \
    __typeof__(type) *items;                                                                       \
    size_t count;                                                                                  \
    size_t capacity

/* An array in place; for a named type, write `struct things { ARRAY_FIELDS(struct thing); };`. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        ARRAY_FIELDS(type);                                                                        \
    }

/* Returns `items`, moved if that was needed to hold one more than `count`. */
NEVER_NULL void *array_grow(void *items, size_t count, size_t *capacity, size_t item_size);

#define ARRAY_PUSH(array, ...)                                                                     \
    ({                                                                                             \
        __typeof__(array) array_ = (array);                                                        \
        __typeof__(*array_->items) item_ = (__VA_ARGS__);                                          \
        array_->items = array_grow(array_->items, array_->count, &array_->capacity, sizeof item_); \
        array_->items[array_->count++] = item_;                                                    \
    })

/* Declares `item` as a pointer to each element in turn. The array must not grow meanwhile. */
#define ARRAY_FOREACH(item, array)                                                                 \
    for (__typeof__ (&*(array)->items)(item) = (array)->items;                                     \
         (item) != NULL && (item) < (array)->items + (array)->count; (item)++)

/* Frees the storage, but nothing that the elements point to. */
#define ARRAY_RELEASE(array) (free(TAKE((array)->items)), (array)->count = (array)->capacity = 0)

/* An array of strings, which it owns. */
struct strings {
    ARRAY_FIELDS(char *);
};

#define AUTO_STRINGS __attribute__((cleanup(strings_release))) struct strings

/* Adds a copy. */
void strings_add(struct strings *strings, const char *text);
/* The strings followed by NULL, as exec wants them. Valid until the next change. */
char **strings_terminated(struct strings *strings);
void strings_release(struct strings *strings);
