/* league.h - the slots in the order of some ranks, for all jobs that rank them alike. Private to
 * lib/match. */
#pragma once

#include "lib/match/term.h"

/* Terms of READ_RANK, in order of weight. */
struct ranks {
    struct term *terms[MATCH_MOST_CRITERIA];
    size_t count;
    struct classad *job; /* NULL unless any is erratic, so that no other job can share them */
};

struct league;

/* Makes `*league`, which starts as NULL, the one for those terms, which are prepared. Call it
 * before each league_best. */
void league_prepare(struct league **league, struct match_index *index, const struct ranks *ranks);
void league_unref(struct league *league);

/* As match_query_best. */
size_t league_best(struct league *league, const struct classad *job, const struct bitmap *places);
