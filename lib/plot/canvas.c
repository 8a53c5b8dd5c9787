/* canvas.c - margins, axes and shapes that more than one chart has. */
#include <math.h>
#include <sys/param.h>

#include "lib/plot/charts.h"
#include "lib/plot/label.h"
#include "lib/plot/markup.h"

enum {
    LEAST_MARGIN = 124,
    TICK_SPACING = 90,
    TALL_CHART = 480,
};

struct canvas canvas_for(const struct chronicle *chronicle, struct buffer *out)
{
    struct canvas canvas = { chronicle, out, chronicle->stints.count <= MOST_NAMED_STINTS,
                             LEAST_MARGIN, CHART_WIDTH - 32 };
    AUTO_BANDS bands = bands_of(chronicle, MOST_BANDS, false);

    ARRAY_FOREACH(band, &bands) {
        AUTO_FREE char *name = band_name(band);

        canvas.left =
            fmax(canvas.left, 20 + (LETTER_WIDTH + 1) * (double)label_columns(name, LONGEST_NAME));
    }
    for (size_t i = 0; canvas.names_jobs && i < chronicle->stints.count; i++) {
        const struct plot_job *job = chronicle->stints.items[i]->job;
        const size_t columns = label_columns(job->name ?: label_of_job(job->id).text, LONGEST_NAME);

        canvas.right = fmin(canvas.right, CHART_WIDTH - 12 - LETTER_WIDTH * (double)columns);
    }
    return canvas;
}

double canvas_x(const struct canvas *canvas, int64_t time_ms)
{
    const double part =
        (double)(time_ms - canvas->chronicle->start_ms) / (double)axis_length_ms(canvas->chronicle);

    return canvas->left + part * (canvas->right - canvas->left);
}

void canvas_time_axis(const struct canvas *canvas, double top, double bottom)
{
    const struct chronicle *chronicle = canvas->chronicle;
    const int64_t length_ms = axis_length_ms(chronicle);
    const int64_t ticks = (int64_t)(canvas->right - canvas->left) / TICK_SPACING;
    const int64_t step_ms = round_duration_ms(MAX(length_ms / ticks, chronicle->tick_ms));

    for (int64_t at_ms = 0; at_ms <= length_ms; at_ms += step_ms) {
        const double x = canvas_x(canvas, chronicle->start_ms + at_ms);
        const struct label time = label_of_duration(at_ms);

        markup(canvas->out, "<path class='rule' d='M%g %gV%g'/>", x, top, bottom + 4);
        markup(canvas->out, "<text class='tick' x='%g' y='%g'>%s</text>\n", x, bottom + 18,
               time.text);
        if (bottom - top > TALL_CHART) {
            markup(canvas->out, "<text class='tick' x='%g' y='%g'>%s</text>\n", x, top - 6,
                   time.text);
        }
    }
}

void canvas_heading(const struct canvas *canvas, double middle, const char *name,
                    const char *remark)
{
    const size_t room = (size_t)(canvas->left - 20) / (LETTER_WIDTH + 1);
    AUTO_FREE char *cut = label_cut(name, room);

    markup(canvas->out, "<text class='name' x='0' y='%g'>%s</text>", middle + (remark ? -2 : 4),
           cut);
    if (remark != NULL) {
        markup(canvas->out, "<text class='remark' x='0' y='%g'>%s</text>", middle + 11, remark);
    }
}

/* The outline of all that is stacked up to the last of the phases, in whole units that its
 * transform scales: a column across, and half a pixel up. */
static void add_outline(const struct canvas *canvas, const struct load *load, struct phases phases,
                        double units_a_job)
{
    int height = 0;
    size_t flat_since = 0;

    for (size_t i = 0; i <= load->count; i++) {
        const double jobs = i < load->count ? load_at(load, i, phases) : 0;
        const int next = jobs > 0 ? MAX((int)lround(jobs * units_a_job), 1) : 0;

        if (next != height) {
            markup(canvas->out, "h%zuv%d", i - flat_since, next - height);
            height = next;
            flat_since = i;
        }
    }
}

void canvas_stack(const struct canvas *canvas, const struct load *load, struct phases phases,
                  double ceiling, double top, double bottom)
{
    markup(canvas->out, "<g class='stack' transform='translate(%g %g) scale(%g -.5)'>",
           canvas->left, bottom, (canvas->right - canvas->left) / (double)load->count);
    for (; phases.end > phases.first; phases.end--) {
        const enum phase phase = phases.end - 1;

        if (load_peak(load, (struct phases){ phase, phases.end }) > 0) {
            markup(canvas->out, "<path class='%s' d='M0 0", phase_names[phase].key);
            add_outline(canvas, load, phases, 2 * (bottom - top) / ceiling);
            markup(canvas->out, "z'><title>%s</title></path>", phase_names[phase].label);
        }
    }
    markup(canvas->out, "</g>\n");
}
