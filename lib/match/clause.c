#include "lib/match/clause.h"

/* Each clause costs bitmaps and has an evaluation's limits to itself, so more stay in one piece. */
enum {
    MOST_CLAUSES = 64
};

struct clause clause_of(const struct expr *condition)
{
    struct clause clause = { .parts[CLAUSE_WHOLE] = expr_ref(condition) };

    clause.order =
        expr_split_comparison(condition, &clause.parts[CLAUSE_LEFT], &clause.parts[CLAUSE_RIGHT]);
    return clause;
}

void clause_release(struct clause *clause)
{
    for (enum clause_part part = 0; part < CLAUSE_PART_COUNT; part++) {
        expr_unref(TAKE(clause->parts[part]));
    }
}

void clauses_add(struct clauses *clauses, const struct expr *condition, const struct classad *ad)
{
    AUTO_EXPRS pieces = { 0 };

    expr_split_clauses_in(condition, ad, &pieces);
    if (pieces.count > MOST_CLAUSES) {
        ARRAY_PUSH(clauses, clause_of(condition));
        return;
    }
    ARRAY_FOREACH(piece, &pieces) {
        ARRAY_PUSH(clauses, clause_of(*piece));
    }
}

void clauses_release(struct clauses *clauses)
{
    ARRAY_FOREACH(clause, clauses) {
        clause_release(clause);
    }
    ARRAY_RELEASE(clauses);
}
