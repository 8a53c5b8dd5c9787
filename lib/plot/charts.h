/* charts.h - the three charts, as parts of an SVG picture. chart.css gives them their looks. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/plot/figures.h"

enum {
    CHART_WIDTH = 1000,
    LETTER_WIDTH = 7, /* a generous mean, since the reader's font is not known */
    LONGEST_NAME = 28,
    MOST_BANDS = 32,
    MOST_NAMED_STINTS = 48,
};

/* What the charts of a chronicle share, so that their axes line up. */
struct canvas {
    const struct chronicle *chronicle;
    struct buffer *out;
    bool names_jobs; /* there are so few that each has a row */
    double left;
    double right;
};

struct canvas canvas_for(const struct chronicle *chronicle, struct buffer *out);
double canvas_x(const struct canvas *canvas, int64_t time_ms);

/* Rules from `top` to `bottom`, with their times beneath, and above too if that is far. */
void canvas_time_axis(const struct canvas *canvas, double top, double bottom);
/* A name in the left margin, and a remark beneath it unless that is NULL. */
void canvas_heading(const struct canvas *canvas, double middle, const char *name,
                    const char *remark);
/* Those phases one upon another, with `ceiling` jobs reaching from `bottom` to `top`. */
void canvas_stack(const struct canvas *canvas, const struct load *load, struct phases phases,
                  double ceiling, double top, double bottom);

/* Each draws from y = 0 down, and returns its height: 0 if it has nothing to show. */
typedef double chart_fn(const struct canvas *canvas);

chart_fn chart_timeline;
chart_fn chart_load;
chart_fn chart_spread;
