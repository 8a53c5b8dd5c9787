/* markup.h - the one writer of HTML and SVG. The format is markup, and the arguments never are. */
#pragma once

#include "lib/base/buffer.h"

enum {
    MARKUP_LONGEST_TEXT = 4000 /* columns; a longer argument is cut */
};

/* As printf, with only %s, %d, %zu, %g and %%. What %s adds is text, in an element or between
 * quotes, whatever its bytes. %g has at most two decimals, and never an exponent. */
void markup(struct buffer *out, const char *format, ...) PRINTF_LIKE(2, 3);
