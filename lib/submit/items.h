/* items.h - the items of a queue statement, one at a time.
 *
 * They are read as they are needed, unless a slice counts from the end. */
#pragma once

#include "lib/macro/lines.h"
#include "lib/macro/table.h"
#include "lib/submit/queue.h"

struct items;

struct item {
    char *text; /* trimmed; may be changed in place, and is valid until the next item */
    int64_t index;
    struct macro_origin origin;
};

/* `below` holds the lines after the statement, and may be NULL. Both are borrowed. Errors, here and
 * from items_next, start with their file and line. */
struct items *items_open(const struct queue_statement *statement, const struct macro_origin *origin,
                         struct lines *below, struct error *error);

/* Returns 1 and fills `item`, 0 at the end, or -1. A statement without items has one empty item. */
int items_next(struct items *items, struct item *item, struct error *error);

void items_free(struct items *items);
DEFINE_AUTO(items, items_free)

/* Cuts a row into `count` fields, at blanks or a comma; the last takes the rest. If the row holds a
 * unit separator (0x1f), only that separates. Returns how many there were; the others are "". */
size_t item_split(char *row, const char **fields, size_t count);
