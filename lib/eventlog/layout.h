/* layout.h - the lines of each kind of event: one table, by which they are written and read. */
#pragma once

#include "lib/eventlog/event.h"

enum line_condition {
    LINE_ALWAYS,
    LINE_IF_SET,       /* its `selector` is present */
    LINE_IF_UNSET,     /* its `selector` is absent */
    LINE_IF_EQUAL,     /* its `selector` has the value `selected` */
    LINE_IF_EXITED,    /* TerminatedNormally */
    LINE_IF_SIGNALLED, /* not TerminatedNormally */
    LINE_IF_NO_CORE,   /* signalled, and no CoreFile */
    LINE_IF_CORE,      /* signalled, and a CoreFile */
};

struct event_line {
    /* Literal text with a field for each attribute: %s text, %d a whole number, and %t seconds
     * shown as "DAYS HH:MM:SS". NULL ends a list of lines. */
    const char *pattern;
    const char *attributes[3];
    enum line_condition condition;
    const char *selector;
    int selected;
};

/* What follows the lines. */
enum event_tail {
    TAIL_NONE,
    TAIL_RESOURCES,  /* a table of them */
    TAIL_PROPERTIES, /* the attributes of ExecuteProps, each on an indented line */
    TAIL_ATTRIBUTES, /* all the details, each on a line */
};

struct event_layout {
    const char *type;               /* its MyType in XML and JSON */
    const char *constant;           /* its name in HTCondor's interfaces */
    const struct event_line *lines; /* the first follows the event's heading */
    enum event_tail tail;
    const char *fixed; /* an ad of what XML and JSON always say of it; may be NULL */
};

/* NULL for a number that is not one of enum event_kind. */
const struct event_layout *event_layout_of(int kind);

/* True if an event with those details has that line. */
bool event_line_applies(const struct event_line *line, const struct classad *details);

/* XML and JSON show a line of CPU times as one string. These give its attribute, which the caller
 * frees, or NULL for any other line; and the line that is that string. */
char *event_usage_name(const struct event_line *line);
struct event_line event_usage_line(const struct event_line *line);

#define EVENT_CLOSING_LINE "..."
