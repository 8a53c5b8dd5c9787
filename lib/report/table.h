/* table.h - ads written as rows of columns.
 *
 * Rows go out as they come, unless the table holds them; then it keeps their text, not the ads. */
#pragma once

#include <stdio.h>

#include "lib/base/array.h"
#include "lib/classad/references.h"
#include "lib/report/column.h"

enum separator {
    RECORD_PREFIX,
    RECORD_SUFFIX,
    FIELD_PREFIX, /* before every column but the first */
    FIELD_SUFFIX, /* after every column but the last */
    LABEL_SUFFIX, /* if it is set, each value follows its column's heading and this */
    HEADINGS_SUFFIX,
    SEPARATOR_COUNT,
};

/* A zeroed table has no columns, headings or separators. */
struct table {
    ARRAY(struct column) columns;
    struct buffer separators[SEPARATOR_COUNT];
    bool has_headings;
    bool is_for_people; /* what comes from ads can neither break a line nor drive a terminal */
    bool holds_rows;    /* until table_flush; a column that fits sets it */
    size_t line_width;  /* rows are cut to this, unless it is 0 */
    /* The rest is private. */
    struct buffer cells; /* each ends in a NUL */
    struct buffer line;
    bool has_started;
};

#define AUTO_TABLE __attribute__((cleanup(table_release))) struct table

void table_set_separator(struct table *table, enum separator which, const char *text);
/* Sets the separators of a plain table: a blank between columns, and a row a line. */
void table_set_plain(struct table *table);

int table_add_column(struct table *table, const struct column_spec *spec, struct error *error);
/* Makes it a plain table for people, with headings, and adds columns that are our own. */
void table_add_view(struct table *table, const struct column_spec *specs);

/* Adds the attributes that the columns read. */
void table_add_references(const struct table *table, struct references *references);

void table_add_row(struct table *table, const struct classad *ad, FILE *out);
/* Writes the headings, if no row has yet, and the rows that are held. The table then starts anew.
 */
void table_flush(struct table *table, FILE *out);
/* Forgets the rows that are held. */
void table_discard(struct table *table);

void table_release(struct table *table);
