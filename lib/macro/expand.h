/* expand.h - replaces $(NAME), $(NAME:default) and the $FUNCTION() forms by what they stand for.
 *
 * $$(...) is left for the time of a match. An error names the file and line of the definition at
 * fault, and a cycle names its members. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/macro/table.h"

/* Adds `text`, expanded, to `out`. `origin` is where the text was written, and may be NULL.
 *
 * If `varies` is not NULL, it is set to true when the result depends on a live variable or on
 * chance, and is otherwise left alone. A text that does not vary expands the same way until a
 * macro is defined or the set of live names changes. */
int macro_expand(struct macro_table *table, const char *text, const struct macro_origin *origin,
                 struct buffer *out, bool *varies, struct error *error);

/* The same for the value of `name`: live, defined or fallen back on. Returns 1 if there is one,
 * even an empty one, 0 if there is none, or -1. */
int macro_expand_name(struct macro_table *table, const char *name, struct buffer *out, bool *varies,
                      struct error *error);
