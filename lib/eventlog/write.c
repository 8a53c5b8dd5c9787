/* Writes an event in HTCondor's text form, by the table in layout.c. */
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/eventlog/layout.h"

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
    if (line->condition == LINE_IF_SET) {
        return is_set(details, line->attributes[0]);
    }
    if (classad_boolean(details, "TerminatedNormally", false)) {
        return line->condition == LINE_IF_EXITED;
    }
    return line->condition == LINE_IF_SIGNALLED ||
           line->condition == (is_set(details, "CoreFile") ? LINE_IF_CORE : LINE_IF_NO_CORE);
}

/* Readers find a cell by where its heading ends, so a column is as wide as its widest cell. */
struct column {
    int width;
    bool has_fractions;
};

/* Whole numbers end where the others have their point. NAN stands for no value. */
static char *cell_text(double number, bool column_has_fractions)
{
    if (!isfinite(number)) {
        return xstrdup("");
    }
    if (number != trunc(number)) {
        return xasprintf("%.2f", number);
    }
    return xasprintf("%.0f%s", number, column_has_fractions ? "   " : "");
}

static struct column measure_column(const struct classad *details, size_t index)
{
    const int heading_width = (int)strlen(event_resource_headings[index]);
    struct column column = { .width = MAX(heading_width, 8) };
    int whole_width = 0;

    for (const struct event_resource *row = event_resources; row->label != NULL; row++) {
        const double number = classad_real(details, row->attributes[index], NAN);
        AUTO_FREE char *text = cell_text(number, false);

        whole_width = MAX(whole_width, (int)strcspn(text, "."));
        column.has_fractions |= strchr(text, '.') != NULL;
    }
    column.width = MAX(column.width, whole_width + (column.has_fractions ? 3 : 0));
    return column;
}

static bool has_row(const struct event_resource *row, const struct classad *details)
{
    for (size_t i = 0; i < RESOURCE_COLUMNS; i++) {
        if (isfinite(classad_real(details, row->attributes[i], NAN))) {
            return true;
        }
    }
    return false;
}

static void write_resources(const struct classad *details, struct buffer *out)
{
    struct column columns[RESOURCE_COLUMNS];
    const size_t start = out->length;

    buffer_add_text(out, EVENT_RESOURCES_TITLE);
    for (size_t i = 0; i < RESOURCE_COLUMNS; i++) {
        columns[i] = measure_column(details, i);
        buffer_printf(out, " %*s", columns[i].width, event_resource_headings[i]);
    }
    buffer_add_text(out, " \n");

    const size_t end_of_headings = out->length;

    for (const struct event_resource *row = event_resources; row->label != NULL; row++) {
        if (!has_row(row, details)) {
            continue;
        }
        buffer_printf(out, "\t   %-20s :", row->label);
        for (size_t i = 0; i < RESOURCE_COLUMNS; i++) {
            const double number = classad_real(details, row->attributes[i], NAN);
            AUTO_FREE char *text = cell_text(number, columns[i].has_fractions);

            buffer_printf(out, " %*s", columns[i].width, text);
        }
        buffer_add_text(out, " \n");
    }
    if (out->length == end_of_headings) {
        buffer_truncate(out, start);
    }
}

void event_write(enum event_kind kind, struct job_id id, int64_t time_s,
                 const struct classad *details, struct buffer *out)
{
    const struct event_layout *layout = event_layout_of(kind);

    ASSERT(layout != NULL);
    write_heading(kind, id, time_s, out);
    for (const struct event_line *line = layout->lines; line->pattern != NULL; line++) {
        if (is_wanted(line, details)) {
            write_line(line, details, out);
        }
    }
    if (layout->has_resources) {
        write_resources(details, out);
    }
    buffer_add_text(out, EVENT_CLOSING_LINE "\n");
}
