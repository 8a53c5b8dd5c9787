/* expr.h - ClassAd expressions: immutable, shared and counted.
 *
 * Nothing in this library may be used from two threads. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/map.h"
#include "lib/classad/value.h"

struct expr;

enum classad_syntax {
    SYNTAX_OLD, /* submit files, configuration and -long: a backslash escapes only a quote */
    SYNTAX_NEW, /* C's escapes, so that every string can be written on one line */
};

/* The caller owns one reference to each of these results. */
struct expr *expr_parse(const char *text, enum classad_syntax syntax, struct error *error);
struct expr *expr_from_value(struct value value);
struct expr *expr_ref(const struct expr *expr);

void expr_unref(struct expr *expr);
DEFINE_AUTO(expr, expr_unref)

/* Always one line. The new syntax is exact. The old one rounds reals to 16 digits, as HTCondor
 * does, and shows a line break in a string as \n or \r, which it would read back as two letters. */
void expr_print(const struct expr *expr, enum classad_syntax syntax, struct buffer *out);
/* Expressions that print the same are one object, so this compares pointers. */
bool expr_equal(const struct expr *a, const struct expr *b);

/* About how long it prints. */
size_t expr_length(const struct expr *expr);

/* True, and sets `*value`, if the expression is a plain constant. */
bool expr_is_literal(const struct expr *expr, struct value *value);

/* The ad, borrowed, if the whole expression is one in brackets; else NULL. */
const struct classad *expr_ad(const struct expr *expr);

/* A fixed number of short expressions and names outlast their last use, in case they come again.
 * This frees them. */
void expr_forget_unused(void);
