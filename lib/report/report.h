/* report.h - which ads a command shows, and in what form.
 *
 * The options of report_options.h fill a report, and the command adds its own view if they chose no
 * form. Then come report_start, the ads, and report_finish. A command that fails on the way does
 * not finish its report, so that a part is never dressed up as the whole. */
#pragma once

#include "lib/classad/ad_writer.h"
#include "lib/report/ad_order.h"
#include "lib/report/table.h"

/* A zeroed report is ready for its options. */
struct report {
    bool lacks_job_ids; /* the command sets this, before the options, if its ads are not jobs */

    struct expr *constraint; /* may be NULL */
    const char *pool;        /* may be NULL */
    int64_t limit;           /* 0 for none */
    bool has_limit;          /* -limit was given, be it 0 */

    enum ad_form form; /* of whole ads; AD_FORM_AUTO for a table */
    struct strings attributes;
    struct table table;
    bool is_custom; /* the user chose the form or the columns */
    bool has_title;
    bool has_summary;
    bool is_wide;

    struct ad_order order;
    bool is_ordered_by_user; /* then the limit applies after sorting, and there is no default */

    struct references needed; /* the attributes to ask for; a command may add to them */
    int64_t count;            /* of the ads taken since the last flush */
    struct ad_writer writer;

    /* The rest is private. */
    FILE *out;
    bool is_on_terminal;
    struct buffer text;
};

#define AUTO_REPORT __attribute__((cleanup(report_release))) struct report

/* Adds columns of a command's own view, cut to the terminal's width unless -wide was given. */
void report_add_view(struct report *report, const struct column_spec *specs);

void report_start(struct report *report, FILE *out);
/* Asks for these attributes too. They are separated by blanks. */
void report_need(struct report *report, const char *names);

/* A query with the report's Constraint, Projection and Limit. The caller owns it. */
struct classad *report_request(const struct report *report, const char *command);
/* For ads from a file: whether a daemon would have sent this one next. */
bool report_admits(const struct report *report, const struct classad *ad);
bool report_is_full(const struct report *report);

void report_add(struct report *report, struct classad *ad);
/* report_add, as a client_ad_fn whose context is the report. */
int report_take(struct classad *ad, void *context, struct error *error);

/* Writes what is held. Any further ads make another table, or continue the row of ads. */
void report_flush(struct report *report);
/* Forgets what is held. */
void report_discard(struct report *report);
/* After the last flush: closes a row of whole ads. */
void report_finish(struct report *report);

void report_release(struct report *report);
