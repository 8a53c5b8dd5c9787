/* error.h - why something failed, in words for the person who can mend it.
 *
 * A function that can fail returns -1 or NULL and fills the caller's `struct error`. The message
 * names the action, the object and the cause. Only the code that decides what happens next prints
 * it. */
#pragma once

#include "lib/base/memory.h"

struct error {
    int number;         /* the errno behind it, or 0 */
    char message[1024]; /* ends in "..." if it did not fit */
};

void error_format(struct error *error, int number, const char *format, ...) PRINTF_LIKE(3, 4);
void error_format_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* A function, so that a statement may ignore it; inline, so that analysers see the value. */
static inline int error_result(void)
{
    return -1;
}

/* Each of these gives -1, for `return error_set(error, ...)`. */
#define error_set(error, ...) (error_format(error, 0, __VA_ARGS__), error_result())
/* Adds ": " and the text for errno. */
#define error_set_errno(error, ...) (error_format_errno(error, __VA_ARGS__), error_result())
/* Puts context, and ": ", before the message that `error` already holds. */
#define error_prefix(error, ...) (error_format_prefix(error, __VA_ARGS__), error_result())

_Noreturn void assertion_failed(const char *condition, const char *file, int line);

/* Catches our own mistakes. It stays on in releases, and never judges input. */
#define ASSERT(condition) ((condition) ? (void)0 : assertion_failed(#condition, __FILE__, __LINE__))
