#include "lib/eventlog/parse.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/ad_reader.h"
#include "lib/classad/evaluate.h"
#include "lib/eventlog/resource_table.h"
#include "lib/eventlog/write.h"

enum {
    DAY_S = 86400,
    MOST_DIGITS = 18, /* so that no number overflows */
};

struct cursor {
    const char *at;
    const char *end;
};

/* Each take_ function is true, and moves the cursor on, if what it looks for comes next. */
static bool take_char(struct cursor *cursor, char wanted)
{
    if (cursor->at == cursor->end || *cursor->at != wanted) {
        return false;
    }
    cursor->at++;
    return true;
}

static bool take_integer(struct cursor *cursor, int64_t *number)
{
    const int64_t sign = take_char(cursor, '-') ? -1 : 1;
    const char *start = cursor->at;

    *number = 0;
    while (cursor->at < cursor->end && cursor->at - start < MOST_DIGITS &&
           isdigit((unsigned char)*cursor->at)) {
        *number = *number * 10 + sign * (*cursor->at++ - '0');
    }
    return cursor->at > start;
}

static bool take_between(struct cursor *cursor, int lowest, int highest, int *number)
{
    int64_t wide = 0;

    if (!take_integer(cursor, &wide) || wide < lowest || wide > highest) {
        return false;
    }
    *number = (int)wide;
    return true;
}

static bool take_time_of_day(struct cursor *cursor, struct tm *time)
{
    return take_between(cursor, 0, 23, &time->tm_hour) && take_char(cursor, ':') &&
           take_between(cursor, 0, 59, &time->tm_min) && take_char(cursor, ':') &&
           take_between(cursor, 0, 60, &time->tm_sec);
}

/* 2026-01-31, or 01/31 as HTCondor wrote before 8.8. */
static bool take_date(struct cursor *cursor, struct event *event)
{
    int first = 0;
    int month = 0;

    if (!take_between(cursor, 1, 9999, &first)) {
        return false;
    }
    event->has_year = take_char(cursor, '-');
    if (!event->has_year) {
        month = first;
    } else if (take_between(cursor, 1, 12, &month)) {
        event->time.tm_year = first - 1900;
    }
    event->time.tm_mon = month - 1;
    return month >= 1 && month <= 12 && take_char(cursor, event->has_year ? '-' : '/') &&
           take_between(cursor, 1, 31, &event->time.tm_mday);
}

static bool take_fraction(struct cursor *cursor, int *milliseconds)
{
    const char *start = cursor->at;

    for (int weight = 100; cursor->at < cursor->end && isdigit((unsigned char)*cursor->at);
         weight /= 10) {
        *milliseconds += weight * (*cursor->at++ - '0');
    }
    return cursor->at > start;
}

static bool take_date_and_time(struct cursor *cursor, struct event *event)
{
    if (!take_date(cursor, event) || !(take_char(cursor, ' ') || take_char(cursor, 'T')) ||
        !take_time_of_day(cursor, &event->time) ||
        (take_char(cursor, '.') && !take_fraction(cursor, &event->milliseconds))) {
        return false;
    }
    event->is_utc = take_char(cursor, 'Z');
    return true;
}

/* Events about a whole cluster have -1 for the parts that do not apply. */
static bool take_id(struct cursor *cursor, struct event *event)
{
    return take_char(cursor, '(') && take_between(cursor, -1, INT32_MAX, &event->id.cluster) &&
           take_char(cursor, '.') && take_between(cursor, -1, INT32_MAX, &event->id.proc) &&
           take_char(cursor, '.') && take_between(cursor, -1, INT32_MAX, &event->subproc) &&
           take_char(cursor, ')');
}

bool event_parse_heading(const char *line, size_t length, struct event *event)
{
    struct cursor cursor = { line, line + length };
    struct event found = { .text = line };

    if (!take_between(&cursor, 0, 999, &found.kind) || cursor.at - line != 3 ||
        !take_char(&cursor, ' ') || !take_id(&cursor, &found) || !take_char(&cursor, ' ') ||
        !take_date_and_time(&cursor, &found) || !take_char(&cursor, ' ')) {
        return false;
    }
    found.heading_length = cursor.at - line;
    *event = found;
    return true;
}

/* NULL unless the text is an ad. */
static struct classad *ad_in(const char *text, size_t length, enum event_form form)
{
    AUTO(ad_reader) *reader =
        ad_reader_from_bytes("", text, length, form == EVENTS_AS_XML ? AD_FORM_XML : AD_FORM_JSON);
    struct classad *ad = NULL;
    struct error ignored;

    return ad_reader_next(reader, &ad, &ignored) > 0 ? ad : NULL;
}

static bool get_between(const struct classad *ad, const char *name, int lowest, int highest,
                        int *number)
{
    const int64_t wide = classad_integer(ad, name, -1);

    *number = (int)wide;
    return wide >= lowest && wide <= highest;
}

bool event_parse_markup(const char *text, size_t length, enum event_form form, struct event *event)
{
    AUTO(classad) *ad = ad_in(text, length, form);
    const char *time = ad ? classad_string(ad, "EventTime", "") : "";
    struct cursor cursor = { time, time + strlen(time) };
    struct event found = { .text = text, .length = length, .form = form };

    if (!take_date_and_time(&cursor, &found) ||
        !get_between(ad, "EventTypeNumber", 0, 999, &found.kind) ||
        !get_between(ad, "Cluster", -1, INT32_MAX, &found.id.cluster) ||
        !get_between(ad, "Proc", -1, INT32_MAX, &found.id.proc) ||
        !get_between(ad, "Subproc", -1, INT32_MAX, &found.subproc)) {
        return false;
    }
    *event = found;
    return true;
}

static int64_t time_in_year(const struct event *event, int tm_year)
{
    struct tm time = event->time;

    time.tm_year = tm_year;
    time.tm_isdst = -1;
    return event->is_utc ? timegm(&time) : mktime(&time);
}

int64_t event_time_s(const struct event *event, int64_t now_s)
{
    if (event->has_year) {
        return time_in_year(event, event->time.tm_year);
    }

    const time_t latest = now_s + DAY_S;
    struct tm calendar = { 0 };

    (void)localtime_r(&latest, &calendar);

    const int64_t this_year = time_in_year(event, calendar.tm_year);

    return this_year <= latest ? this_year : time_in_year(event, calendar.tm_year - 1);
}

int64_t event_time_ms(const struct event *event, int64_t now_s)
{
    return event_time_s(event, now_s) * 1000 + event->milliseconds;
}

static bool take_duration(struct cursor *cursor, int64_t *seconds)
{
    int days = 0;
    struct tm rest = { 0 };

    if (!take_between(cursor, 0, INT32_MAX, &days) || !take_char(cursor, ' ') ||
        !take_time_of_day(cursor, &rest)) {
        return false;
    }
    *seconds = (((int64_t)days * 24 + rest.tm_hour) * 60 + rest.tm_min) * 60 + rest.tm_sec;
    return true;
}

/* A text field runs up to what the pattern has after it; the last one runs as far as it can. */
static bool take_field(struct cursor *cursor, const char *field, const char *attribute,
                       struct classad *found)
{
    int64_t number = 0;

    if (field[1] != 's') {
        if (!(field[1] == 't' ? take_duration : take_integer)(cursor, &number)) {
            return false;
        }
        classad_set_integer(found, attribute, number);
        return true;
    }

    const size_t literal_length = strcspn(field + 2, "%");
    const size_t left = cursor->end - cursor->at;
    const char *end = field[2 + literal_length] != '\0'
                          ? memmem(cursor->at, left, field + 2, literal_length)
                      : left >= literal_length ? cursor->end - literal_length
                                               : NULL;

    if (end == NULL) {
        return false;
    }

    AUTO_FREE char *text = xstrndup(cursor->at, end - cursor->at);

    classad_set_string(found, attribute, text);
    cursor->at = end;
    return true;
}

/* True, and sets the line's attributes in `details`, if all of `text` fits its pattern. */
static bool read_line(const struct event_line *line, struct cursor text, struct classad *details)
{
    AUTO(classad) *found = classad_new();
    const char *const *attribute = line->attributes;

    for (const char *rest = line->pattern; *rest != '\0'; rest += *rest == '%' ? 2 : 1) {
        if (!(*rest == '%' ? take_field(&text, rest, *attribute++, found)
                           : take_char(&text, *rest))) {
            return false;
        }
    }
    while (take_char(&text, ' ')) {
    }
    if (text.at != text.end) {
        return false;
    }
    classad_update(details, found);
    if (line->condition == LINE_IF_EXITED || line->condition == LINE_IF_SIGNALLED) {
        classad_set_boolean(details, "TerminatedNormally", line->condition == LINE_IF_EXITED);
    } else if (line->condition == LINE_IF_EQUAL) {
        classad_set_integer(details, line->selector, line->selected);
    }
    return true;
}

static struct cursor take_line(struct cursor *cursor)
{
    const char *newline = memchr(cursor->at, '\n', cursor->end - cursor->at);
    struct cursor line = { cursor->at, newline ? newline : cursor->end };

    cursor->at = newline ? newline + 1 : cursor->end;
    if (line.end > line.at && line.end[-1] == '\r') {
        line.end--;
    }
    return line;
}

/* From lines of `Name = expression`. */
static void read_attributes(struct cursor rest, struct classad *ad)
{
    for ((void)take_line(&rest); rest.at < rest.end;) {
        const struct cursor line = take_line(&rest);
        AUTO_FREE char *name = xstrndup(line.at, line.end - line.at);
        char *equals = strchr(name, '=');
        struct error ignored;

        if (equals != NULL) {
            *equals = '\0';
            if (classad_is_plain_name(text_trim(name))) {
                (void)classad_set_text(ad, text_trim(name), equals + 1, &ignored);
            }
        }
    }
}

static void read_tail(enum event_tail tail, struct cursor text, struct classad *details)
{
    AUTO(classad) *properties = classad_new();

    if (tail == TAIL_RESOURCES) {
        resource_table_read(text.at, text.end - text.at, details);
    } else if (tail != TAIL_NONE) {
        read_attributes(text, tail == TAIL_ATTRIBUTES ? details : properties);
    }
    if (classad_own_count(properties) > 0) {
        AUTO(expr) *nested = expr_from_value(classad_value(properties));

        classad_set(details, "ExecuteProps", nested);
    }
}

static struct classad *details_in_markup(const struct event *event)
{
    static const char *const heading[] = { "MyType", "EventTypeNumber", "EventTime", "Cluster",
                                           "Proc",   "Subproc" };
    const struct event_layout *layout = event_layout_of(event->kind);
    struct classad *details = ad_in(event->text, event->length, event->form);

    for (size_t i = 0; i < COUNT_OF(heading); i++) {
        classad_remove(details, heading[i]);
    }
    for (const struct event_line *line = layout ? layout->lines : NULL; line && line->pattern;
         line++) {
        AUTO_FREE char *name = event_usage_name(line);
        AUTO_FREE char *text = xstrdup(name ? classad_string(details, name, "") : "");

        if (name != NULL) {
            const struct event_line usage = event_usage_line(line);

            (void)read_line(&usage, (struct cursor){ text, text + strlen(text) }, details);
            classad_remove(details, name);
        }
    }
    /* HTCondor leaves it out when it is true. */
    if (event->kind == EVENT_REMOTE_ERROR && classad_lookup(details, "CriticalError") == NULL) {
        classad_set_integer(details, "CriticalError", 1);
    }
    return details;
}

struct classad *event_details(const struct event *event)
{
    if (event->form != EVENTS_AS_TEXT) {
        return details_in_markup(event);
    }

    static const struct event_line unknown = { .pattern = "%s", .attributes = { "EventHead" } };
    const struct event_layout *layout = event_layout_of(event->kind);
    struct classad *details = classad_new();
    struct cursor rest = { event->text + event->heading_length, event->text + event->length };

    if (layout == NULL) {
        (void)read_line(&unknown, take_line(&rest), details);
        return details;
    }
    read_tail(layout->tail, rest, details);
    for (const struct event_line *next = layout->lines; rest.at < rest.end;) {
        const struct cursor text = take_line(&rest);
        const struct event_line *line = next;

        while (line->pattern != NULL && !read_line(line, text, details)) {
            line++;
        }
        next = line->pattern != NULL ? line + 1 : next;
    }
    return details;
}

void event_restyle(const struct event *event, const struct event_style *style, int64_t now_s,
                   struct buffer *out)
{
    const struct event_heading heading = { event->kind, event->id, event->subproc,
                                           event_time_ms(event, now_s) };

    /* Lines that are not understood are kept. */
    if (event->form == EVENTS_AS_TEXT && style->form == EVENTS_AS_TEXT) {
        event_write_heading(&heading, style, out);
        buffer_add(out, event->text + event->heading_length, event->length - event->heading_length);
        return;
    }

    AUTO(classad) *details = event_details(event);
    struct event_style chosen = *style;

    chosen.has_fraction |= style->form != EVENTS_AS_TEXT && event->milliseconds != 0;
    event_write_styled(&heading, details, &chosen, out);
}
