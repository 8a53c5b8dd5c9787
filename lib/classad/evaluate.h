/* evaluate.h - the value of an expression, in an ad (MY) and against another (TARGET).
 *
 * Either ad may be NULL. Results are borrowed, as value.h describes. */
#pragma once

#include "lib/classad/classad.h"

struct value expr_evaluate(const struct expr *expr, const struct classad *my,
                           const struct classad *target);
struct value classad_evaluate(const struct classad *my, const char *name,
                              const struct classad *target);

/* From now on, no evaluation in this process waits for anything outside it: userHome(), which asks
 * the name service, finds no account. A daemon calls this when it starts. */
void evaluate_without_waiting(void);

/* The ad itself as a value, to print it or to nest it in another through expr_from_value. */
struct value classad_value(const struct classad *ad);

/* True for true and for a number other than zero. */
bool expr_holds(const struct expr *expr, const struct classad *my, const struct classad *target);

/* True if the Requirements of each hold against the other. */
bool classad_match(const struct classad *a, const struct classad *b);

/* An attribute's value with no target, or `otherwise` if it is not of that kind. */
bool classad_boolean(const struct classad *ad, const char *name, bool otherwise);
int64_t classad_integer(const struct classad *ad, const char *name, int64_t otherwise);
double classad_real(const struct classad *ad, const char *name, double otherwise);

/* An attribute that is a string constant, valid until that attribute changes; else `otherwise`.
 * For a computed string, use classad_evaluate. */
const char *classad_string(const struct classad *ad, const char *name, const char *otherwise);
