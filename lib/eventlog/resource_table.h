/* resource_table.h - the table of each resource's usage, request, allocation and assignment, with
 * which the text of a run's end closes. */
#pragma once

#include "lib/classad/classad.h"

/* Adds a row for each resource that `details` names, and nothing if there is none. */
void resource_table_write(const struct classad *details, struct buffer *out);

/* Sets in `ad` what that table would show. */
void resource_table_copy(const struct classad *details, struct classad *ad);

/* Sets the attributes of the table in an event's text, if it has one. The text is not trusted. */
void resource_table_read(const char *text, size_t length, struct classad *details);
