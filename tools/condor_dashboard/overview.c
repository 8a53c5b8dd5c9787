/* overview.c - the first page: the pool at a glance, and its queues by user. */
#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/plot/plot.h"
#include "tools/condor_dashboard/fleet.h"

enum {
    MOST_MACHINES = 24,
    MOST_QUEUES = 200,
};

struct queue {
    const char *user;
    struct job_counts counts;
};

struct queues {
    ARRAY_FIELDS(struct queue);
};

static int64_t count_in(const struct classad *ad, const char *name)
{
    return MIN(MAX(classad_integer(ad, name, 0), 0), INT32_MAX);
}

static void add_counts(struct job_counts *counts, const struct classad *submitter)
{
    counts->running += count_in(submitter, "RunningJobs");
    counts->idle += count_in(submitter, "IdleJobs");
    counts->held += count_in(submitter, "HeldJobs");
}

static int64_t total_of(const struct queue *queue)
{
    return queue->counts.running + queue->counts.idle + queue->counts.held;
}

static int compare_queues(const void *left, const void *right)
{
    const int64_t lead = total_of(right) - total_of(left);

    return (lead > 0) - (lead < 0)
               ?: strverscmp(((const struct queue *)left)->user,
                             ((const struct queue *)right)->user);
}

/* A user has an ad for each schedd, and those follow each other. */
static void gather_queues(struct visit *visit, const struct ad_list *submitters,
                          struct queues *queues)
{
    ARRAY_FOREACH(submitter, submitters) {
        const char *user = classad_string(*submitter, "Name", "");

        if (queues->count == 0 || !text_equal(queues->items[queues->count - 1].user, user)) {
            ARRAY_PUSH(queues, (struct queue){ .user = user });
            (void)visit_colour(visit, user); /* in an order that jobs do not change */
        }
        add_counts(&queues->items[queues->count - 1].counts, *submitter);
    }
}

static void section_queues(struct visit *visit, struct queues *queues)
{
    frame_section(visit, "queues", "Queues by user");
    if (queues->count == 0) {
        frame_empty(visit, "No job is queued.");
        return;
    }
    qsort(queues->items, queues->count, sizeof *queues->items, compare_queues);
    markup(visit->out,
           "</header><div class='wide'><table><tr><th>User<th>" JOB_COUNT_HEADINGS "</tr>\n");
    for (size_t i = 0; i < MIN(queues->count, MOST_QUEUES); i++) {
        markup(visit->out, "<tr><td>");
        frame_user(visit, queues->items[i].user);
        markup(visit->out, "</td>");
        frame_job_counts(visit, queues->items[i].counts, total_of(&queues->items[0]));
        markup(visit->out, "</tr>\n");
    }
    markup(visit->out, "</table></div>");
    if (queues->count > MOST_QUEUES) {
        markup(visit->out, "<p class='note'>The longest %d of %zu.</p>", MOST_QUEUES,
               queues->count);
    }
    markup(visit->out, "</section>\n");
}

static void tiles_of_jobs(const struct visit *visit, const struct queues *queues)
{
    static const char *const names[] = { "Running", "Idle", "Held" };
    size_t jobs[COUNT_OF(names)] = { 0 };
    size_t users[COUNT_OF(names)] = { 0 };

    ARRAY_FOREACH(queue, queues) {
        const int64_t counts[] = { queue->counts.running, queue->counts.idle, queue->counts.held };

        for (size_t i = 0; i < COUNT_OF(names); i++) {
            jobs[i] += (size_t)counts[i];
            users[i] += counts[i] > 0;
        }
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_FREE char *remark = xasprintf("%s of %s", jobs[i] == 1 ? "job" : "jobs",
                                           label_of_things(users[i], "user").text);

        plot_add_tile(visit->out, names[i], label_of_count(jobs[i]).text,
                      jobs[i] > 0 ? remark : "jobs");
    }
}

int page_overview(struct visit *visit, struct error *error)
{
    AUTO_FLEET fleet = { 0 };
    AUTO_AD_LIST submitters = { 0 };
    AUTO_AD_LIST collectors = { 0 };
    struct queues queues = { 0 };

    if (fleet_fetch(visit, &fleet, error) < 0 ||
        visit_collect(visit, "Collector", "Name,Machine", NULL, &collectors, error) < 0 ||
        visit_collect(visit, "Submitter", "Name,RunningJobs,IdleJobs,HeldJobs", NULL, &submitters,
                      error) < 0) {
        return -1;
    }

    AUTO_FREE char *title =
        collectors.count > 0
            ? xasprintf("The pool at %s", classad_string(collectors.items[0], "Machine", ""))
            : xstrdup("The pool");

    gather_queues(visit, &submitters, &queues);
    frame_begin(visit, title);
    markup(visit->out, "<div class='tiles'>");
    tiles_of_amounts(visit, &fleet.amounts);
    tiles_of_jobs(visit, &queues);
    markup(visit->out, "</div>\n<div class='pair'>");
    section_queues(visit, &queues);
    section_shares(visit, fleet.free_weight);
    markup(visit->out, "</div>\n");
    ARRAY_RELEASE(&queues);
    if (section_machines(visit, &fleet, MOST_MACHINES, error) < 0) {
        return -1;
    }
    frame_end(visit);
    return 0;
}
