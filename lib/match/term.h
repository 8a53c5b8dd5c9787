/* term.h - an expression with all that it takes from a job, and so a function of the slot alone.
 * Private to lib/match.
 *
 * Jobs that give it the same values share a term, and slots in one group share a result. */
#pragma once

#include "lib/match/series.h"
#include "lib/match/view.h"

/* How a value becomes a result. */
enum reading {
    READ_VERDICT, /* 1 if it holds, else 0 */
    READ_NUMBER,  /* NAN unless it is a number that a double holds exactly */
    READ_RANK,    /* 0 unless it is a number */
};

/* Slots of one group may differ in a result that has these. */
#define INFLUENCE_ERRATIC (INFLUENCE_CHANCE | INFLUENCE_ANYTHING)

struct term;

double reading_of(enum reading reading, const struct expr *expr, enum match_side my,
                  const struct classad *job, const struct classad *slot);

/* Makes `*term`, which starts as NULL, the term for that job and the slots as they are now. Call it
 * after each change to the index or trimming of its cache, before any of the functions below. */
void term_prepare(struct term **term, struct match_index *index, const struct source *source,
                  enum reading reading, const struct classad *job);
/* True if that call would change nothing. */
bool term_is_prepared(const struct term *term);
struct term *term_ref(struct term *term);
void term_unref(struct term *term);

void term_look_ahead(const struct term *term, size_t word, uint64_t bits);
double term_result(struct term *term, const struct classad *job, size_t place);

/* False if it is the same for all jobs. */
bool term_reads_job(const struct term *term);
/* The groups of slots that it cannot tell apart. */
const struct partition *term_groups(const struct term *term);
/* What else its result for that group, or with NULL for any, depends on. */
enum influence term_influences(const struct term *term, const struct group *group);

/* A term of READ_NUMBER keeps its results in a series too. This fills that in for `places`. */
struct series *term_series(struct term *term, const struct classad *job,
                           const struct bitmap *places);

/* A term of READ_VERDICT keeps its verdicts in bitmaps too. */

/* Makes `open` those of `places` for which it has no verdict, even after judging whole groups
 * where that is quicker. */
void term_find_open(struct term *term, const struct classad *job, const struct bitmap *places,
                    struct bitmap *open);
void term_note_verdict(struct term *term, size_t place, bool holds);
/* Where it holds, of the places that are not open. */
const struct bitmap *term_verdicts(struct term *term);
