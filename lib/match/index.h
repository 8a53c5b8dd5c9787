/* index.h - which slots a job matches, found clause by clause. Pure, but for what the expressions
 * themselves read.
 *
 * The answers are those of the plain evaluator. Requirements on both sides are split at &&. A
 * clause is evaluated once for each distinct set of the values that it reads, for the slots that
 * are asked about, and its verdicts serve every job that gives it the same values. */
#pragma once

#include "lib/classad/classad.h"
#include "lib/match/bitmap.h"

enum {
    MATCH_INDEX_CACHE_BYTES = 64 << 20,
    MATCH_MOST_CRITERIA = 5,
};

enum match_side {
    MATCH_JOB = 1,
    MATCH_SLOT = 2,
    MATCH_BOTH = MATCH_JOB | MATCH_SLOT,
};

struct match_index;
struct match_query;

/* What it remembers is dropped, the least used first, once it takes more than `cache_bytes`. */
struct match_index *match_index_new(size_t cache_bytes);
/* Its queries have to be gone. */
void match_index_free(struct match_index *index);
DEFINE_AUTO(match_index, match_index_free)

/* A slot has a place: a small number, which is used again once the slot is removed. The index keeps
 * a reference to the ad. Each of these takes a constant time. */
size_t match_index_add(struct match_index *index, struct classad *slot, void *data);
/* Call it after each change to the ad or to its parent, or to give the place another ad. */
void match_index_update(struct match_index *index, size_t place, struct classad *slot);
void match_index_remove(struct match_index *index, size_t place);

void *match_index_data(const struct match_index *index, size_t place);
/* The places that are in use. */
const struct bitmap *match_index_places(const struct match_index *index);

/* Does now most of what the changes so far would leave to the next query. */
void match_index_catch_up(struct match_index *index);
/* Forgets whatever came from the clock or from random(). */
void match_index_expire(struct match_index *index);

/* Keeps a reference to the job's ad, which must not change. Does no work until it is asked. */
struct match_query *match_query_new(struct match_index *index, struct classad *job);
void match_query_free(struct match_query *query);
DEFINE_AUTO(match_query, match_query_free)

/* Takes out of `places` each slot on which the Requirements of those sides do not hold. */
void match_query_narrow(struct match_query *query, enum match_side sides, struct bitmap *places);
/* The same for any condition, in which MY is the job or the slot. */
void match_query_narrow_by(struct match_query *query, const struct expr *condition,
                           enum match_side my, struct bitmap *places);

/* The value of `rank` for the job and that slot, or 0 if it is NULL or gives no number. */
double match_query_rank(struct match_query *query, const struct expr *rank, enum match_side my,
                        size_t place);

struct match_criterion {
    const struct expr *rank; /* may be NULL */
    enum match_side my;
};

/* The one of `places`, all in use, that the criteria in turn rank highest; among equals, the first
 * by Name. BITMAP_END if there is none. */
size_t match_query_best(struct match_query *query, const struct match_criterion *criteria,
                        size_t count, const struct bitmap *places);
