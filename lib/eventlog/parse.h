/* parse.h - what the text of one event says. The text is not trusted. */
#pragma once

#include <time.h>

#include "lib/eventlog/style.h"

struct event {
    int kind; /* one of enum event_kind, or another of HTCondor's numbers */
    struct job_id id;
    int32_t subproc;
    const char *text; /* all of it, from its heading to its closing line; not terminated */
    size_t length;
    enum event_form form;
    /* The rest is private. */
    size_t heading_length;
    struct tm time;
    int milliseconds;
    bool has_year;
    bool is_utc;
};

/* True, and fills all of `event` but its length, if the line starts as an event does. */
bool event_parse_heading(const char *line, size_t length, struct event *event);

/* The same, length and all, if the text is one event in that form, which is XML or JSON. */
bool event_parse_markup(const char *text, size_t length, enum event_form form, struct event *event);

/* Since 1970. A date without a year is taken as the latest that is not a day past `now_s`. */
int64_t event_time_s(const struct event *event, int64_t now_s);
int64_t event_time_ms(const struct event *event, int64_t now_s);

/* The details that event.h lists for its kind; lines that are not known are passed over. Escaped
 * control characters stay escaped. The caller owns the result. */
struct classad *event_details(const struct event *event);

/* Adds the event in another style. `now_s` is as for event_time_s. */
void event_restyle(const struct event *event, const struct event_style *style, int64_t now_s,
                   struct buffer *out);
