/* load_chart.c - how many jobs ran and how many waited, each to a scale of its own. */
#include <math.h>
#include <sys/param.h>

#include "lib/plot/charts.h"
#include "lib/plot/label.h"
#include "lib/plot/markup.h"

enum {
    TOP = 12,
    RUNNING_HEIGHT = 96,
    WAITING_HEIGHT = 48,
    GAP = 18,
};

static void draw_panel(const struct canvas *canvas, const struct load *load, struct phases phases,
                       double top, double height)
{
    const size_t rules = height < RUNNING_HEIGHT ? 1 : 2;
    const size_t peak = (size_t)ceil(load_peak(load, phases) - 1e-6);
    const size_t step = MAX(roundup(howmany(peak, rules), round_count(peak / 16)), 1);
    const size_t ceiling = MAX(roundup(peak, step), 1);

    canvas_heading(canvas, top + height / 2, phases.first == PHASE_RUNNING ? "running" : "waiting",
                   NULL);
    for (size_t jobs = 0; jobs <= ceiling; jobs += step) {
        const double y = top + height - round(height * (double)jobs / (double)ceiling);

        markup(canvas->out, "<path class='%s' d='M%g %gH%g'/>", jobs > 0 ? "rule" : "border",
               canvas->left, y, canvas->right);
        if (jobs > 0) {
            markup(canvas->out, "<text class='level' x='%g' y='%g'>%s</text>\n", canvas->left - 6,
                   y + 4, label_of_count(jobs).text);
        }
    }
    canvas_stack(canvas, load, phases, (double)ceiling, top, top + height);
}

double chart_load(const struct canvas *canvas)
{
    const struct chronicle *chronicle = canvas->chronicle;

    if (chronicle->jobs.count < 2) {
        return 0;
    }

    AUTO_LOAD load = load_of(chronicle, &chronicle->stints, (size_t)(canvas->right - canvas->left));
    const bool has_waits = load_peak(&load, PHASES_OF_WAITING) > 0;
    const double bottom = TOP + RUNNING_HEIGHT + (has_waits ? GAP + WAITING_HEIGHT : 0);

    canvas_time_axis(canvas, TOP, bottom);
    draw_panel(canvas, &load, PHASES_ON_HOSTS, TOP, RUNNING_HEIGHT);
    if (has_waits) {
        draw_panel(canvas, &load, PHASES_OF_WAITING, bottom - WAITING_HEIGHT, WAITING_HEIGHT);
    }
    return bottom + 24;
}
