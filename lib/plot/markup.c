#include "lib/plot/markup.h"

#include <math.h>
#include <string.h>

#include "lib/base/error.h"
#include "lib/plot/label.h"

static void add_text(struct buffer *out, const char *text)
{
    AUTO_FREE char *tame = label_cut(text, MARKUP_LONGEST_TEXT);

    for (const char *at = tame; *at != '\0'; at++) {
        if (strchr("<>&\"'", *at) != NULL) {
            buffer_printf(out, "&#%d;", *at);
        } else {
            buffer_add_char(out, *at);
        }
    }
}

static void add_number(struct buffer *out, double number)
{
    buffer_printf(out, "%.2f", isfinite(number) ? number : 0);
    for (int i = 0; i < 3 && strchr(i < 2 ? "0" : ".", out->data[out->length - 1]) != NULL; i++) {
        buffer_truncate(out, out->length - 1);
    }
}

void markup(struct buffer *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    for (const char *at = format; *at != '\0'; at++) {
        if (*at != '%' || *++at == '%') {
            buffer_add_char(out, *at);
        } else if (*at == 's') {
            add_text(out, va_arg(arguments, const char *));
        } else if (*at == 'd') {
            buffer_printf(out, "%d", va_arg(arguments, int));
        } else if (*at == 'g') {
            add_number(out, va_arg(arguments, double));
        } else {
            at++;
            ASSERT(at[-1] == 'z' && at[0] == 'u');
            buffer_printf(out, "%zu", va_arg(arguments, size_t));
        }
    }
    va_end(arguments);
}
