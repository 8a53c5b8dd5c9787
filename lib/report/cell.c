#include "lib/report/cell.h"

#include <string.h>

static bool starts_character(char byte)
{
    return ((unsigned char)byte & 0xc0) != 0x80;
}

size_t cell_width(const char *text)
{
    size_t width = 0;

    for (; *text != '\0'; text++) {
        width += starts_character(*text);
    }
    return width;
}

void cell_cut(struct buffer *out, size_t start, size_t width)
{
    for (size_t i = start; i < out->length; i++) {
        if (starts_character(out->data[i]) && width-- == 0) {
            buffer_truncate(out, i);
        }
    }
}

void cell_pad(struct buffer *out, size_t start, size_t width, bool is_right_aligned)
{
    const size_t used = width > 0 ? cell_width(buffer_text(out) + start) : 0;

    if (used < width) {
        cell_insert(out, is_right_aligned ? start : out->length, ' ', width - used);
    }
}

void cell_insert(struct buffer *out, size_t start, char character, size_t count)
{
    (void)buffer_reserve(out, count);
    memmove(out->data + start + count, out->data + start, out->length - start);
    memset(out->data + start, character, count);
    buffer_advance(out, count);
}
