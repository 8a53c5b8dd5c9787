/* codec.h - ads as daemons send and store them.
 *
 * One line an attribute: `Name=expression` in the new syntax, or `Name` alone for a hidden one. A
 * name that is not a plain identifier stands in single quotes. An empty line ends the ad. Decoding
 * gives back exactly what was encoded. This is a stored format: it may be extended, not changed. */
#pragma once

#include "lib/classad/classad.h"

void classad_encode(const struct classad *ad, enum classad_view view, struct buffer *out);

/* Only the attributes named, and those of the ad that they read, so that each has the same value
 * for the receiver. */
void classad_encode_projection(const struct classad *ad, char *const *names, size_t count,
                               struct buffer *out);

/* Decodes the ad that starts at `*cursor`, and moves that past it. The bytes are not trusted. */
struct classad *classad_decode(const char **cursor, const char *end, struct error *error);
