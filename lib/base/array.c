#include "lib/base/array.h"

void *array_grow(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity) {
        return items;
    }
    *capacity = count > 0 ? 2 * count : 4;
    return xreallocarray(items, *capacity, item_size);
}

void strings_add(struct strings *strings, const char *text)
{
    ARRAY_PUSH(strings, xstrdup(text));
}

char **strings_terminated(struct strings *strings)
{
    ARRAY_PUSH(strings, NULL);
    strings->count--;
    return strings->items;
}

void strings_release(struct strings *strings)
{
    ARRAY_FOREACH(text, strings) {
        free(*text);
    }
    ARRAY_RELEASE(strings);
}
