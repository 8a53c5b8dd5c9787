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

struct event_layout {
    const struct event_line *lines; /* the first follows the event's heading */
    bool has_resources;             /* a table of them follows the lines */
};

/* NULL for a number that is not one of enum event_kind. */
const struct event_layout *event_layout_of(int kind);

#define EVENT_CLOSING_LINE "..."
