/* spread_chart.c - a histogram of run times and, on the same axis, each host's range. */
#include <math.h>
#include <sys/param.h>

#include "lib/plot/charts.h"
#include "lib/plot/label.h"
#include "lib/plot/markup.h"

enum {
    TOP = 24,
    BOTTOM = TOP + 96,
    LEAST_HEIGHT = 2,
    MOST_BINS = 60,
    TICK_SPACING = 80,
    MOST_HOSTS = 8,
    HOST_HEIGHT = 22,
};

static double x_of(const struct canvas *canvas, const struct spread *spread, double place)
{
    return canvas->left + (canvas->right - canvas->left) * place / (double)spread->count;
}

static double x_at(const struct canvas *canvas, const struct spread *spread,
                   const struct durations *runs, double part)
{
    return x_of(canvas, spread, spread_place(spread, durations_at(runs, part)));
}

static void draw_axis(const struct canvas *canvas, const struct spread *spread, double bottom)
{
    const size_t bins = (size_t)ceil(TICK_SPACING / (x_of(canvas, spread, 1) - canvas->left));
    const int64_t step_ms = round_duration_ms((int64_t)bins * spread->edges_ms[1]);
    const int64_t end_ms = spread->edges_ms[spread->count];

    for (size_t i = 0; spread->is_even ? (int64_t)i * step_ms <= end_ms : i * bins <= spread->count;
         i++) {
        const int64_t at_ms = spread->is_even ? (int64_t)i * step_ms : spread->edges_ms[i * bins];
        const double x = x_of(canvas, spread, spread_place(spread, at_ms));

        markup(canvas->out, "<path class='rule' d='M%g %dV%dM%g %dV%g'/>", x, TOP, BOTTOM + 4, x,
               BOTTOM + 24, bottom);
        markup(canvas->out, "<text class='tick' x='%g' y='%d'>%s</text>\n", x, BOTTOM + 18,
               label_of_duration(at_ms).text);
    }
    markup(canvas->out, "<path class='border' d='M%g %dH%g'/>", canvas->left, BOTTOM,
           canvas->right);
    markup(canvas->out, "<text class='level' x='%g' y='%d'>%s</text>\n", canvas->left - 6, TOP + 4,
           label_of_count(spread->tallest).text);
}

/* One job in a hundred thousand still shows. */
static double height_of(const struct spread *spread, size_t jobs)
{
    return jobs > 0 ? fmax((BOTTOM - TOP) * (double)jobs / (double)spread->tallest, LEAST_HEIGHT)
                    : 0;
}

static void draw_bar(const struct canvas *canvas, const struct spread *spread, size_t bin,
                     enum phase phase, double height)
{
    const double x = x_of(canvas, spread, (double)bin);

    markup(canvas->out, "<rect class='%s' x='%g' y='%g' width='%g' height='%g'/>",
           phase_names[phase].key, x + 1, BOTTOM - height,
           x_of(canvas, spread, (double)bin + 1) - x - 2, height);
}

static void draw_bin(const struct canvas *canvas, const struct spread *spread, size_t bin)
{
    const double failed = height_of(spread, spread->failed[bin]);

    markup(canvas->out, "<g class='bin'><title>%s to %s\n%s, %s failed</title>",
           label_of_duration(spread->edges_ms[bin]).text,
           label_of_duration(spread->edges_ms[bin + 1]).text,
           label_of_things(spread->jobs[bin], "job").text,
           label_of_count(spread->failed[bin]).text);
    if (spread->jobs[bin] > spread->failed[bin]) {
        draw_bar(canvas, spread, bin, PHASE_RUNNING,
                 fmax(height_of(spread, spread->jobs[bin]), failed + LEAST_HEIGHT));
    }
    if (spread->failed[bin] > 0) {
        draw_bar(canvas, spread, bin, PHASE_FAILING, failed);
    }
    markup(canvas->out, "</g>\n");
}

static void draw_median(const struct canvas *canvas, const struct spread *spread)
{
    const struct durations *runs = &canvas->chronicle->runs;
    const double x = x_at(canvas, spread, runs, 0.5);

    markup(canvas->out, "<path class='median' d='M%g %dV%d'/>", x, TOP - 6, BOTTOM);
    markup(canvas->out, "<text class='tick strong' x='%g' y='%d'>median %s</text>\n",
           fmin(x, CHART_WIDTH - 70), TOP - 11, label_of_duration(durations_at(runs, 0.5)).text);
}

/* A line from the shortest run to the longest, a box for the middle half, a dot at the median. */
static void draw_host(const struct canvas *canvas, const struct spread *spread,
                      const struct plot_host *host, double y)
{
    const struct durations *runs = &host->runs;
    const double box = x_at(canvas, spread, runs, 0.25);

    markup(canvas->out, "<g class='range'><title>%s\n%s, from %s to %s\nmedian %s</title>",
           host->name, label_of_things(runs->count, "job").text,
           label_of_duration(durations_at(runs, 0)).text,
           label_of_duration(durations_at(runs, 1)).text,
           label_of_duration(durations_at(runs, 0.5)).text);
    canvas_heading(canvas, y, host->label, NULL);
    markup(canvas->out, "<path d='M%g %gH%g'/>", x_at(canvas, spread, runs, 0), y,
           x_at(canvas, spread, runs, 1));
    markup(canvas->out, "<rect x='%g' y='%g' width='%g' height='10' rx='2'/>", box, y - 5,
           x_at(canvas, spread, runs, 0.75) - box);
    markup(canvas->out, "<circle class='running' cx='%g' cy='%g' r='4'/></g>\n",
           x_at(canvas, spread, runs, 0.5), y);
}

double chart_spread(const struct canvas *canvas)
{
    if (canvas->chronicle->runs.count < 2) {
        return 0;
    }

    const struct spread spread = spread_of(canvas->chronicle, MOST_BINS);
    const struct plot_host *hosts[MOST_HOSTS];
    const size_t host_count = slowest_hosts(canvas->chronicle, hosts, MOST_HOSTS);
    const size_t shown = host_count > 1 ? MIN(host_count, MOST_HOSTS) : 0;
    const double bottom = BOTTOM + 24 + HOST_HEIGHT * (double)shown;

    draw_axis(canvas, &spread, bottom);
    canvas_heading(canvas, (TOP + BOTTOM) / 2.0, "jobs", spread.is_even ? NULL : "bins widen");
    for (size_t bin = 0; bin < spread.count; bin++) {
        if (spread.jobs[bin] > 0) {
            draw_bin(canvas, &spread, bin);
        }
    }
    draw_median(canvas, &spread);
    for (size_t i = 0; i < shown; i++) {
        draw_host(canvas, &spread, hosts[i], BOTTOM + 24 + HOST_HEIGHT * ((double)i + 0.5));
    }
    if (host_count <= MOST_HOSTS) {
        return bottom + 2;
    }
    markup(canvas->out, "<text class='remark' x='0' y='%g'>the slowest %d of %s</text>\n",
           bottom + 14, MOST_HOSTS, label_of_things(host_count, "host").text);
    return bottom + 20;
}
