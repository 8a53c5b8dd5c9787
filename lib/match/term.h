/* term.h - an expression with all that it takes from a job, and so a function of the slot alone.
 * Private to lib/match.
 *
 * Jobs that give it the same values share a term, and slots in one group share a result. */
#pragma once

#include "lib/match/view.h"

/* How a value becomes a result. */
enum reading {
    READ_VERDICT, /* 1 if it holds, else 0 */
    READ_NUMBER,  /* NAN unless it is a number that a double holds exactly */
    READ_RANK,    /* 0 unless it is a number */
};

struct term;

double reading_of(enum reading reading, const struct expr *expr, enum match_side my,
                  const struct classad *job, const struct classad *slot);

/* Makes `*term`, which starts as NULL, the term for that job and the slots as they are now. Call it
 * after each change to the index or trimming of its cache, before any of the functions below. */
void term_prepare(struct term **term, struct match_index *index, const struct source *source,
                  enum reading reading, const struct classad *job);
/* True if that call would change nothing. */
bool term_is_prepared(const struct term *term);
void term_unref(struct term *term);

double term_result(struct term *term, const struct classad *job, size_t place);

/* A term of READ_VERDICT keeps its verdicts in bitmaps too. */

/* Makes `open` those of `places` for which it has no verdict yet. */
void term_find_open(const struct term *term, const struct bitmap *places, struct bitmap *open);
void term_note_verdict(struct term *term, size_t place, bool holds);
/* Where it holds, of the places that are not open. */
const struct bitmap *term_verdicts(struct term *term);
