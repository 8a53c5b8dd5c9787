/* plot.h - a closed chronicle as a page, a picture or text. The size of each has a bound that no
 * number of jobs or hosts exceeds. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/plot/chronicle.h"

/* Whole files, which load nothing, have no script, and follow the reader's light or dark. */
void plot_write_html(const struct chronicle *chronicle, struct buffer *out);
void plot_write_svg(const struct chronicle *chronicle, struct buffer *out);

struct plot_terminal {
    size_t columns; /* from PLOT_LEAST_COLUMNS to PLOT_MOST_COLUMNS */
    bool has_colour;
    bool has_unicode;
};

enum {
    PLOT_LEAST_COLUMNS = 50,
    PLOT_MOST_COLUMNS = 1000,
};

void plot_write_text(const struct chronicle *chronicle, struct plot_terminal terminal,
                     struct buffer *out);

/* Such as "70 succeeded, 2 failed". The caller frees it. */
NEVER_NULL char *plot_fates(const struct chronicle *chronicle);

/* Parts of the page, for another that has both style sheets. */
void plot_add_figures(const struct chronicle *chronicle, struct buffer *out);
void plot_add_charts(const struct chronicle *chronicle, struct buffer *out);
/* One headline figure, within an element of the class "tiles". */
void plot_add_tile(struct buffer *out, const char *name, const char *value, const char *remark);

extern const char plot_page_css[];
extern const char plot_chart_css[];
