/* timeline.c - the jobs' phases, in a band for each host, in as much detail as stays readable.
 *
 *     few jobs     a row for each, with its name and its wait
 *     more         a bar for each, in as few lanes as its host needed
 *     too many     how many were in each phase, stacked */
#include <math.h>
#include <sys/param.h>

#include "lib/plot/charts.h"
#include "lib/plot/label.h"
#include "lib/plot/markup.h"

enum {
    TOP = 20,
    ROW_HEIGHT = 16,
    LEAST_BAND_HEIGHT = 28,
    BAND_PADDING = 5,
    WANTED_HEIGHT = 520,
    MOST_BARS = 1500,
    MOST_LANES = 256,
    STACK_COLUMN_WIDTH = 2,
    FAILURE_WIDTH = 4, /* at least */
};

struct layout {
    size_t lane_count; /* of all bands; 0 for stacks */
    size_t lanes_of_band[MOST_NAMED_STINTS + 1];
    unsigned char lane_of_stint[MOST_BARS]; /* within its band, in the order of drawing */
    double lane_height;
    double stack_height;
};

/* Returns how many lanes the band takes, or more than MOST_LANES. */
static size_t pack(const struct band *band, bool shares_lanes, unsigned char *lane_of_stint)
{
    int64_t free_from_ms[MOST_LANES];
    size_t count = 0;

    ARRAY_FOREACH(stint, &band->stints) {
        size_t lane = shares_lanes ? 0 : count;

        while (lane < count && free_from_ms[lane] > (*stint)->arrival_ms) {
            lane++;
        }
        if (lane == MOST_LANES) {
            return MOST_LANES + 1;
        }
        count = MAX(count, lane + 1);
        free_from_ms[lane] = (*stint)->end_ms;
        *lane_of_stint++ = (unsigned char)lane;
    }
    return count;
}

static void lay_out(const struct canvas *canvas, const struct bands *bands, struct layout *layout)
{
    const struct chronicle *chronicle = canvas->chronicle;
    const size_t bars = chronicle->stints.count - chronicle->unplaced.count;
    unsigned char *lanes = layout->lane_of_stint;

    for (size_t i = 0; i < bands->count && bars <= MOST_BARS; i++) {
        layout->lanes_of_band[i] = pack(&bands->items[i], !canvas->names_jobs, lanes);
        layout->lane_count += layout->lanes_of_band[i];
        lanes += bands->items[i].stints.count;
    }
    if (layout->lane_count > MOST_LANES) {
        layout->lane_count = 0;
    }
    layout->lane_height =
        canvas->names_jobs
            ? ROW_HEIGHT
            : fmax(fmin(floor(WANTED_HEIGHT / fmax((double)layout->lane_count, 1)), 12), 3);
    layout->stack_height = fmax(fmin(floor(WANTED_HEIGHT / (double)bands->count), 90), 20);
}

static double band_height(const struct layout *layout, size_t band)
{
    const double inside = layout->lane_count > 0
                              ? layout->lane_height * (double)layout->lanes_of_band[band]
                              : layout->stack_height;

    return fmax(inside, LEAST_BAND_HEIGHT) + 2 * BAND_PADDING;
}

static void add_tooltip(struct buffer *out, const struct stint *stint)
{
    const struct plot_job *job = stint->job;
    int64_t spent_ms[PHASE_COUNT] = { 0 };

    markup(out, "<title>%s %s", label_of_job(job->id).text, job->name ?: "");
    ARRAY_FOREACH(span, &stint->spans) {
        spent_ms[span->phase] += span->end_ms - span->start_ms;
    }
    ARRAY_FOREACH(span, &stint->spans) {
        if (spent_ms[span->phase] > 0) {
            markup(out, "\n%s: %s", phase_names[span->phase].label,
                   label_of_duration(spent_ms[span->phase]).text);
            spent_ms[span->phase] = 0;
        }
    }
    markup(out, "</title>");
}

/* Most failures come at once. The mark reaches back, since the lane's next bar is drawn later. */
static void mark_brief_failure(const struct canvas *canvas, const struct stint *stint, double y,
                               double height)
{
    const struct span *failure = stint_failure(stint);
    const double from = failure ? canvas_x(canvas, failure->end_ms) - FAILURE_WIDTH : 0;

    if (failure != NULL && from < canvas_x(canvas, failure->start_ms)) {
        markup(canvas->out, "<rect class='%s' x='%g' y='%g' width='%d' height='%g'/>",
               phase_names[PHASE_FAILING].key, from, y, FAILURE_WIDTH, height);
    }
}

/* A wait is a thin line, and a stay on a host is never too short to see. Spans within one pixel are
 * passed over, so that a job with a million of them takes no more room than another. */
static void draw_stint(const struct canvas *canvas, const struct stint *stint, double y,
                       double height)
{
    const double gap = canvas->names_jobs ? 0 : 1.5;
    const double end = canvas_x(canvas, stint->end_ms);
    double drawn = -1; /* up to where */

    markup(canvas->out, "<g class='job'>");
    add_tooltip(canvas->out, stint);
    ARRAY_FOREACH(span, &stint->spans) {
        const bool is_wait = span->phase >= PHASE_FIRST_WAIT;
        const bool is_last = span == stint->spans.items + stint->spans.count - 1;
        const double from = drawn >= 0 ? drawn : canvas_x(canvas, span->start_ms);
        const double to = fmin(canvas_x(canvas, span->end_ms), end - gap);
        const bool is_all = is_last && end - canvas_x(canvas, stint->arrival_ms) < gap + 1;

        if (is_wait && !canvas->names_jobs) {
            continue;
        }
        drawn = from;
        if (to - from >= 0.5 || is_all) {
            markup(canvas->out, "<rect class='%s' x='%g' y='%g' width='%g' height='%g'/>",
                   phase_names[span->phase].key, from, is_wait ? y + height / 2 - 1.5 : y,
                   is_all ? fmax(to - from, 1) : to - from, is_wait ? 3 : height);
            drawn = to;
        }
    }
    mark_brief_failure(canvas, stint, y, height);
    if (canvas->names_jobs) {
        AUTO_FREE char *name =
            label_cut(stint->job->name ?: label_of_job(stint->job->id).text, LONGEST_NAME);

        markup(canvas->out, "<text class='remark' x='%g' y='%g'>%s</text>", end + 6,
               y + height / 2 + 4, name);
    }
    markup(canvas->out, "</g>\n");
}

static void draw_heading(const struct canvas *canvas, const struct band *band, double middle)
{
    AUTO_FREE char *name = band_name(band);
    AUTO_FREE char *remark =
        band->runs.count > 1
            ? xasprintf("median %s", label_of_duration(durations_at(&band->runs, 0.5)).text)
            : NULL;

    markup(canvas->out, "<g class='host'><title>%s\n%s</title>",
           band->host_count == 1 ? band->first->name : name,
           label_of_things(band->stints.count, band->first ? "run" : "job").text);
    canvas_heading(canvas, middle, name, remark);
    markup(canvas->out, "</g>\n");
}

/* All bands have one scale, so that they can be compared. */
static void draw_stacks(const struct canvas *canvas, const struct bands *bands,
                        const struct layout *layout)
{
    const size_t columns = (size_t)(canvas->right - canvas->left) / STACK_COLUMN_WIDTH;
    const double height = band_height(layout, 0);
    struct load loads[MOST_BANDS];
    double peak = 0;

    for (size_t i = 0; i < bands->count; i++) {
        loads[i] = load_of(canvas->chronicle, &bands->items[i].stints, columns);
        peak = fmax(peak, load_peak(&loads[i], PHASES_ON_HOSTS));
    }
    for (size_t i = 0; i < bands->count; i++) {
        const double top = TOP + height * (double)i;

        canvas_stack(canvas, &loads[i], PHASES_ON_HOSTS, peak, top + BAND_PADDING, top + height);
        load_release(&loads[i]);
    }
    markup(canvas->out, "<text class='remark' x='0' y='%g'>a full band is %s</text>",
           TOP + height * (double)bands->count + 34,
           label_of_things((size_t)ceil(peak - 1e-6), "job").text);
}

double chart_timeline(const struct canvas *canvas)
{
    AUTO_BANDS bands = bands_of(
        canvas->chronicle, canvas->names_jobs ? MOST_NAMED_STINTS : MOST_BANDS, canvas->names_jobs);
    struct layout layout = { 0 };
    const unsigned char *lane = layout.lane_of_stint;
    double bottom = TOP;

    if (bands.count == 0) {
        return 0;
    }
    lay_out(canvas, &bands, &layout);
    for (size_t i = 0; i < bands.count; i++) {
        bottom += band_height(&layout, i);
    }
    canvas_time_axis(canvas, TOP, bottom);
    bottom = TOP;
    for (size_t i = 0; i < bands.count; i++) {
        const struct band *band = &bands.items[i];
        const double height = band_height(&layout, i);
        const double first_y =
            bottom + floor((height - layout.lane_height * (double)layout.lanes_of_band[i]) / 2);
        const double space = ceil(layout.lane_height / 6);

        draw_heading(canvas, band, bottom + height / 2);
        for (size_t j = 0; layout.lane_count > 0 && j < band->stints.count; j++) {
            draw_stint(canvas, band->stints.items[j], first_y + layout.lane_height * *lane++ + 1,
                       layout.lane_height - space);
        }
        bottom += height;
        markup(canvas->out, "<path class='border' d='M0 %gH%d'/>\n", bottom, CHART_WIDTH);
    }
    if (layout.lane_count > 0) {
        return bottom + 24;
    }
    draw_stacks(canvas, &bands, &layout);
    return bottom + 38;
}
