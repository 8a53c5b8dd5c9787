/* document.c - the charts put together, as HTML or as one SVG picture. */
#include "lib/plot/charts.h"
#include "lib/plot/embed.h"
#include "lib/plot/label.h"
#include "lib/plot/markup.h"
#include "lib/plot/plot.h"

EMBED(plot_page_css, "lib/plot/page.css");
EMBED(plot_chart_css, "lib/plot/chart.css");

enum {
    MARGIN = 28,
    LONGEST_TITLE = 70,
    LONGEST_LINE = CHART_WIDTH / (LETTER_WIDTH - 1),
};

static const struct chart {
    const char *key;
    const char *title;
    chart_fn *draw;
} charts[] = {
    { "timeline", "Timeline by host", chart_timeline },
    { "load", "Jobs over time", chart_load },
    { "spread", "Run times", chart_spread },
};

char *plot_fates(const struct chronicle *chronicle)
{
    struct buffer fates = { 0 };

    for (enum fate fate = 0; fate < FATE_COUNT; fate++) {
        if (chronicle->fates[fate] > 0) {
            buffer_printf(&fates, "%s%s %s", fates.length > 0 ? ", " : "",
                          label_of_count(chronicle->fates[fate]).text, fate_names[fate]);
        }
    }
    return buffer_take(&fates);
}

void plot_add_tile(struct buffer *out, const char *name, const char *value, const char *remark)
{
    markup(out, "<div class='tile'><span>%s</span><b>%s</b><small>%s</small></div>\n", name, value,
           remark);
}

static void add_median_tile(struct buffer *out, const char *name, const struct durations *durations)
{
    AUTO_FREE char *longest =
        xasprintf("longest %s", label_of_duration(durations_at(durations, 1)).text);

    if (durations->count > 0) {
        plot_add_tile(out, name, label_of_duration(durations_at(durations, 0.5)).text, longest);
    }
}

void plot_add_figures(const struct chronicle *chronicle, struct buffer *out)
{
    AUTO_FREE char *fates = plot_fates(chronicle);
    AUTO_FREE char *start = xasprintf("from %s", label_of_date(chronicle->start_ms).text);
    AUTO_FREE char *hosts =
        xasprintf("on %s", label_of_things(chronicle->hosts.count, "host").text);

    markup(out, "<div class='tiles'>\n");
    plot_add_tile(out, "Jobs", label_of_count(chronicle->jobs.count).text, fates);
    plot_add_tile(out, "Elapsed", label_of_duration(chronicle->end_ms - chronicle->start_ms).text,
                  start);
    plot_add_tile(out, "Most at once", label_of_count(chronicle->most_at_once).text, hosts);
    add_median_tile(out, "Median wait", &chronicle->waits);
    add_median_tile(out, "Median run", &chronicle->runs);
    markup(out, "</div>\n");
}

void plot_add_charts(const struct chronicle *chronicle, struct buffer *out)
{
    AUTO_BUFFER drawing = { 0 };
    const struct canvas canvas = canvas_for(chronicle, &drawing);
    bool needs_legend = true;

    for (const struct chart *chart = charts; chart < charts + COUNT_OF(charts); chart++) {
        buffer_release(&drawing);

        const double height = chart->draw(&canvas);

        if (height == 0) {
            continue;
        }
        markup(out, "<section id='%s'><header><h2>%s</h2><ul class='legend'>", chart->key,
               chart->title);
        for (enum phase phase = 0; needs_legend && phase < PHASE_COUNT; phase++) {
            if (chronicle->has_phase[phase]) {
                markup(out,
                       "<li><svg viewBox='0 0 1 1'><rect class='%s' width='1' "
                       "height='1'/></svg>%s</li>",
                       phase_names[phase].key, phase_names[phase].label);
            }
        }
        markup(out, "</ul></header>\n<div class='wide'>");
        markup(out, "<svg class='chart' role='img' aria-label='%s' viewBox='0 0 %d %g'>\n",
               chart->title, CHART_WIDTH, height);
        buffer_add(out, drawing.data, drawing.length);
        markup(out, "</svg></div>");
        if (needs_legend && chronicle->note != NULL) {
            markup(out, "<p class='note'>%s</p>", chronicle->note);
        }
        markup(out, "</section>\n");
        needs_legend = false;
    }
}

void plot_write_html(const struct chronicle *chronicle, struct buffer *out)
{
    markup(out,
           "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
           "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
           "<meta http-equiv='Content-Security-Policy' "
           "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
           "<title>%s</title>\n<style>\n",
           chronicle->title);
    buffer_add_text(out, plot_page_css);
    buffer_add_text(out, plot_chart_css);
    markup(out, "</style></head>\n<body><main><h1>%s</h1>\n", chronicle->title);
    plot_add_figures(chronicle, out);
    plot_add_charts(chronicle, out);
    markup(out, "</main></body></html>\n");
}

/* Returns the height of it all. */
static double draw_head(const struct chronicle *chronicle, struct buffer *out)
{
    AUTO_FREE char *title = label_cut(chronicle->title, LONGEST_TITLE);
    AUTO_FREE char *fates = plot_fates(chronicle);
    double x = 0;

    markup(out, "<text class='title' y='18'>%s</text>\n", title);
    markup(out, "<text class='subtitle' y='40'>%s on %s in %s: %s</text>\n",
           label_of_things(chronicle->jobs.count, "job").text,
           label_of_things(chronicle->hosts.count, "host").text,
           label_of_duration(chronicle->end_ms - chronicle->start_ms).text, fates);
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        if (chronicle->has_phase[phase]) {
            markup(out, "<rect class='%s' x='%g' y='56' width='10' height='10' rx='2'/>",
                   phase_names[phase].key, x);
            markup(out, "<text class='remark' x='%g' y='65'>%s</text>\n", x + 15,
                   phase_names[phase].label);
            x += 34 +
                 (LETTER_WIDTH - 1) * (double)label_columns(phase_names[phase].label, LONGEST_NAME);
        }
    }
    if (chronicle->note == NULL) {
        return 72;
    }

    AUTO_FREE char *note = label_cut(chronicle->note, LONGEST_LINE);

    markup(out, "<text class='remark' y='86'>%s</text>\n", note);
    return 92;
}

void plot_write_svg(const struct chronicle *chronicle, struct buffer *out)
{
    AUTO_BUFFER body = { 0 };
    AUTO_BUFFER drawing = { 0 };
    const struct canvas canvas = canvas_for(chronicle, &drawing);
    double y = draw_head(chronicle, &body);

    for (const struct chart *chart = charts; chart < charts + COUNT_OF(charts); chart++) {
        buffer_release(&drawing);

        const double height = chart->draw(&canvas);

        if (height > 0) {
            y += 32;
            markup(&body, "<g id='%s' transform='translate(0 %g)'>", chart->key, y);
            markup(&body, "<text class='heading' y='-2'>%s</text>\n", chart->title);
            buffer_add(&body, drawing.data, drawing.length);
            markup(&body, "</g>\n");
            y += height;
        }
    }

    const int width = CHART_WIDTH + 2 * MARGIN;
    const double height = y + 2 * MARGIN;

    markup(out,
           "<svg xmlns='http://www.w3.org/2000/svg' class='chart' width='%d' height='%g' "
           "viewBox='0 0 %d %g'>\n<title>%s</title>\n<style>\n",
           width, height, width, height, chronicle->title);
    buffer_add_text(out, plot_chart_css);
    markup(out, "</style>\n<rect class='paper' width='100%%' height='100%%' rx='10'/>\n");
    markup(out, "<g transform='translate(%d %d)'>\n", MARGIN, MARGIN);
    buffer_add(out, body.data, body.length);
    markup(out, "</g></svg>\n");
}
