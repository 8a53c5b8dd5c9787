/* query.c - one job's questions to the index. */
#include <math.h>

#include "lib/classad/evaluate.h"
#include "lib/match/league.h"

/* On so few slots, the plain evaluator is done before a term would be found. */
enum {
    FEW_SLOTS = 2
};

/* A clause, and a term for each of its parts once that has been needed. */
struct check {
    enum match_side my;
    struct clause clause; /* or else that of each slot at `position` */
    size_t position;
    struct term *terms[CLAUSE_PART_COUNT];
};

struct checks {
    ARRAY_FIELDS(struct check);
};

struct ranking {
    struct source source;
    struct term *term;
};

struct match_query {
    struct match_index *index;
    struct classad *job;
    struct checks of_job;
    struct checks of_slots;
    ARRAY(struct ranking) rankings;
    struct league *league; /* by the criteria that it was last asked for */
};

struct match_query *match_query_new(struct match_index *index, struct classad *job)
{
    struct match_query *query = NEW(struct match_query);

    query->index = index;
    query->job = classad_ref(job);
    return query;
}

static void check_release(struct check *check)
{
    clause_release(&check->clause);
    for (enum clause_part part = 0; part < CLAUSE_PART_COUNT; part++) {
        term_unref(check->terms[part]);
    }
}

static void checks_release(struct checks *checks)
{
    ARRAY_FOREACH(check, checks) {
        check_release(check);
    }
    ARRAY_RELEASE(checks);
}

void match_query_free(struct match_query *query)
{
    if (query == NULL) {
        return;
    }
    checks_release(&query->of_job);
    checks_release(&query->of_slots);
    ARRAY_FOREACH(ranking, &query->rankings) {
        term_unref(ranking->term);
        expr_unref((struct expr *)ranking->source.expr);
    }
    ARRAY_RELEASE(&query->rankings);
    league_unref(query->league);
    classad_unref(query->job);
    free(query);
}

static void prepare(const struct match_query *query, struct check *check, enum clause_part part)
{
    const struct source source = { check->my, check->clause.parts[part], check->position, part };

    term_prepare(&check->terms[part], query->index, &source,
                 part == CLAUSE_WHOLE ? READ_VERDICT : READ_NUMBER, query->job);
}

/* NULL if that slot has no such clause. */
static const struct clause *clause_at(const struct match_query *query, const struct check *check,
                                      size_t place)
{
    return check->clause.parts[CLAUSE_WHOLE] != NULL
               ? &check->clause
               : slot_clause(query->index, place, check->position);
}

static bool may_compare(const struct match_query *query, const struct check *check)
{
    return check->clause.parts[CLAUSE_WHOLE] != NULL
               ? check->clause.order != 0
               : bitmap_has(&query->index->comparisons, check->position);
}

static enum order reversed(enum order order)
{
    return (order & ORDER_EQUAL) | (order & ORDER_LESS ? ORDER_GREATER : 0) |
           (order & ORDER_GREATER ? ORDER_LESS : 0);
}

/* Where one operand is the job's request and the other the slots' amount, all jobs share a series
 * of the amounts, and nothing is kept for each. Takes the slots that this judges out of `open`, and
 * those that pass into `passed`. */
static void compare_in_bulk(const struct match_query *query, const struct check *check,
                            struct bitmap *open, struct bitmap *passed)
{
    const bool is_request_left = term_reads_job(check->terms[CLAUSE_LEFT]);
    struct term *request = check->terms[is_request_left ? CLAUSE_LEFT : CLAUSE_RIGHT];
    struct term *amount = check->terms[is_request_left ? CLAUSE_RIGHT : CLAUSE_LEFT];

    if (!term_reads_job(request) || term_reads_job(amount)) {
        return;
    }

    struct series *amounts = term_series(amount, query->job, open);

    ARRAY_FOREACH(group, &term_groups(request)->mapped) {
        const size_t place = *group ? bitmap_first_shared(&(*group)->members, open) : BITMAP_END;
        const struct clause *clause = place != BITMAP_END ? clause_at(query, check, place) : NULL;

        if (clause != NULL && clause->order != 0 &&
            !(term_influences(request, *group) & INFLUENCE_ERRATIC)) {
            series_compare(amounts, is_request_left ? reversed(clause->order) : clause->order,
                           term_result(request, query->job, place), &(*group)->members, open,
                           passed);
        }
    }
}

/* Any other operands still meet as two numbers, each worked out once. */
static bool holds_at(const struct match_query *query, const struct check *check,
                     const struct clause *clause, size_t place)
{
    if (clause->order != 0) {
        const double left = term_result(check->terms[CLAUSE_LEFT], query->job, place);
        const double right = term_result(check->terms[CLAUSE_RIGHT], query->job, place);

        if (!isunordered(left, right)) {
            return clause->order & (left < right   ? ORDER_LESS
                                    : left > right ? ORDER_GREATER
                                                   : ORDER_EQUAL);
        }
    }
    return term_result(check->terms[CLAUSE_WHOLE], query->job, place) != 0;
}

static void judge_singly(const struct match_query *query, struct check *check,
                         struct bitmap *places)
{
    AUTO_BITMAP open = { 0 };

    prepare(query, check, CLAUSE_WHOLE);
    term_find_open(check->terms[CLAUSE_WHOLE], query->job, places, &open);
    for (size_t word = 0; word < open.word_count; word++) {
        if (open.words[word] != 0) {
            term_look_ahead(check->terms[CLAUSE_WHOLE], word, open.words[word]);
        }
        BITS_FOREACH(bit, open.words[word]) {
            const size_t place = word * BITMAP_WORD_BITS + bit;
            const struct clause *clause = clause_at(query, check, place);

            term_note_verdict(check->terms[CLAUSE_WHOLE], place,
                              clause == NULL || holds_at(query, check, clause, place));
        }
    }
    bitmap_intersect(places, term_verdicts(check->terms[CLAUSE_WHOLE]));
}

static void run_check(const struct match_query *query, struct check *check, struct bitmap *places)
{
    AUTO_BITMAP passed = { 0 };

    if (may_compare(query, check)) {
        prepare(query, check, CLAUSE_LEFT);
        prepare(query, check, CLAUSE_RIGHT);
        compare_in_bulk(query, check, places, &passed);
    }
    if (!bitmap_is_empty(places)) {
        judge_singly(query, check, places);
    }
    bitmap_unite(places, &passed);
    cache_trim(&query->index->cache, query->index->cache_bytes);
}

static void run_checks(const struct match_query *query, struct checks *checks,
                       struct bitmap *places)
{
    for (size_t i = 0; i < checks->count && !bitmap_is_empty(places); i++) {
        run_check(query, &checks->items[i], places);
    }
}

/* False if there are too many places for that. */
static bool narrow_plainly(const struct match_query *query, const struct expr *condition,
                           enum match_side my, struct bitmap *places)
{
    cache_trim(&query->index->cache, query->index->cache_bytes);
    bitmap_intersect(places, &query->index->places);
    if (bitmap_has_more_than(places, FEW_SLOTS)) {
        return false;
    }
    BITMAP_FOREACH(place, places) {
        const struct classad *slot = query->index->slots.items[place]->ad;

        bitmap_put(places, place, reading_of(READ_VERDICT, condition, my, query->job, slot) != 0);
    }
    return true;
}

static void plan_for_job(struct match_query *query)
{
    struct clauses clauses = { 0 };

    if (query->of_job.count > 0) {
        return;
    }
    clauses_add(&clauses, query->index->requirements, query->job);
    ARRAY_FOREACH(clause, &clauses) {
        ARRAY_PUSH(&query->of_job, (struct check){ .my = MATCH_JOB, .clause = *clause });
    }
    ARRAY_RELEASE(&clauses);
}

static void plan_for_slots(struct match_query *query)
{
    slots_split_requirements(query->index);
    for (size_t i = query->of_slots.count; i < query->index->most_clauses; i++) {
        ARRAY_PUSH(&query->of_slots, (struct check){ .my = MATCH_SLOT, .position = i });
    }
}

void match_query_narrow(struct match_query *query, enum match_side sides, struct bitmap *places)
{
    const struct expr *requirements = query->index->requirements;

    if ((sides & MATCH_JOB) && !narrow_plainly(query, requirements, MATCH_JOB, places)) {
        plan_for_job(query);
        run_checks(query, &query->of_job, places);
    }
    if ((sides & MATCH_SLOT) && !narrow_plainly(query, requirements, MATCH_SLOT, places)) {
        plan_for_slots(query);
        run_checks(query, &query->of_slots, places);
    }
}

void match_query_narrow_by(struct match_query *query, const struct expr *condition,
                           enum match_side my, struct bitmap *places)
{
    if (!narrow_plainly(query, condition, my, places)) {
        struct check check = { .my = my, .clause = clause_of(condition) };

        run_check(query, &check, places);
        check_release(&check);
    }
}

static struct ranking *ranking_for(struct match_query *query, const struct expr *rank,
                                   enum match_side my)
{
    ARRAY_FOREACH(ranking, &query->rankings) {
        if (ranking->source.expr == rank && ranking->source.my == my) {
            return ranking;
        }
    }
    ARRAY_PUSH(&query->rankings,
               (struct ranking){ .source = { .my = my, .expr = expr_ref(rank) } });
    return &query->rankings.items[query->rankings.count - 1];
}

static struct term *rank_term(struct match_query *query, const struct expr *rank,
                              enum match_side my)
{
    struct ranking *ranking = ranking_for(query, rank, my);

    if (!term_is_prepared(ranking->term)) {
        term_prepare(&ranking->term, query->index, &ranking->source, READ_RANK, query->job);
    }
    return ranking->term;
}

static bool is_constant(const struct expr *rank)
{
    struct value constant;

    return rank == NULL || expr_is_literal(rank, &constant);
}

double match_query_rank(struct match_query *query, const struct expr *rank, enum match_side my,
                        size_t place)
{
    struct match_index *index = query->index;

    if (is_constant(rank) || index->slots.count <= FEW_SLOTS) {
        return reading_of(READ_RANK, rank, my, query->job, index->slots.items[place]->ad);
    }
    return term_result(rank_term(query, rank, my), query->job, place);
}

size_t match_query_best(struct match_query *query, const struct match_criterion *criteria,
                        size_t count, const struct bitmap *places)
{
    struct ranks ranks = { 0 };

    if (!bitmap_has_more_than(places, 1)) {
        return bitmap_next(places, 0);
    }
    ASSERT(count <= MATCH_MOST_CRITERIA);
    cache_trim(&query->index->cache, query->index->cache_bytes);
    for (size_t i = 0; i < count; i++) {
        if (!is_constant(criteria[i].rank)) {
            struct term *term = rank_term(query, criteria[i].rank, criteria[i].my);

            ranks.terms[ranks.count++] = term;
            ranks.job = term_influences(term, NULL) & INFLUENCE_ERRATIC ? query->job : ranks.job;
        }
    }
    league_prepare(&query->league, query->index, &ranks);
    return league_best(query->league, query->job, places);
}
