/* totals.h - the sums under a table of condor_status, for each kind of ad and for all. */
#pragma once

#include "lib/classad/clauses.h"
#include "lib/classad/references.h"

struct sum_spec {
    const char *heading; /* NULL ends a list */
    const char *expression;
    int width; /* with the blank before it */
};

struct totals_spec {
    const char *kind; /* an expression that names an ad's row; NULL if there is only the total */
    int kind_width;   /* the least */
    const struct sum_spec *sums;
};

/* Zeroed totals can be released. */
struct totals {
    const struct totals_spec *spec;
    struct expr *kind;
    struct exprs terms;
    struct map rows; /* from a kind to its array of sums */
};

/* Also adds the attributes that it will read to `needed`. */
void totals_start(struct totals *totals, const struct totals_spec *spec, struct references *needed);
void totals_add(struct totals *totals, const struct classad *ad);
void totals_print(const struct totals *totals);
void totals_release(struct totals *totals);
