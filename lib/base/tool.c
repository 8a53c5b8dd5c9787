#include "lib/base/tool.h"

#include <stdio.h>

#include "lib/base/text.h"

static void say(const char *label, const char *message)
{
    AUTO_BUFFER line = { 0 };

    text_add_printable(&line, message);
    (void)fflush(stdout);
    fprintf(stderr, "%s: %s\n", label, buffer_text(&line));
}

void tool_warn(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    AUTO_FREE char *message = xvasprintf(format, arguments);
    va_end(arguments);
    say("WARNING", message);
}

int tool_fail(const struct error *error)
{
    say("ERROR", error->message);
    return EXIT_FAILURE;
}

int tool_finish(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout)) {
        struct error error;

        error_set_errno(&error, "cannot write the output");
        return tool_fail(&error);
    }
    return status;
}
