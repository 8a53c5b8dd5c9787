/* text.h - small questions about strings. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/array.h"
#include "lib/base/buffer.h"

bool text_equal(const char *a, const char *b);
bool text_equal_nocase(const char *a, const char *b);

/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *text_after(const char *text, const char *prefix);
const char *text_after_nocase(const char *text, const char *prefix);

/* Cuts white space off the end in place, and returns where the rest starts after any more. */
char *text_trim(char *text);

/* Each is true, and sets `*number`, only if all of `text` is a decimal number in range. */
bool text_to_integer(const char *text, int64_t lowest, int64_t highest, int64_t *number);
bool text_to_real(const char *text, double *number);

/* Adds the pieces of `text` between any of the `separators`, leaving out empty ones. */
void text_split(const char *text, const char *separators, struct strings *pieces);
/* The separators of a list in a knob or an attribute. */
#define LIST_SEPARATORS ", \t\r\n"

/* Adds `text` with control characters written as \n or \x1b, so that it stays on its line and
 * cannot drive a terminal. */
void text_add_printable(struct buffer *out, const char *text);

/* Finds the likely name behind a misspelt one: set `word`, offer every candidate, read `best`. */
struct suggestion {
    const char *word;
    const char *best; /* NULL while nothing is near enough */
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
