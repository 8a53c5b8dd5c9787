/* constraint.h - building the condition that selects ads. NULL selects them all. */
#pragma once

#include "lib/base/array.h"
#include "lib/classad/expr.h"

/* Narrows `*constraint` to the ads that also satisfy `text`. */
int constraint_narrow(struct expr **constraint, const char *text, struct error *error);

/* Narrows it to the ads for which `formula` holds with one of the `names` in place of its $. A name
 * is only ever a string there. Without names, nothing changes. */
int constraint_narrow_to_names(struct expr **constraint, const char *formula,
                               const struct strings *names, struct error *error);
