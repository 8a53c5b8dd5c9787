#include "daemons/dagman/out.h"

#include <stdio.h>
#include <time.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"

static FILE *file;
static bool is_terse;

int out_open(const char *path, struct error *error)
{
    file = fopen(path, "ae");
    return file ? 0 : error_set_errno(error, "cannot write %s", path);
}

void out_set_verbosity(int64_t level)
{
    is_terse = level < 2;
}

struct out_time out_time(int64_t time_s)
{
    const time_t time = time_s;
    struct out_time shown = { "" };
    struct tm local;

    if (localtime_r(&time, &local) != NULL) {
        snprintf(shown.text, sizeof(shown.text), "%02u/%02u/%02u %02u:%02u:%02u",
                 (local.tm_mon + 1U) % 100, local.tm_mday % 100U, local.tm_year % 100U,
                 local.tm_hour % 100U, local.tm_min % 100U, local.tm_sec % 100U);
    }
    return shown;
}

static PRINTF_LIKE(1, 0) void write_line(const char *format, va_list arguments)
{
    AUTO_FREE char *message = xvasprintf(format, arguments);
    AUTO_BUFFER line = { 0 };

    text_add_printable(&line, message);
    fprintf(file ?: stderr, "%s %s\n", out_time(clock_wall_s()).text, buffer_text(&line));
}

void out_tell(const char *format, ...)
{
    va_list arguments;

    if (!is_terse) {
        va_start(arguments, format);
        write_line(format, arguments);
        va_end(arguments);
    }
}

void out_say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_line(format, arguments);
    va_end(arguments);
}

void out_warn(const char *message)
{
    out_say("Warning: %s", message);
}

void out_error(const struct error *error)
{
    out_say("ERROR: %s", error->message);
}

void out_flush(void)
{
    fflush(file ?: stderr);
}
