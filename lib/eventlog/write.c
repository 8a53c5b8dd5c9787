#include "lib/eventlog/write.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "lib/base/text.h"
#include "lib/classad/ad_writer.h"
#include "lib/classad/evaluate.h"
#include "lib/eventlog/resource_table.h"

char *event_text_to_show(const char *text)
{
    size_t length = strnlen(text, EVENT_LONGEST_TEXT);

    if (text[length] == '\0') {
        return xstrdup(text);
    }
    /* Not in the middle of a UTF-8 character. */
    while (length > 0 && (text[length] & 0xc0) == 0x80) {
        length--;
    }
    return xasprintf("%.*s [cut]", (int)length, text);
}

struct classad *event_attributes_to_show(const struct classad *ad)
{
    struct classad *shown = classad_new();
    size_t total = 0;

    CLASSAD_FOREACH(cursor, ad, CLASSAD_WHOLE) {
        AUTO_BUFFER text = { 0 };

        expr_print(cursor.expr, SYNTAX_NEW, &text);
        if (classad_is_plain_name(cursor.name) &&
            total + strlen(cursor.name) + text.length <= EVENT_ATTRIBUTES_BYTES) {
            total += strlen(cursor.name) + text.length;
            classad_set(shown, cursor.name, cursor.expr);
        }
    }
    return shown;
}

static void write_text(struct value value, struct buffer *out)
{
    if (value.type == VALUE_STRING) {
        AUTO_FREE char *text = event_text_to_show(value.string);

        text_add_printable(out, text);
    }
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

void event_write_time(int64_t time_ms, const struct event_style *style, struct buffer *out)
{
    const time_t when = time_ms / 1000;
    const bool is_text = style->form == EVENTS_AS_TEXT;
    const bool has_year = !is_text || !style->lacks_year;
    struct tm calendar = { 0 };

    (void)(style->is_utc ? gmtime_r : localtime_r)(&when, &calendar);
    if (has_year) {
        write_number(calendar.tm_year + 1900, 4, "-", out);
    }
    write_number(calendar.tm_mon + 1, 2, has_year ? "-" : "/", out);
    write_number(calendar.tm_mday, 2, is_text ? " " : "T", out);
    write_number(calendar.tm_hour, 2, ":", out);
    write_number(calendar.tm_min, 2, ":", out);
    write_number(calendar.tm_sec, 2, style->has_fraction ? "." : "", out);
    if (style->has_fraction) {
        write_number(MAX(time_ms % 1000, 0), 3, "", out);
    }
    buffer_add_text(out, style->is_utc ? "Z" : "");
}

void event_write_heading(const struct event_heading *heading, const struct event_style *style,
                         struct buffer *out)
{
    write_number(heading->kind, 3, " (", out);
    write_number(heading->id.cluster, 3, ".", out);
    write_number(heading->id.proc, 3, ".", out);
    write_number(heading->subproc, 3, ") ", out);
    event_write_time(heading->time_ms, style, out);
    buffer_add_char(out, ' ');
}

void event_write_line(const struct event_line *line, const struct classad *details,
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
}

static void write_attributes(const struct classad *ad, const char *indent, struct buffer *out)
{
    AUTO(classad) *shown = event_attributes_to_show(ad);
    AUTO_BUFFER text = { 0 };

    classad_print_long(shown, &text);

    AUTO_FREE char *lines = buffer_take(&text);

    for (char *rest = lines; rest != NULL && *rest != '\0';) {
        buffer_add_text(out, indent);
        text_add_printable(out, strsep(&rest, "\n"));
        buffer_add_char(out, '\n');
    }
}

void event_write_body(int kind, const struct classad *details, struct buffer *out)
{
    const struct event_layout *layout = event_layout_of(kind);
    const struct expr *properties = classad_lookup(details, "ExecuteProps");
    const size_t start = out->length;

    if (layout == NULL) {
        write_text(classad_evaluate(details, "EventHead", NULL), out);
        buffer_add_text(out, "\n" EVENT_CLOSING_LINE "\n");
        return;
    }
    for (const struct event_line *line = layout->lines; line->pattern != NULL; line++) {
        if (event_line_applies(line, details)) {
            event_write_line(line, details, out);
            buffer_add_char(out, '\n');
        }
    }
    if (out->length == start) {
        buffer_add_char(out, '\n');
    }
    if (layout->tail == TAIL_RESOURCES) {
        resource_table_write(details, out);
    } else if (layout->tail == TAIL_ATTRIBUTES) {
        write_attributes(details, "", out);
    } else if (layout->tail == TAIL_PROPERTIES && properties && expr_ad(properties)) {
        write_attributes(expr_ad(properties), "\t", out);
    }
    buffer_add_text(out, EVENT_CLOSING_LINE "\n");
}

void event_write(enum event_kind kind, struct job_id id, int64_t time_s,
                 const struct classad *details, struct buffer *out)
{
    event_write_heading(&(struct event_heading){ kind, id, .time_ms = time_s * 1000 },
                        &(struct event_style){ 0 }, out);
    event_write_body(kind, details, out);
}

void job_events_add(struct job_events *events, enum event_kind kind, const struct classad *details)
{
    ARRAY_PUSH(events, (struct job_event){ kind, classad_copy(details) });
}

void job_events_release(struct job_events *events)
{
    ARRAY_FOREACH(event, events) {
        classad_unref(event->details);
    }
    ARRAY_RELEASE(events);
}
