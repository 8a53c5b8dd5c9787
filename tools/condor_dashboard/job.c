/* job.c - a job, a cluster or a DAG: its explanation, its charts, and the jobs that it has. */
#include <errno.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/plot/figures.h"
#include "lib/plot/plot.h"
#include "lib/plot/sources.h"
#include "tools/condor_dashboard/pages.h"

enum {
    JOBS_A_PAGE = 25,
    LONGEST_NODE = 40,
};

/* Those that need looking at come first. */
static int compare_jobs(const void *left, const void *right)
{
    static const int places[FATE_COUNT] = {
        [FATE_HELD] = 0, [FATE_FAILED] = 1,  [FATE_RUNNING] = 2,
        [FATE_IDLE] = 3, [FATE_REMOVED] = 4, [FATE_SUCCEEDED] = 5,
    };
    const struct plot_job *a = *(struct plot_job *const *)left;
    const struct plot_job *b = *(struct plot_job *const *)right;

    return places[a->fate] - places[b->fate] ?: job_id_compare(a->id, b->id);
}

/* Its wait, or its stay on a host: -1 if it has had none. */
static int64_t time_spent_ms(const struct stint *stint, bool is_on_host)
{
    const int64_t waited_until_ms = stint->host ? stint->arrival_ms : stint->end_ms;

    if (is_on_host) {
        return stint->host ? stint->end_ms - stint->arrival_ms : -1;
    }
    return waited_until_ms - stint->spans.items[0].start_ms;
}

static void draw_stint(const struct visit *visit, const struct chronicle *chronicle,
                       const struct stint *stint)
{
    const double scale = 100 / (double)axis_length_ms(chronicle);

    markup(visit->out, "<td class='long'><svg class='bar phases'>");
    ARRAY_FOREACH(span, &stint->spans) {
        markup(visit->out, "<rect class='%s%s' x='%g%%' width='%g%%'/>",
               phase_names[span->phase].key, span->phase >= PHASE_FIRST_WAIT ? " wait" : "",
               scale * (double)(span->start_ms - chronicle->start_ms),
               scale * (double)(span->end_ms - span->start_ms));
    }
    markup(visit->out, "</svg></td>");
}

static void list_job(const struct visit *visit, const struct chronicle *chronicle,
                     const struct plot_job *job, const char *schedd)
{
    const struct plot_host *host = job->stint->host;
    AUTO_FREE char *node = label_cut(job->name ?: "", LONGEST_NODE);
    AUTO_FREE char *address = address_of_job(label_of_job(job->id).text, schedd);

    markup(visit->out, "<tr><td><a href='%s'>%s%s%s</a></td>", address, label_of_job(job->id).text,
           *node ? " " : "", node);
    markup(visit->out, "<td><span class='badge is-%s'>%s</span></td><td>%s</td>",
           fate_names[job->fate], fate_names[job->fate], host ? host->label : "");
    draw_stint(visit, chronicle, job->stint);
    markup(visit->out, "<td class='number'>%s</td><td class='number'>%s</td></tr>\n",
           label_of_duration(time_spent_ms(job->stint, false)).text,
           label_of_duration(time_spent_ms(job->stint, true)).text);
}

static void section_jobs(const struct visit *visit, struct chronicle *chronicle, const char *id,
                         const char *schedd)
{
    const size_t first = visit_offset(visit);
    AUTO_FREE char *own = address_of_job(id, schedd);
    AUTO_FREE char *address = xasprintf("%s&", own);

    qsort(chronicle->jobs.items, chronicle->jobs.count, sizeof(struct plot_job *), compare_jobs);
    frame_section(visit, "jobs", "Jobs");
    markup(visit->out, "</header><div class='wide'><table><tr><th>Job<th>State<th>Host<th>"
                       "<th class='number'>Waited<th class='number'>On its host</tr>\n");
    for (size_t i = first; i < MIN(first + JOBS_A_PAGE, chronicle->jobs.count); i++) {
        list_job(visit, chronicle, chronicle->jobs.items[i], schedd);
    }
    markup(visit->out, "</table></div>");
    frame_pager(visit, address, JOBS_A_PAGE, chronicle->jobs.count);
    markup(visit->out, "</section>\n");
}

static void tiles_of_job(const struct visit *visit, const struct plot_job *job, const char *schedd)
{
    const struct label cluster = label_of_job((struct job_id){ job->id.cluster, WHOLE_CLUSTER });
    const struct plot_host *host = job->stint->host;
    AUTO_FREE char *address = address_of_job(cluster.text, schedd);
    AUTO_FREE char *since =
        xasprintf("from %s", label_of_date(job->stint->spans.items[0].start_ms).text);

    markup(visit->out,
           "<div class='tiles'><div class='tile'><span>State</span><b>%s</b>"
           "<small>in <a href='%s'>cluster %s</a></small></div>\n",
           fate_names[job->fate], address, cluster.text);
    plot_add_tile(visit->out, "Waited", label_of_duration(time_spent_ms(job->stint, false)).text,
                  since);
    if (host != NULL) {
        plot_add_tile(visit->out, "On its host",
                      label_of_duration(time_spent_ms(job->stint, true)).text, host->name);
    }
    markup(visit->out, "</div>\n");
}

int page_job(struct visit *visit, struct error *error)
{
    AUTO_FREE char *typed = visit_parameter(visit, "id");
    AUTO_FREE char *name = visit_parameter(visit, "schedd");
    AUTO(client) *schedd = visit_connect(visit, SERVICE_SCHEDD, *name ? name : NULL, error);
    AUTO(chronicle) *chronicle = chronicle_new();
    struct job_id jobs;

    if (schedd == NULL) {
        return -1;
    }
    if (!job_id_parse(text_trim(typed), &jobs)) {
        error_format(error, ENOENT,
                     "\"%s\" is neither a cluster, such as 7, nor a job, such as 7.0", typed);
        return -1;
    }
    if (chronicle_fetch(chronicle, schedd, jobs, error) < 0) {
        return -1;
    }

    const struct label id = label_of_job(jobs);
    const struct plot_job *single = chronicle_find(chronicle, jobs);

    chronicle_close(chronicle);
    frame_begin(visit, chronicle->title);
    if (single != NULL) {
        tiles_of_job(visit, single, name);
    } else {
        plot_add_figures(chronicle, visit->out);
    }
    section_explanation(visit, id.text, *name ? name : NULL);
    plot_add_charts(chronicle, visit->out);
    if (single == NULL) {
        section_jobs(visit, chronicle, id.text, name);
    }
    frame_end(visit);
    return 0;
}
