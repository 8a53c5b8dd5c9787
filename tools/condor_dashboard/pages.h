/* pages.h - what the dashboard shows. Each page asks the daemons anew, as the user who started the
 * program, and blocks meanwhile. All links are relative, so no page holds the secret. */
#pragma once

#include "lib/classad/evaluate.h"
#include "lib/plot/label.h"
#include "lib/plot/markup.h"
#include "lib/report/fetch.h"

enum {
    USER_COLOURS = 8
};

/* It lives in a process that ends with it. */
struct visit {
    struct config *config;
    struct destination schedd;
    const char *query;
    struct buffer *out;
    bool has_reached_pool; /* so that ENOENT means a missing subject, not a missing socket */
    struct map colours;    /* of users, plus 1 */
};

typedef int page_fn(struct visit *visit, struct error *error);

page_fn page_overview;
page_fn page_machines;
page_fn page_machine;
page_fn page_user;
page_fn page_job;
page_fn page_metrics;

/* visit.c */

/* A parameter of the address, or "". The caller frees it. */
NEVER_NULL char *visit_parameter(const struct visit *visit, const char *name);
/* Where a long list is to start. */
size_t visit_offset(const struct visit *visit);

/* `name` is NULL for the usual daemon of that kind. It is never taken for an address. */
struct client *visit_connect(struct visit *visit, enum service service, const char *name,
                             struct error *error);
/* Adds the collector's ads of that type, in order of name. `constraint` may be NULL. */
int visit_collect(struct visit *visit, const char *type, const char *projection,
                  const struct expr *constraint, struct ad_list *ads, struct error *error);
void ads_sort_by_name(struct ad_list *ads);

/* From 0 to USER_COLOURS - 1. A user mostly keeps theirs, and few users mostly differ. */
int visit_colour(struct visit *visit, const char *user);

/* frame.c */

void frame_begin(const struct visit *visit, const char *title);
void frame_end(const struct visit *visit);
void frame_failure(const struct visit *visit, const char *title, const struct error *error);

/* The caller closes the header, and the section. */
void frame_section(const struct visit *visit, const char *key, const char *title);
/* Ends a section that has only this to say. */
void frame_empty(const struct visit *visit, const char *text);
void frame_legend(const struct visit *visit, const char *key, const char *label);
/* Links to the other parts of a list. `address` ends in ? or &. */
void frame_pager(const struct visit *visit, const char *address, size_t shown, size_t count);

/* Addresses, which the caller frees. */
NEVER_NULL char *address_of_named(const char *page, const char *name);
NEVER_NULL char *address_of_job(const char *id, const char *schedd);

void frame_user(struct visit *visit, const char *user);
/* A cell of a table, faint if it is 0. */
void frame_count(const struct visit *visit, int64_t count);

struct job_counts {
    int64_t running;
    int64_t idle;
    int64_t held;
};

#define JOB_COUNT_HEADINGS                                                                         \
    "<th class='number key running'>Running<th class='number key queued'>Idle<th class='number "   \
    "key held'>Held"

/* Cells for a bar on which `longest` jobs would be full, and for the three numbers. */
void frame_job_counts(const struct visit *visit, struct job_counts counts, int64_t longest);

/* Sections. One that cannot get its facts says so in its place. */

void section_shares(struct visit *visit, double free_weight);
void section_explanation(struct visit *visit, const char *subject, const char *schedd);
