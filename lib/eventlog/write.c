/* Writes an event in HTCondor's text form, by the table in layout.c. */
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/eventlog/layout.h"
#include "lib/eventlog/resource_table.h"

static void write_text(struct value value, struct buffer *out)
{
    if (value.type != VALUE_STRING) {
        return;
    }

    size_t length = strnlen(value.string, EVENT_LONGEST_TEXT);

    if (value.string[length] == '\0') {
        text_add_printable(out, value.string);
        return;
    }
    /* Not in the middle of a UTF-8 character. */
    while (length > 0 && (value.string[length] & 0xc0) == 0x80) {
        length--;
    }

    AUTO_FREE char *start = xstrndup(value.string, length);

    text_add_printable(out, start);
    buffer_add_text(out, " [cut]");
}

/* As "%0*d" and then `after`, at a fraction of printf's cost, which a large submit would feel. */
static void write_number(int64_t number, size_t width, const char *after, struct buffer *out)
{
    char text[sizeof "-9223372036854775808"];
    size_t start = sizeof text;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;

    do {
        text[--start] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0 || sizeof text - start + (number < 0) < width);
    if (number < 0) {
        text[--start] = '-';
    }
    buffer_add(out, text + start, sizeof text - start);
    buffer_add_text(out, after);
}

static void write_duration(int64_t seconds, struct buffer *out)
{
    write_number(seconds / 86400, 1, " ", out);
    write_number(seconds / 3600 % 24, 2, ":", out);
    write_number(seconds / 60 % 60, 2, ":", out);
    write_number(seconds % 60, 2, "", out);
}

static void write_heading(enum event_kind kind, struct job_id id, time_t when, struct buffer *out)
{
    struct tm local = { 0 };

    (void)localtime_r(&when, &local);
    write_number(kind, 3, " (", out);
    write_number(id.cluster, 3, ".", out);
    write_number(id.proc, 3, ".000) ", out);
    write_number(local.tm_year + 1900, 4, "-", out);
    write_number(local.tm_mon + 1, 2, "-", out);
    write_number(local.tm_mday, 2, " ", out);
    write_number(local.tm_hour, 2, ":", out);
    write_number(local.tm_min, 2, ":", out);
    write_number(local.tm_sec, 2, " ", out);
}

static void write_line(const struct event_line *line, const struct classad *details,
                       struct buffer *out)
{
    const char *const *attribute = line->attributes;
    const char *rest = line->pattern;

    for (const char *field = strchr(rest, '%'); field != NULL; field = strchr(rest, '%')) {
        buffer_add(out, rest, field - rest);
        if (field[1] == 's') {
            write_text(classad_evaluate(details, *attribute, NULL), out);
        } else if (field[1] == 't') {
            const int64_t seconds = classad_integer(details, *attribute, 0);

            write_duration(MAX(seconds, 0), out);
        } else {
            write_number(classad_integer(details, *attribute, 0), 1, "", out);
        }
        attribute++;
        rest = field + 2;
    }
    buffer_add_text(out, rest);
    buffer_add_char(out, '\n');
}

static bool is_set(const struct classad *details, const char *attribute)
{
    const struct value value = classad_evaluate(details, attribute, NULL);

    return value.type == VALUE_STRING ? *value.string != '\0'
                                      : value.type == VALUE_INTEGER || value.type == VALUE_REAL;
}

static bool is_wanted(const struct event_line *line, const struct classad *details)
{
    if (line->condition == LINE_ALWAYS) {
        return true;
    }
    if (line->condition == LINE_IF_SET || line->condition == LINE_IF_UNSET) {
        return is_set(details, line->selector) == (line->condition == LINE_IF_SET);
    }
    if (line->condition == LINE_IF_EQUAL) {
        return classad_integer(details, line->selector, 0) == line->selected;
    }
    if (classad_boolean(details, "TerminatedNormally", false)) {
        return line->condition == LINE_IF_EXITED;
    }
    return line->condition == LINE_IF_SIGNALLED ||
           line->condition == (is_set(details, "CoreFile") ? LINE_IF_CORE : LINE_IF_NO_CORE);
}

void event_write(enum event_kind kind, struct job_id id, int64_t time_s,
                 const struct classad *details, struct buffer *out)
{
    const struct event_layout *layout = event_layout_of(kind);

    ASSERT(layout != NULL);
    write_heading(kind, id, time_s, out);

    const size_t end_of_heading = out->length;

    for (const struct event_line *line = layout->lines; line->pattern != NULL; line++) {
        if (is_wanted(line, details)) {
            write_line(line, details, out);
        }
    }
    if (out->length == end_of_heading) {
        buffer_add_char(out, '\n');
    }
    if (layout->has_resources) {
        resource_table_write(details, out);
    }
    buffer_add_text(out, EVENT_CLOSING_LINE "\n");
}
