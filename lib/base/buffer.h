/* buffer.h - growable bytes. A zeroed buffer is empty and ready. */
#pragma once

#include <stddef.h>

#include "lib/base/memory.h"

struct buffer {
    char *data; /* NULL until something is added; then always followed by a NUL */
    size_t length;
    size_t capacity;
};

#define AUTO_BUFFER __attribute__((cleanup(buffer_release))) struct buffer

void buffer_add(struct buffer *buffer, const void *bytes, size_t length);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_char(struct buffer *buffer, char character);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Room for `length` more bytes, to be filled and then counted in with buffer_advance. */
NEVER_NULL char *buffer_reserve(struct buffer *buffer, size_t length);
void buffer_advance(struct buffer *buffer, size_t length);

/* Keeps only the first `length` bytes. */
void buffer_truncate(struct buffer *buffer, size_t length);
/* Drops the first `length` bytes. */
void buffer_drop(struct buffer *buffer, size_t length);

/* The contents as a string, valid until the next change. */
NEVER_NULL const char *buffer_text(const struct buffer *buffer);
/* The contents as a string that the caller frees. The buffer is left empty. */
NEVER_NULL char *buffer_take(struct buffer *buffer);

/* Frees the contents, leaving the buffer empty and usable. */
void buffer_release(struct buffer *buffer);
