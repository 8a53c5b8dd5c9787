/* clause.h - an ad's Requirements, taken apart. Private to lib/match. */
#pragma once

#include "lib/classad/clauses.h"

enum clause_part {
    CLAUSE_WHOLE,
    CLAUSE_LEFT, /* the operands, which only a comparison has */
    CLAUSE_RIGHT,
    CLAUSE_PART_COUNT,
};

struct clause {
    struct expr *parts[CLAUSE_PART_COUNT];
    enum order order; /* of the operands, for which it holds; 0 if it has none */
};

struct clauses {
    ARRAY_FIELDS(struct clause);
};

struct clause clause_of(const struct expr *condition);
void clause_release(struct clause *clause);

/* Adds at least one clause. All hold if and only if `condition` does, in that ad. */
void clauses_add(struct clauses *clauses, const struct expr *condition, const struct classad *ad);
void clauses_release(struct clauses *clauses);
