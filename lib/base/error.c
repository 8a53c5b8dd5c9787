#include "lib/base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* `cause` may be the message that is being replaced. */
PRINTF_LIKE(3, 0)
static void compose(struct error *error, const char *cause, const char *format, va_list arguments)
{
    static const char ellipsis[] = "...";
    const size_t room = sizeof(error->message);
    AUTO_FREE char *head = xvasprintf(format, arguments);
    AUTO_FREE char *whole = xasprintf("%s%s%s", head, *cause ? ": " : "", cause);

    if ((size_t)snprintf(error->message, room, "%s", whole) >= room) {
        memcpy(error->message + room - sizeof(ellipsis), ellipsis, sizeof(ellipsis));
    }
}

void error_format(struct error *error, int number, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    error->number = number;
    compose(error, "", format, arguments);
    va_end(arguments);
}

void error_format_errno(struct error *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    error->number = errno;
    compose(error, strerror(error->number), format, arguments);
    va_end(arguments);
}

void error_format_prefix(struct error *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    compose(error, error->message, format, arguments);
    va_end(arguments);
}

void assertion_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s: internal error at %s:%d: %s does not hold\n",
            program_invocation_short_name, file, line, condition);
    abort();
}
