/* column.h - one column of a table: what to take from each ad, and how to write it. */
#pragma once

#include "lib/report/conversion.h"
#include "lib/report/renderer.h"

/* How a column lies in its row. */
struct column_shape {
    size_t width; /* the least */
    bool is_right_aligned;
    bool fits;      /* it widens for its widest value, so its table holds rows until the end */
    bool truncates; /* it cuts what is wider */
    bool has_no_prefix;
    bool has_no_suffix;
};

/* A column as a view or a user describes it. */
struct column_spec {
    const char *heading;    /* NULL for the expression; in a list of specs, NULL ends the list */
    const char *expression; /* may be NULL if the renderer has no need of one */
    struct column_shape shape;
    const char *format;   /* with its escapes expanded; may be NULL */
    const char *renderer; /* may be NULL */
    const char *absent;   /* shown for a value that is undefined or unsuitable; may be NULL */
};

struct column {
    char *heading;
    char *absent;
    struct expr *expr; /* NULL if the format is text alone */
    char *attribute;   /* the expression, if it is just a name */
    render_fn *render;
    struct conversion conversion;
    struct column_shape shape;
};

int column_compile(const struct column_spec *spec, struct column *column, struct error *error);
void column_release(struct column *column);

/* Adds the column's text for that ad, not yet fitted to its shape. With `is_for_people`, control
 * characters that come from the ad are written as escapes. */
void column_add_text(const struct column *column, const struct classad *ad, bool is_for_people,
                     struct buffer *out);
