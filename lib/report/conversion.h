/* conversion.h - a user's printf-like format, taken apart so that printf never sees it.
 *
 * A format is text with at most one conversion. Besides printf's d, i, u, o, x, X, c, s, e, E, f,
 * F, g and G there are v (any value), V (the same, a string in quotes), r and R (an expression as
 * it is written), T (a duration) and Y (a date). */
#pragma once

#include "lib/base/error.h"
#include "lib/classad/value.h"

enum {
    WIDTH_LIMIT = 9999, /* for a width or a precision */
    NO_PRECISION = -1,
};

struct conversion {
    char *before; /* the text around it */
    char *after;
    char letter; /* 0 if the format is text alone, all of it in `before` */
    char sign;   /* '+' or ' ' for a number that is not negative, or 0 */
    bool is_left_aligned;
    bool pads_with_zeros;
    bool is_alternate;
    int width;
    int precision;
};

#define AUTO_CONVERSION __attribute__((cleanup(conversion_release))) struct conversion

int conversion_parse(const char *format, struct conversion *conversion, struct error *error);
void conversion_release(struct conversion *conversion);

/* Adds the whole format, with `value` in it. False, adding nothing, if the value does not suit. */
bool conversion_add_value(const struct conversion *conversion, struct value value,
                          struct buffer *out);
/* The same for text that is already made, whatever the letter is. */
void conversion_add_text(const struct conversion *conversion, const char *text, struct buffer *out);

/* A copy of `text`, which the caller frees, with C's backslash escapes expanded. */
NEVER_NULL char *expand_escapes(const char *text);
