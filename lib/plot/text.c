/* text.c - the charts in characters. Colour only repeats what the characters say. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "lib/plot/figures.h"
#include "lib/plot/label.h"
#include "lib/plot/plot.h"

enum {
    MOST_NAMED_STINTS = 30,
    MOST_BANDS = 16,
    MOST_HOSTS = 5,
    MOST_BINS = 20,
    LEAST_MARGIN = 9,
    REMARK_COLUMNS = 13,
    TICK_SPACING = 13,
    RUNNING_ROWS = 4,
    WAITING_ROWS = 2,
    LEVELS = 8,
};

#define BOLD "1"
#define FAINT "2"

struct glyph {
    const char *unicode;
    const char *ascii;
};

static const struct {
    struct glyph glyph;
    const char *colour;
} looks[PHASE_COUNT] = {
    [PHASE_RUNNING] = { { "█", "#" }, "34" },     [PHASE_FAILING] = { { "×", "x" }, "31" },
    [PHASE_INTERRUPTED] = { { "▒", "/" }, "33" }, [PHASE_INPUT] = { { "»", ">" }, "36" },
    [PHASE_OUTPUT] = { { "«", "<" }, "32" },      [PHASE_SUSPENDED] = { { "z", "z" }, "35" },
    [PHASE_HELD] = { { "H", "H" }, "35" },        [PHASE_QUEUED] = { { "·", "." }, FAINT },
    [PHASE_UNTOLD] = { { "~", "~" }, "33" },
};

static const struct glyph levels[LEVELS + 1] = {
    { " ", " " }, { "▁", "_" }, { "▂", "_" }, { "▃", "-" }, { "▄", "-" },
    { "▅", "=" }, { "▆", "=" }, { "▇", "#" }, { "█", "#" },
};

struct screen {
    const struct chronicle *chronicle;
    struct plot_terminal terminal;
    struct buffer *out;
    const char *colour; /* that is in force, or NULL */
    size_t margin;
    size_t width; /* of a chart */
};

static void set_colour(struct screen *screen, const char *colour)
{
    if (screen->terminal.has_colour && colour != screen->colour) {
        buffer_printf(screen->out, "\033[0%s%sm", colour ? ";" : "", colour ?: "");
        screen->colour = colour;
    }
}

static void put(struct screen *screen, struct glyph glyph, const char *colour)
{
    set_colour(screen, *glyph.ascii == ' ' ? screen->colour : colour);
    buffer_add_text(screen->out, screen->terminal.has_unicode ? glyph.unicode : glyph.ascii);
}

/* Pads or cuts the text to so many columns. */
static void say(struct screen *screen, const char *text, size_t columns, const char *colour)
{
    set_colour(screen, colour);

    const size_t taken = label_add_text(screen->out, text, columns);

    buffer_printf(screen->out, "%*s", (int)(columns - MIN(taken, columns)), "");
}

static void end_line(struct screen *screen)
{
    struct buffer *out = screen->out;

    while (out->length > 0 && out->data[out->length - 1] == ' ') {
        buffer_truncate(out, out->length - 1);
    }
    set_colour(screen, NULL);
    buffer_add_char(out, '\n');
}

static void say_line(struct screen *screen, const char *text, const char *colour)
{
    say(screen, text, PLOT_MOST_COLUMNS, colour);
    end_line(screen);
}

static void begin_chart(struct screen *screen, const char *title)
{
    end_line(screen);
    say_line(screen, title, BOLD);
}

static void begin_row(struct screen *screen, const char *name, const char *colour)
{
    say(screen, name, screen->margin - 1, colour);
    buffer_add_char(screen->out, ' ');
}

static void end_row(struct screen *screen, const char *remark)
{
    buffer_add_char(screen->out, ' ');
    if (*remark != '\0') {
        say(screen, remark, REMARK_COLUMNS - 1, FAINT);
    }
    end_line(screen);
}

static void draw_axis(struct screen *screen)
{
    const int64_t length_ms = axis_length_ms(screen->chronicle);
    const int64_t step_ms = round_duration_ms(
        MAX(howmany(length_ms * TICK_SPACING, (int64_t)screen->width), screen->chronicle->tick_ms));
    size_t column = 0;

    begin_row(screen, "", FAINT);
    for (int64_t at_ms = 0; at_ms <= length_ms; at_ms += step_ms) {
        const size_t next = (size_t)((at_ms + step_ms) * (int64_t)screen->width / length_ms);

        put(screen, (struct glyph){ "└", "|" }, FAINT);
        say(screen, label_of_duration(at_ms).text, next - column - 1, FAINT);
        column = next;
    }
    end_line(screen);
}

static size_t column_at(const struct screen *screen, int64_t time_ms)
{
    const struct chronicle *chronicle = screen->chronicle;
    const int64_t column =
        (time_ms - chronicle->start_ms) * (int64_t)screen->width / axis_length_ms(chronicle);

    return MIN((size_t)column, screen->width - 1);
}

static void draw_stint(struct screen *screen, struct stint *stint)
{
    const struct chronicle *chronicle = screen->chronicle;
    const struct plot_job *job = stint->job;
    const struct phases all = { 0, PHASE_COUNT };
    const struct span *failure = stint_failure(stint);
    const enum phase last = stint->spans.items[stint->spans.count - 1].phase;
    AUTO_LOAD load = load_of(chronicle, &(struct stints){ &stint, 1, 1 }, screen->width);
    AUTO_FREE char *name = xasprintf("  %s", job->name ?: label_of_job(job->id).text);

    begin_row(screen, name, NULL);
    for (size_t i = 0; i < screen->width; i++) {
        enum phase phase = load_at(&load, i, all) > 0 ? load_leader(&load, i, all) : PHASE_COUNT;

        /* The shortest run has a character. */
        if (stint->host != NULL && i == column_at(screen, stint->arrival_ms) &&
            phase >= PHASE_FIRST_WAIT) {
            phase = load_at(&load, i, PHASES_ON_HOSTS) > 0 ? load_leader(&load, i, PHASES_ON_HOSTS)
                                                           : last;
        }
        if (failure != NULL && i == column_at(screen, (failure->start_ms + failure->end_ms) / 2)) {
            phase = PHASE_FAILING;
        }
        if (phase == PHASE_COUNT) {
            put(screen, levels[0], NULL);
        } else {
            put(screen, looks[phase].glyph, looks[phase].colour);
        }
    }
    end_row(screen, stint->host ? label_of_duration(stint->end_ms - stint->arrival_ms).text : "");
}

/* One row of an area chart, which shows the jobs from `floor` to `floor + step`. */
static void draw_slice(struct screen *screen, const struct load *load, struct phases phases,
                       double floor, double step)
{
    for (size_t i = 0; i < load->count; i++) {
        const double part = (load_at(load, i, phases) - floor) / step;
        const long least = floor == 0 && part > 0;

        put(screen, levels[MAX(lround(fmin(part, 1) * LEVELS), least)],
            looks[load_leader(load, i, phases)].colour);
    }
}

static void draw_stacks(struct screen *screen, const struct bands *bands)
{
    struct load loads[MOST_BANDS];
    double peak = 1e-9;

    for (size_t i = 0; i < bands->count; i++) {
        loads[i] = load_of(screen->chronicle, &bands->items[i].stints, screen->width);
        peak = fmax(peak, load_peak(&loads[i], PHASES_ON_HOSTS));
    }
    for (size_t i = 0; i < bands->count; i++) {
        AUTO_FREE char *name = band_name(&bands->items[i]);

        begin_row(screen, name, NULL);
        /* Short of full height, so that rows stay apart. */
        draw_slice(screen, &loads[i], PHASES_ON_HOSTS, 0, peak * LEVELS / (LEVELS - 1));
        end_row(screen, label_of_duration(durations_at(&bands->items[i].runs, 0.5)).text);
        load_release(&loads[i]);
    }
}

static void draw_legend(struct screen *screen)
{
    size_t column = 0;

    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        const size_t columns = strlen(phase_names[phase].label) + 4;

        if (!screen->chronicle->has_phase[phase]) {
            continue;
        }
        if (column + columns > screen->terminal.columns) {
            end_line(screen);
            column = 0;
        }
        put(screen, looks[phase].glyph, looks[phase].colour);
        put(screen, levels[0], NULL);
        say(screen, phase_names[phase].label, columns - 2, FAINT);
        column += columns;
    }
    end_line(screen);
}

static void draw_timeline(struct screen *screen, const struct bands *bands, bool names_jobs)
{
    if (!names_jobs) {
        begin_chart(screen, "Jobs on each host, and their median run");
        draw_stacks(screen, bands);
        draw_axis(screen);
        return;
    }
    begin_chart(screen, "Timeline by host");
    ARRAY_FOREACH(band, bands) {
        AUTO_FREE char *name = band_name(band);

        say(screen, name, screen->terminal.columns, NULL);
        end_line(screen);
        ARRAY_FOREACH(stint, &band->stints) {
            draw_stint(screen, *stint);
        }
    }
    draw_axis(screen);
    draw_legend(screen);
}

static void draw_panel(struct screen *screen, const struct load *load, struct phases phases,
                       int rows)
{
    const double ceiling = ceil(load_peak(load, phases) - 1e-6);

    for (int row = rows - 1; row >= 0 && ceiling > 0; row--) {
        const char *name = phases.first == PHASE_RUNNING ? "running" : "waiting";

        begin_row(screen, row == 0 ? name : "", NULL);
        draw_slice(screen, load, phases, ceiling * row / rows, ceiling / rows);
        end_row(screen, row == rows - 1 ? label_of_count((size_t)ceiling).text : "");
    }
}

static void draw_load(struct screen *screen)
{
    AUTO_LOAD load = load_of(screen->chronicle, &screen->chronicle->stints, screen->width);

    begin_chart(screen, "Jobs over time");
    draw_panel(screen, &load, PHASES_ON_HOSTS, RUNNING_ROWS);
    draw_panel(screen, &load, PHASES_OF_WAITING, WAITING_ROWS);
    draw_axis(screen);
}

static void draw_bin(struct screen *screen, const struct spread *spread, size_t bin)
{
    static const struct glyph bar = { "▇", "#" };
    const size_t room = screen->terminal.columns - REMARK_COLUMNS - strlen("under 59 min 59 s  ");
    const size_t length = howmany(spread->jobs[bin] * room, spread->tallest);
    const size_t failed = howmany(spread->failed[bin] * room, spread->tallest);

    set_colour(screen, NULL);
    buffer_printf(screen->out, "under %-12s ", label_of_duration(spread->edges_ms[bin + 1]).text);
    for (size_t i = 0; i < length; i++) {
        const enum phase phase = i < failed ? PHASE_FAILING : PHASE_RUNNING;

        put(screen, i < failed ? looks[phase].glyph : bar, looks[phase].colour);
    }
    end_row(screen, length > 0 ? label_of_count(spread->jobs[bin]).text : "");
}

static void draw_spread(struct screen *screen)
{
    const struct chronicle *chronicle = screen->chronicle;
    const struct spread spread = spread_of(chronicle, MOST_BINS);
    const struct plot_host *hosts[MOST_HOSTS];
    const size_t host_count = slowest_hosts(chronicle, hosts, MOST_HOSTS);

    begin_chart(screen, "Run times");
    for (size_t bin = (size_t)spread_place(&spread, durations_at(&chronicle->runs, 0));
         bin < spread.count; bin++) {
        draw_bin(screen, &spread, bin);
    }
    if (host_count > 1) {
        begin_chart(screen, "Slowest hosts, by their median run");
    }
    for (size_t i = 0; host_count > 1 && i < MIN(host_count, MOST_HOSTS); i++) {
        begin_row(screen, hosts[i]->label, NULL);
        say(screen, label_of_duration(durations_at(&hosts[i]->runs, 0.5)).text, REMARK_COLUMNS,
            NULL);
        say_line(screen, label_of_things(hosts[i]->runs.count, "job").text, FAINT);
    }
}

static void say_median(struct screen *screen, const char *what, const struct durations *durations)
{
    AUTO_FREE char *line = xasprintf("%s: median %s, longest %s", what,
                                     label_of_duration(durations_at(durations, 0.5)).text,
                                     label_of_duration(durations_at(durations, 1)).text);

    if (durations->count > 0) {
        say_line(screen, line, NULL);
    }
}

static void draw_head(struct screen *screen)
{
    const struct chronicle *chronicle = screen->chronicle;
    AUTO_FREE char *fates = plot_fates(chronicle);

    say(screen, chronicle->title, screen->terminal.columns, BOLD);
    end_line(screen);
    buffer_printf(screen->out, "%s on %s, at most %s at once: %s\n",
                  label_of_things(chronicle->jobs.count, "job").text,
                  label_of_things(chronicle->hosts.count, "host").text,
                  label_of_count(chronicle->most_at_once).text, fates);
    buffer_printf(screen->out, "Elapsed: %s from %s\n",
                  label_of_duration(chronicle->end_ms - chronicle->start_ms).text,
                  label_of_date(chronicle->start_ms).text);
    say_median(screen, "Wait", &chronicle->waits);
    say_median(screen, "Run", &chronicle->runs);
}

static size_t margin_for(const struct bands *bands, bool names_jobs, size_t most)
{
    size_t margin = LEAST_MARGIN;

    ARRAY_FOREACH(band, bands) {
        AUTO_FREE char *name = band_name(band);

        margin = MAX(margin, label_columns(name, most) + 1);
        for (size_t i = 0; names_jobs && i < band->stints.count; i++) {
            const struct plot_job *job = band->stints.items[i]->job;

            margin = MAX(margin, label_columns(job->name ?: label_of_job(job->id).text, most) + 3);
        }
    }
    return margin;
}

void plot_write_text(const struct chronicle *chronicle, struct plot_terminal terminal,
                     struct buffer *out)
{
    const bool names_jobs = chronicle->stints.count <= MOST_NAMED_STINTS;
    AUTO_BANDS bands = bands_of(chronicle, names_jobs ? MOST_NAMED_STINTS : MOST_BANDS, names_jobs);
    struct screen screen = { chronicle, terminal, out,
                             .margin = margin_for(&bands, names_jobs, terminal.columns / 3) };

    screen.width = terminal.columns - screen.margin - REMARK_COLUMNS;
    draw_head(&screen);
    if (bands.count > 0) {
        draw_timeline(&screen, &bands, names_jobs);
    }
    if (chronicle->jobs.count > 1) {
        draw_load(&screen);
    }
    if (chronicle->runs.count > 1) {
        draw_spread(&screen);
    }
    if (chronicle->note != NULL) {
        end_line(&screen);
        say_line(&screen, chronicle->note, FAINT);
    }
}
