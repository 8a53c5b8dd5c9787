/* style.h - events as text, XML or JSON, with their times in any of HTCondor's ways. */
#pragma once

#include "lib/eventlog/event.h"

enum event_form {
    EVENTS_AS_TEXT,
    EVENTS_AS_XML,
    EVENTS_AS_JSON,
    EVENT_FORM_COUNT
};

/* The line with which an event of each form ends. No other line of it is the same. */
extern const char *const event_closing_lines[EVENT_FORM_COUNT];

/* A zeroed style is the usual one. */
struct event_style {
    enum event_form form;
    bool is_utc;
    bool has_fraction;
    bool lacks_year;
};

struct event_heading {
    int kind;
    struct job_id id;
    int32_t subproc;
    int64_t time_ms; /* since 1970 */
};

/* Changes the style as a list of words asks: XML, JSON, UTC, ISO_DATE, SUB_SECOND and LEGACY, each
 * of which a "!" before it turns off. */
int event_style_parse(const char *words, struct event_style *style, struct error *error);

/* Adds one whole event. */
void event_write_styled(const struct event_heading *heading, const struct classad *details,
                        const struct event_style *style, struct buffer *out);

/* The details of the EVENT_JOB_AD_INFORMATION that follows that event, before any of the job's
 * attributes. The caller owns the result. */
struct classad *event_information_on(const struct event_heading *heading,
                                     const struct classad *details,
                                     const struct event_style *style);
