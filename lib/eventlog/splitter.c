#include "lib/eventlog/splitter.h"

#include <inttypes.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void event_splitter_add(struct event_splitter *splitter, const void *bytes, size_t length)
{
    buffer_drop(&splitter->bytes, splitter->start);
    splitter->scanned -= splitter->start;
    splitter->start = 0;
    buffer_add(&splitter->bytes, bytes, length);
}

void event_splitter_release(struct event_splitter *splitter)
{
    buffer_release(&splitter->bytes);
    *splitter = (struct event_splitter){ 0 };
}

static bool starts_with(const char *line, size_t length, const char *prefix)
{
    return length >= strlen(prefix) && memcmp(line, prefix, strlen(prefix)) == 0;
}

/* The line has to end in a newline. */
static bool is_blank(const char *line)
{
    return line[strspn(line, " \t\r")] == '\n';
}

/* Drops what was scanned, and looks for the next heading. One stretch of damage is told once. */
static enum event_outcome skip(struct event_splitter *splitter, int64_t line, const char *what,
                               struct error *error)
{
    const bool was_skipping = splitter->is_skipping;

    splitter->start = splitter->scanned;
    splitter->first_line = 0;
    splitter->is_skipping = true;
    if (was_skipping) {
        return EVENT_NOT_YET;
    }
    error_set(error, "line %" PRId64 ": %s", line, what);
    return EVENT_SKIPPED;
}

static void pass_line(struct event_splitter *splitter, size_t length)
{
    splitter->scanned += length;
    splitter->lines++;
}

/* True if the line is that word, and then only blanks. */
static bool is_line(const char *line, size_t length, const char *word)
{
    return starts_with(line, length, word) && is_blank(line + strlen(word));
}

/* True, and sets `*form`, if an event starts with that line. */
static bool opens_event(const char *line, size_t length, enum event_form *form)
{
    struct event heading;

    if (is_line(line, length, "<c>") || is_line(line, length, "{")) {
        *form = *line == '{' ? EVENTS_AS_JSON : EVENTS_AS_XML;
        return true;
    }
    *form = EVENTS_AS_TEXT;
    return event_parse_heading(line, length, &heading);
}

/* People wrap an XML log in these, to make a document of it. */
static bool is_wrapping(const char *line, size_t length)
{
    return starts_with(line, length, "<?xml") || starts_with(line, length, "<!DOCTYPE") ||
           is_line(line, length, "<classads>") || is_line(line, length, "</classads>");
}

static enum event_outcome scan_between_events(struct event_splitter *splitter, const char *line,
                                              size_t length, struct error *error)
{
    const size_t mark = starts_with(line, length, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;

    pass_line(splitter, length);
    if (opens_event(line + mark, length - mark, &splitter->form)) {
        splitter->start += mark;
        splitter->first_line = splitter->lines;
        splitter->is_skipping = false;
        return EVENT_NOT_YET;
    }
    if (is_blank(line + mark) || is_wrapping(line + mark, length - mark)) {
        splitter->start = splitter->scanned;
        return EVENT_NOT_YET;
    }
    return skip(splitter, splitter->lines, "this is not an event of a job log", error);
}

static enum event_outcome scan_in_event(struct event_splitter *splitter, const char *line,
                                        size_t length, struct event *event, struct error *error)
{
    enum event_form next_form = EVENTS_AS_TEXT;

    if (opens_event(line, length, &next_form)) {
        return skip(splitter, splitter->first_line, "this event was cut short", error);
    }
    pass_line(splitter, length);
    if (!is_line(line, length, event_closing_lines[splitter->form])) {
        return EVENT_NOT_YET;
    }

    const char *text = splitter->bytes.data + splitter->start;
    const size_t size = splitter->scanned - splitter->start;

    if (splitter->form == EVENTS_AS_TEXT ? !event_parse_heading(text, size, event)
                                         : !event_parse_markup(text, size, splitter->form, event)) {
        return skip(splitter, splitter->first_line,
                    "this is not an ad with an EventTypeNumber and an EventTime", error);
    }
    event->length = size;
    splitter->start = splitter->scanned;
    splitter->first_line = 0;
    return EVENT_FOUND;
}

/* Drops the unfinished event, with `length` bytes of a line that may not have ended yet. */
static enum event_outcome skip_oversized(struct event_splitter *splitter, size_t length,
                                         bool has_ended, struct error *error)
{
    const int64_t line = splitter->first_line ? splitter->first_line : splitter->lines + 1;

    splitter->scanned += length;
    splitter->lines += has_ended;
    splitter->is_within_line = !has_ended;
    return skip(splitter, line, "this is longer than an event can be (1 MiB)", error);
}

enum event_outcome event_splitter_next(struct event_splitter *splitter, struct event *event,
                                       struct error *error)
{
    enum event_outcome outcome = EVENT_NOT_YET;

    while (outcome == EVENT_NOT_YET && splitter->scanned < splitter->bytes.length) {
        const char *line = splitter->bytes.data + splitter->scanned;
        const size_t left = splitter->bytes.length - splitter->scanned;
        const char *newline = memchr(line, '\n', left);
        const size_t length = newline ? (size_t)(newline + 1 - line) : left;

        if (splitter->is_within_line ||
            splitter->scanned + length - splitter->start > EVENT_LARGEST_SIZE) {
            outcome = skip_oversized(splitter, length, newline != NULL, error);
        } else if (newline == NULL) {
            break;
        } else if (splitter->first_line == 0) {
            outcome = scan_between_events(splitter, line, length, error);
        } else {
            outcome = scan_in_event(splitter, line, length, event, error);
        }
    }
    return outcome;
}
