#include "lib/plot/figures.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

enum {
    /* The longest run dwarfs the others if it is so many times the median. */
    DWARFING = 20
};

int64_t axis_length_ms(const struct chronicle *chronicle)
{
    return MAX(chronicle->end_ms - chronicle->start_ms, chronicle->tick_ms);
}

size_t round_count(size_t least)
{
    for (size_t power = 1;; power *= 10) {
        if (least <= 5 * power) {
            return least <= power ? power : least <= 2 * power ? 2 * power : 5 * power;
        }
    }
}

int64_t round_duration_ms(int64_t least)
{
    static const int64_t steps[] = { 10 * SECOND, 15 * SECOND, 30 * SECOND, MINUTE,      2 * MINUTE,
                                     5 * MINUTE,  10 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR,
                                     2 * HOUR,    3 * HOUR,    6 * HOUR,    12 * HOUR };

    if (least <= 5 * SECOND) {
        return (int64_t)round_count((size_t)MAX(least, 1));
    }
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (least <= steps[i]) {
            return steps[i];
        }
    }
    return DAY * (int64_t)round_count((size_t)howmany(least, DAY));
}

/* Adds `jobs` from that place on, as the steps between columns that load_of then sums. */
static void add_step(struct load_column *steps, double place, enum phase phase, double jobs)
{
    const size_t column = (size_t)place;
    const double missed = place - (double)column;

    steps[column].jobs[phase] += jobs * (1 - missed);
    steps[column + 1].jobs[phase] += jobs * missed;
}

struct load load_of(const struct chronicle *chronicle, const struct stints *stints, size_t count)
{
    const double scale = (double)count / (double)axis_length_ms(chronicle);
    struct load_column *columns = xcalloc(count + 2, sizeof *columns);

    ARRAY_FOREACH(stint, stints) {
        ARRAY_FOREACH(span, &(*stint)->spans) {
            add_step(columns, (double)(span->start_ms - chronicle->start_ms) * scale, span->phase,
                     1);
            add_step(columns, (double)(span->end_ms - chronicle->start_ms) * scale, span->phase,
                     -1);
        }
    }
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        double jobs = 0;

        for (size_t i = 0; i < count; i++) {
            jobs += columns[i].jobs[phase];
            columns[i].jobs[phase] = jobs > 1e-6 ? jobs : 0; /* less is an error of rounding */
        }
    }
    return (struct load){ count, columns };
}

void load_release(struct load *load)
{
    free(TAKE(load->columns));
}

double load_at(const struct load *load, size_t column, struct phases phases)
{
    double jobs = 0;

    for (enum phase phase = phases.first; phase < phases.end; phase++) {
        jobs += load->columns[column].jobs[phase];
    }
    return jobs;
}

double load_peak(const struct load *load, struct phases phases)
{
    double peak = 0;

    for (size_t i = 0; i < load->count; i++) {
        peak = fmax(peak, load_at(load, i, phases));
    }
    return peak;
}

enum phase load_leader(const struct load *load, size_t column, struct phases phases)
{
    const double *jobs = load->columns[column].jobs;
    enum phase leader = phases.first;

    for (enum phase phase = phases.first; phase < phases.end; phase++) {
        leader = jobs[phase] > jobs[leader] ? phase : leader;
    }
    return leader;
}

static void add_stints(struct band *band, const struct stints *stints)
{
    ARRAY_FOREACH(stint, stints) {
        ARRAY_PUSH(&band->stints, *stint);
    }
}

struct bands bands_of(const struct chronicle *chronicle, size_t most, bool wants_unplaced)
{
    const size_t hosts = chronicle->hosts.count;
    const size_t each = howmany(hosts, most);
    struct bands bands = { 0 };

    for (size_t first = 0; first < hosts; first += each) {
        struct band band = { .first = chronicle->hosts.items[first] };

        for (size_t i = first; i < MIN(first + each, hosts); i++) {
            band.last = chronicle->hosts.items[i];
            band.host_count++;
            add_stints(&band, &band.last->stints);
            ARRAY_FOREACH(run, &band.last->runs) {
                ARRAY_PUSH(&band.runs, *run);
            }
        }
        durations_sort(&band.runs);
        ARRAY_PUSH(&bands, band);
    }
    if (wants_unplaced && chronicle->unplaced.count > 0) {
        struct band band = { 0 };

        add_stints(&band, &chronicle->unplaced);
        ARRAY_PUSH(&bands, band);
    }
    return bands;
}

void bands_release(struct bands *bands)
{
    ARRAY_FOREACH(band, bands) {
        ARRAY_RELEASE(&band->stints);
        ARRAY_RELEASE(&band->runs);
    }
    ARRAY_RELEASE(bands);
}

char *band_name(const struct band *band)
{
    if (band->host_count > 1) {
        return xasprintf("%s to %s", band->first->label, band->last->label);
    }
    return xstrdup(band->first ? band->first->label : "no host");
}

static size_t bin_of(const struct spread *spread, int64_t run_ms)
{
    size_t bin = 0;

    while (bin + 1 < spread->count && run_ms >= spread->edges_ms[bin + 1]) {
        bin++;
    }
    return bin;
}

/* The greatest round duration that is not above `most`, or 0. */
static int64_t round_down_ms(int64_t most, int64_t tick_ms)
{
    int64_t found = 0;

    for (int64_t next = tick_ms; next <= most; next = round_duration_ms(next + 1)) {
        found = next;
    }
    return found;
}

struct spread spread_of(const struct chronicle *chronicle, size_t most)
{
    const size_t wanted = MIN(most, most / 4 + (size_t)(4 * sqrt((double)chronicle->runs.count)));
    const int64_t tick_ms = chronicle->tick_ms;
    const int64_t longest_ms = durations_at(&chronicle->runs, 1);
    const int64_t median_ms = MAX(durations_at(&chronicle->runs, 0.5), tick_ms);
    const int64_t step_ms = round_duration_ms(MAX(longest_ms / (int64_t)wanted + 1, tick_ms));
    struct spread spread = { .is_even = longest_ms < DWARFING * median_ms };
    int64_t edge_ms =
        spread.is_even ? 0 : round_down_ms(durations_at(&chronicle->runs, 0), tick_ms);

    spread.edges_ms[0] = edge_ms;
    while (edge_ms <= longest_ms && spread.count < SPREAD_MOST_BINS) {
        edge_ms = spread.is_even ? edge_ms + step_ms : round_duration_ms(edge_ms + tick_ms);
        spread.edges_ms[++spread.count] = edge_ms;
    }
    ARRAY_FOREACH(job, &chronicle->jobs) {
        if ((*job)->run_ms >= 0) {
            const size_t bin = bin_of(&spread, (*job)->run_ms);

            spread.jobs[bin]++;
            spread.failed[bin] += (*job)->fate == FATE_FAILED;
            spread.tallest = MAX(spread.tallest, spread.jobs[bin]);
        }
    }
    return spread;
}

double spread_place(const struct spread *spread, int64_t run_ms)
{
    const size_t bin = bin_of(spread, run_ms);
    const int64_t *edge = &spread->edges_ms[bin];

    return (double)bin + (double)(run_ms - edge[0]) / (double)(edge[1] - edge[0]);
}

size_t slowest_hosts(const struct chronicle *chronicle, const struct plot_host **hosts, size_t most)
{
    size_t count = 0;

    ARRAY_FOREACH(host, &chronicle->hosts) {
        const int64_t median_ms = durations_at(&(*host)->runs, 0.5);

        if (median_ms < 0) {
            continue;
        }

        size_t place = MIN(count, most);

        for (; place > 0 && durations_at(&hosts[place - 1]->runs, 0.5) < median_ms; place--) {
            if (place < most) {
                hosts[place] = hosts[place - 1];
            }
        }
        if (place < most) {
            hosts[place] = *host;
        }
        count++;
    }
    return count;
}
