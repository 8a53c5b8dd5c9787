/* memory.h - allocation that cannot fail, and clean-up tied to scope.
 *
 * Running out of memory aborts, and a daemon restarts from its store. That is safe only because
 * every size that a peer or a user controls is capped before it is allocated. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define NEVER_NULL __attribute__((returns_nonnull))

NEVER_NULL void *xmalloc(size_t size);
/* At the start of a cache line, as a place for large reads. Some processors copy several times
 * slower to just past a page's start, which is where malloc puts a large block. */
NEVER_NULL void *xmalloc_aligned(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *memory, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);
NEVER_NULL char *xvasprintf(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

/* A zeroed object of that type. */
#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Clean-up functions. Both leave errno as it was. */
void free_at(void *pointer_to_pointer);
/* Closes `*fd` unless it is negative, and sets it to -1. */
void close_at(int *fd);

#define AUTO_FREE __attribute__((cleanup(free_at)))
#define AUTO_CLOSE __attribute__((cleanup(close_at)))

/* After DEFINE_AUTO(thing, thing_free), `AUTO(thing) *x` is a `struct thing *` freed with its
 * scope. */
#define DEFINE_AUTO(name, release)                                                                 \
    static inline void name##_release_at(struct name **object)                                     \
    {                                                                                              \
        release(*object);                                                                          \
    }
#define AUTO(name) __attribute__((cleanup(name##_release_at))) struct name

/* Moves a pointer out of a variable, which is left NULL. */
#define TAKE(variable)                                                                             \
    ({                                                                                             \
        __typeof__(variable) taken_ = (variable);                                                  \
        (variable) = NULL;                                                                         \
        taken_;                                                                                    \
    })

/* Moves a descriptor out of a variable, which is left -1. */
static inline int take_fd(int *fd)
{
    const int taken = *fd;

    *fd = -1;
    return taken;
}
