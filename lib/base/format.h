/* format.h - the versions of stored files, so that no release misreads what a later one wrote.
 *
 * A text file begins with a heading, such as "# Kuntur revocations, format 1". One that has none
 * is of format 1. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/base/error.h"

struct format {
    const char *name;
    int number; /* which this release writes, and the newest that it reads */
};

void format_add_heading(const struct format *format, struct buffer *text);

/* What follows the heading, or NULL if the format is newer. `path` is for the message. */
const char *format_skip_heading(const struct format *format, const char *text, const char *path,
                                struct error *error);

/* Fails, with the number ENOTSUP, if `found` is newer than `newest`. */
int format_check(const char *subject, int64_t found, int newest, struct error *error);
