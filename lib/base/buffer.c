#include "lib/base/buffer.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/error.h"

enum {
    SMALLEST_CAPACITY = 128
};

char *buffer_reserve(struct buffer *buffer, size_t length)
{
    const size_t needed = buffer->length + length + 1;

    ASSERT(needed > length);
    if (buffer->data == NULL || needed > buffer->capacity) {
        buffer->capacity = MAX(MAX(needed, 2 * buffer->capacity), (size_t)SMALLEST_CAPACITY);
        buffer->data = xreallocarray(buffer->data, buffer->capacity, 1);
        buffer->data[buffer->length] = '\0';
    }
    return buffer->data + buffer->length;
}

void buffer_advance(struct buffer *buffer, size_t length)
{
    ASSERT(buffer->length + length < buffer->capacity);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
    if (length > 0) {
        memcpy(buffer_reserve(buffer, length), bytes, length);
        buffer_advance(buffer, length);
    }
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_add_char(struct buffer *buffer, char character)
{
    buffer_add(buffer, &character, 1);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    char *end = buffer_reserve(buffer, 0);
    const size_t room = buffer->capacity - buffer->length;

    va_copy(again, arguments);
    const int length = vsnprintf(end, room, format, arguments);
    ASSERT(length >= 0);
    if ((size_t)length >= room) {
        vsnprintf(buffer_reserve(buffer, length), (size_t)length + 1, format, again);
    }
    va_end(again);
    buffer_advance(buffer, length);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void buffer_truncate(struct buffer *buffer, size_t length)
{
    ASSERT(length <= buffer->length);
    if (buffer->data != NULL) {
        buffer->length = length;
        buffer->data[length] = '\0';
    }
}

void buffer_drop(struct buffer *buffer, size_t length)
{
    ASSERT(length <= buffer->length);
    if (length > 0) {
        memmove(buffer->data, buffer->data + length, buffer->length - length);
        buffer_truncate(buffer, buffer->length - length);
    }
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

char *buffer_take(struct buffer *buffer)
{
    char *text = buffer->data ? buffer->data : xstrdup("");

    *buffer = (struct buffer){ 0 };
    return text;
}

void buffer_release(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){ 0 };
}
