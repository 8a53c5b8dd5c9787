#include "lib/plot/label.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

#define CUT_MARK "..."

PRINTF_LIKE(1, 2) static struct label label_of(const char *format, ...)
{
    struct label label;
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(label.text, sizeof label.text, format, arguments);
    va_end(arguments);
    return label;
}

struct label label_of_job(struct job_id id)
{
    return id.proc == WHOLE_CLUSTER ? label_of("%d", id.cluster)
                                    : label_of("%d.%d", id.cluster, id.proc);
}

struct label label_of_count(size_t count)
{
    return count < 1000 ? label_of("%zu", count)
                        : label_of("%s,%03zu", label_of_count(count / 1000).text, count % 1000);
}

struct label label_of_things(size_t count, const char *noun)
{
    return label_of("%s %s%s", label_of_count(count).text, noun, count == 1 ? "" : "s");
}

struct label label_of_duration(int64_t duration_ms)
{
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = { { "d", 86400 }, { "h", 3600 }, { "min", 60 }, { "s", 1 } };

    if (duration_ms <= 0) {
        return label_of("%s", duration_ms < 0 ? "-" : "0 s");
    }
    if (duration_ms < 1000) {
        return label_of("%" PRId64 " ms", duration_ms);
    }
    if (duration_ms < 10000) {
        return label_of("%.2g s", (double)duration_ms / 1000);
    }

    const int64_t seconds = duration_ms / 1000 + (duration_ms % 1000 >= 500);
    size_t unit = 0;

    while (seconds < units[unit].seconds) {
        unit++;
    }

    const struct label whole =
        label_of("%" PRId64 " %s", seconds / units[unit].seconds, units[unit].name);
    const int64_t rest = seconds % units[unit].seconds;

    if (unit + 1 == COUNT_OF(units) || rest < units[unit + 1].seconds) {
        return whole;
    }
    return label_of("%s %" PRId64 " %s", whole.text, rest / units[unit + 1].seconds,
                    units[unit + 1].name);
}

struct label label_of_date(int64_t time_ms)
{
    const time_t time = time_ms / 1000;
    struct label label = { "" };
    struct tm calendar;

    if (localtime_r(&time, &calendar) != NULL) {
        (void)strftime(label.text, sizeof label.text, "%Y-%m-%d %H:%M:%S %Z", &calendar);
    }
    return label;
}

struct label label_of_memory(double mib)
{
    static const char *const units[] = { "MB", "GB", "TB", "PB" };
    size_t unit = 0;

    while (mib >= 1024 && unit + 1 < COUNT_OF(units)) {
        mib /= 1024;
        unit++;
    }
    return label_of(mib < 10 ? "%.2g %s" : "%.0f %s", mib, units[unit]);
}

static bool turns_text_round(wchar_t character)
{
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* Adds the character that `*text` starts with, and moves past it. Returns its columns. */
static size_t add_character(struct buffer *out, const char **text)
{
    wchar_t character = 0;
    const size_t length = mbrtowc(&character, *text, strnlen(*text, 4), &(mbstate_t){ 0 });
    const int columns = length <= 4 && !turns_text_round(character) ? wcwidth(character) : -1;

    if (columns < 0) {
        buffer_printf(out, "\\x%02x", (unsigned char)*(*text)++);
        return strlen("\\x00");
    }
    buffer_add(out, *text, length);
    *text += length;
    return (size_t)columns;
}

size_t label_add_text(struct buffer *out, const char *text, size_t most_columns)
{
    static locale_t utf8;

    utf8 = utf8 ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);

    locale_t before = uselocale(utf8);
    size_t columns = 0;
    size_t kept_length = out->length; /* these two are of what would stay if it were cut */
    size_t kept_columns = 0;

    while (*text != '\0' && columns <= most_columns) {
        columns += add_character(out, &text);
        if (columns + strlen(CUT_MARK) <= most_columns) {
            kept_length = out->length;
            kept_columns = columns;
        }
    }
    (void)uselocale(before);
    if (columns <= most_columns) {
        return columns;
    }
    buffer_truncate(out, kept_length);
    buffer_add_text(out, CUT_MARK);
    return kept_columns + strlen(CUT_MARK);
}

char *label_cut(const char *text, size_t most_columns)
{
    struct buffer cut = { 0 };

    (void)label_add_text(&cut, text, most_columns);
    return buffer_take(&cut);
}

size_t label_columns(const char *text, size_t most_columns)
{
    AUTO_BUFFER cut = { 0 };

    return label_add_text(&cut, text, most_columns);
}
