/* clauses.h - taking conditions apart and putting them together. */
#pragma once

#include "lib/base/array.h"
#include "lib/classad/expr.h"

/* An array that owns a reference to each of its expressions. */
struct exprs {
    ARRAY_FIELDS(struct expr *);
};

#define AUTO_EXPRS __attribute__((cleanup(exprs_release))) struct exprs

void exprs_release(struct exprs *exprs);

/* Adds the clauses that && joins, in order, looking through parentheses and leaving them off. An
 * expression that is no conjunction is its own only clause. Equal clauses are the same pointer. */
void expr_split_clauses(const struct expr *expr, struct exprs *clauses);

/* The caller owns each result; the operands are borrowed, and get parentheses where needed. One of
 * `a` and `b` may be NULL, which gives the other. The result is NULL only if both are, or if it
 * would pass the limit on an expression's size or depth. */
struct expr *expr_and(const struct expr *a, const struct expr *b);
struct expr *expr_or(const struct expr *a, const struct expr *b);
struct expr *expr_not(const struct expr *a);
