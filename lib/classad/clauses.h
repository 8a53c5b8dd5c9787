/* clauses.h - taking conditions apart and putting them together. */
#pragma once

#include "lib/base/array.h"
#include "lib/classad/classad.h"

/* An array that owns a reference to each of its expressions. */
struct exprs {
    ARRAY_FIELDS(struct expr *);
};

#define AUTO_EXPRS __attribute__((cleanup(exprs_release))) struct exprs

void exprs_release(struct exprs *exprs);

/* Adds the clauses that && joins, in order, looking through parentheses and leaving them off. An
 * expression that is no conjunction is its own only clause. Equal clauses are the same pointer. */
void expr_split_clauses(const struct expr *expr, struct exprs *clauses);

/* The same, but a clause that is the name of one of the ad's attributes, as START often is, gives
 * way to the clauses of that. */
void expr_split_clauses_in(const struct expr *expr, const struct classad *ad,
                           struct exprs *clauses);
/* Adds all that this split takes from the ad, with NULL for what it lacks, and is much quicker. */
void expr_split_sources(const struct expr *expr, const struct classad *ad, struct exprs *sources);

/* Ways in which a left operand may stand to a right one. */
enum order {
    ORDER_LESS = 1,
    ORDER_EQUAL = 2,
    ORDER_GREATER = 4,
};

/* For a comparison by <, <=, >= or >: the orders for which it holds, and its operands, which the
 * caller owns. Otherwise 0. */
enum order expr_split_comparison(const struct expr *expr, struct expr **left, struct expr **right);

/* The caller owns each result; the operands are borrowed, and get parentheses where needed. One of
 * `a` and `b` may be NULL, which gives the other. The result is NULL only if both are, or if it
 * would pass the limit on an expression's size or depth. */
struct expr *expr_and(const struct expr *a, const struct expr *b);
struct expr *expr_or(const struct expr *a, const struct expr *b);
struct expr *expr_not(const struct expr *a);
