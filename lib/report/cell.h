/* cell.h - fitting text to a width, which is counted in characters of UTF-8.
 *
 * The text in question runs from `start` to the end of a buffer. */
#pragma once

#include <stdbool.h>

#include "lib/base/buffer.h"

size_t cell_width(const char *text);

/* Drops what lies beyond `width`. */
void cell_cut(struct buffer *out, size_t start, size_t width);
/* Adds blanks, before or after it, until it has that width. */
void cell_pad(struct buffer *out, size_t start, size_t width, bool is_right_aligned);
/* Puts `count` of a character before it. */
void cell_insert(struct buffer *out, size_t start, char character, size_t count);
