/* queue.h - what a queue statement asks for.
 *
 *   queue [COUNT] [[VARIABLE, ...] in | from | matching [files | dirs] [SLICE] ITEMS] */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/array.h"
#include "lib/base/error.h"

enum {
    MOST_QUEUE_VARIABLES = 1000
};

enum queue_source {
    QUEUE_NO_ITEMS,
    QUEUE_IN,
    QUEUE_FROM,
    QUEUE_MATCHING,
    QUEUE_MATCHING_FILES,
    QUEUE_MATCHING_FOLDERS,
};

/* As in Python: a negative bound counts from the end. */
struct slice {
    int64_t start;
    int64_t end;
    int64_t step;
};

struct queue_statement {
    int64_t count;            /* of jobs for each item */
    struct strings variables; /* at least one, if there are items */
    enum queue_source source;
    struct slice slice;
    char *items;      /* the rest of the line, without parentheses */
    bool is_enclosed; /* it began with one */
    bool is_open;     /* and goes on in the lines below, up to one that starts with the other */
};

#define AUTO_QUEUE_STATEMENT                                                                       \
    __attribute__((cleanup(queue_statement_release))) struct queue_statement

/* What follows the word "queue" if `line` is such a statement, or else NULL. */
const char *queue_statement_text(const char *line);

/* Reads that text, once it is expanded, into a zeroed statement. */
int queue_statement_parse(const char *text, struct queue_statement *statement, struct error *error);

/* True if its items come from a file, a command or a folder. */
bool queue_statement_looks_outside(const struct queue_statement *statement);

void queue_statement_release(struct queue_statement *statement);
