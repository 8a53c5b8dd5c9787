/* figures.h - a closed chronicle boiled down to what fits a picture, whatever draws that.
 *
 * Each takes time in proportion to the spans that it reads plus the size of its result. */
#pragma once

#include "lib/plot/chronicle.h"

/* How long the axis of time is. It is never 0. */
int64_t axis_length_ms(const struct chronicle *chronicle);
/* The least round duration, or number, that is not below `least`. */
int64_t round_duration_ms(int64_t least);
size_t round_count(size_t least);

/* How many jobs were in each phase, as a mean over each of some equal parts of the time. */
struct load {
    size_t count;
    struct load_column {
        double jobs[PHASE_COUNT];
    } * columns;
};

#define AUTO_LOAD __attribute__((cleanup(load_release))) struct load

struct load load_of(const struct chronicle *chronicle, const struct stints *stints, size_t count);
void load_release(struct load *load);

struct phases {
    enum phase first;
    enum phase end; /* the one after the last */
};

#define PHASES_ON_HOSTS ((struct phases){ PHASE_RUNNING, PHASE_FIRST_WAIT })
#define PHASES_OF_WAITING ((struct phases){ PHASE_FIRST_WAIT, PHASE_COUNT })

double load_at(const struct load *load, size_t column, struct phases phases);
double load_peak(const struct load *load, struct phases phases);
/* The phase that had most jobs there. */
enum phase load_leader(const struct load *load, size_t column, struct phases phases);

/* A host, or where there are too many, some whose names follow each other. */
struct band {
    const struct plot_host *first; /* NULL for the jobs that wait for one */
    const struct plot_host *last;
    size_t host_count;
    struct stints stints;
    struct durations runs;
};

struct bands {
    ARRAY_FIELDS(struct band);
};

#define AUTO_BANDS __attribute__((cleanup(bands_release))) struct bands

struct bands bands_of(const struct chronicle *chronicle, size_t most, bool wants_unplaced);
void bands_release(struct bands *bands);
/* The caller frees it. */
NEVER_NULL char *band_name(const struct band *band);

enum {
    SPREAD_MOST_BINS = 64
};

/* A histogram of run times. Its bins are equally long, unless a few runs dwarf the others: then
 * each is about twice the last. */
struct spread {
    size_t count;
    bool is_even;
    size_t tallest;
    int64_t edges_ms[SPREAD_MOST_BINS + 1];
    size_t jobs[SPREAD_MOST_BINS];
    size_t failed[SPREAD_MOST_BINS]; /* of those */
};

/* The chronicle has to have runs. Even bins are at most `most`, and fewer for few runs. */
struct spread spread_of(const struct chronicle *chronicle, size_t most);
/* Where that run time is, from 0 to the count of bins. */
double spread_place(const struct spread *spread, int64_t run_ms);

/* Fills `hosts` with up to `most` of those that have runs, the longest median first. Returns how
 * many have any. */
size_t slowest_hosts(const struct chronicle *chronicle, const struct plot_host **hosts,
                     size_t most);
