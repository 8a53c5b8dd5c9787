/* analysis.h - how a job fares against the slots of a pool, and so why it waits.
 *
 * A partitionable slot is judged at its full size, as if nothing ran on it, so that a job which
 * only has to wait its turn is told from one that can never run. Its dynamic slots are not counted;
 * they only tell whose jobs keep it busy. */
#pragma once

#include "lib/base/array.h"
#include "lib/match/index.h"

struct pool_slot {
    struct classad *now;
    struct classad *whole; /* with all of its resources free */
};

/* A zeroed pool is empty. */
struct slot_pool {
    ARRAY(struct pool_slot) slots;
    /* Of `now` and of `whole`, with the same places, so that jobs share their clauses' verdicts. */
    struct match_index *now;
    struct match_index *whole;
    struct bitmap taken;
    struct bitmap set_aside;
    struct map machines;
    struct map tenants; /* the keys are "USER MACHINE", for each dynamic slot */
};

void slot_pool_add(struct slot_pool *pool, struct classad *slot);
void slot_pool_release(struct slot_pool *pool);

enum verdict {
    REJECTED_BY_JOB,
    REJECTS_JOB,
    BUSY_WITH_OWN_JOBS,
    BUSY_WITH_OTHERS,
    WILLING,
    SET_ASIDE,
    VERDICT_COUNT,
};

struct clause_score {
    struct expr *clause;
    size_t alone;    /* slots that satisfy it */
    size_t together; /* slots that satisfy it and all those before it */
};

/* A condition of the slots' own on which some that the job would take turn it away. */
struct refusal {
    char *condition;
    struct expr
        *clause; /* that is false, in `place` among others; NULL if there is none to blame */
    size_t place;
    size_t slots;
};

struct analysis {
    size_t verdicts[VERDICT_COUNT];
    struct bitmap busy;                 /* the places of the slots that match but are taken */
    ARRAY(struct clause_score) clauses; /* of the job's Requirements */
    ARRAY(struct refusal *) refusals;   /* the commonest first */
};

#define AUTO_ANALYSIS __attribute__((cleanup(analysis_release))) struct analysis

/* Fills a zeroed analysis. */
void analysis_run(struct analysis *analysis, const struct classad *job,
                  const struct slot_pool *pool);
void analysis_release(struct analysis *analysis);
