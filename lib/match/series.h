/* series.h - a number for each place, to be compared with a bound 64 at a time. Private to
 * lib/match. */
#pragma once

#include "lib/classad/clauses.h"
#include "lib/match/bitmap.h"

/* A zeroed series is empty. */
struct series {
    ARRAY(struct series_block *) blocks; /* one for each word of a bitmap */
};

/* NAN stands for a place that has no number. */
void series_put(struct series *series, size_t place, double number);

/* Compares the places that are both `among` those and `open`, all of which have been put. Takes
 * each that has a number out of `open`, and into `passed` if that stands in `order` to the bound.
 * Does nothing if that is NAN. */
void series_compare(struct series *series, enum order order, double bound,
                    const struct bitmap *among, struct bitmap *open, struct bitmap *passed);

size_t series_bytes(const struct series *series);
/* Leaves it empty. */
void series_release(struct series *series);
