#include "lib/base/format.h"

#include <errno.h>
#include <string.h>

#include "lib/base/text.h"

#define HEADING "# Kuntur %s, format "

void format_add_heading(const struct format *format, struct buffer *text)
{
    buffer_printf(text, HEADING "%d\n", format->name, format->number);
}

const char *format_skip_heading(const struct format *format, const char *text, const char *path,
                                struct error *error)
{
    AUTO_FREE char *start = xasprintf(HEADING, format->name);
    const char *number = text_after(text, start);

    if (number == NULL) {
        return text;
    }

    const char *end = strchrnul(number, '\n');

    if (format_check(path, strtoll(number, NULL, 10), format->number, error) < 0) {
        return NULL;
    }
    return *end == '\n' ? end + 1 : end;
}

int format_check(const char *subject, int64_t found, int newest, struct error *error)
{
    if (found > newest) {
        error_format(error, ENOTSUP,
                     "%s has format %lld, and this release reads up to %d; use the newer release "
                     "that wrote it",
                     subject, (long long)found, newest);
        return -1;
    }
    return 0;
}
