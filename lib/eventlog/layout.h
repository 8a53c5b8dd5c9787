/* layout.h - the lines of each kind of event: one table, by which they are written and read. */
#pragma once

#include "lib/eventlog/event.h"

enum line_condition {
    LINE_ALWAYS,
    LINE_IF_SET,       /* its first attribute is present */
    LINE_IF_EXITED,    /* TerminatedNormally */
    LINE_IF_SIGNALLED, /* not TerminatedNormally */
    LINE_IF_NO_CORE,   /* signalled, and no CoreFile */
    LINE_IF_CORE,      /* signalled, and a CoreFile */
};

struct event_line {
    /* Literal text with a field for each attribute: %s text, %d a whole number, and %t seconds
     * shown as "DAYS HH:MM:SS". NULL ends a list of lines. */
    const char *pattern;
    const char *attributes[2];
    enum line_condition condition;
};

struct event_layout {
    const struct event_line *lines; /* the first follows the event's heading */
    bool has_resources;             /* a table of them follows the lines */
};

/* NULL for a number that is not one of enum event_kind. */
const struct event_layout *event_layout_of(int kind);

/* The table of resources has a row for each of these, with a cell for each attribute. */
enum {
    RESOURCE_COLUMNS = 3
};

struct event_resource {
    const char *label; /* NULL ends the list */
    const char *attributes[RESOURCE_COLUMNS];
};

extern const struct event_resource event_resources[];
extern const char *const event_resource_headings[RESOURCE_COLUMNS];

#define EVENT_RESOURCES_TITLE "\tPartitionable Resources :"
#define EVENT_CLOSING_LINE "..."
