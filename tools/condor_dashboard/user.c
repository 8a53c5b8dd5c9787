/* user.c - a user's clusters and DAGs: those in each schedd's queue, and the latest to leave it. */
#include <string.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/report/constraint.h"
#include "lib/report/job_selection.h"
#include "tools/condor_dashboard/pages.h"

enum {
    BATCHES_A_PAGE = 100,
    MOST_FINISHED_BATCHES = 10,
    MOST_FINISHED_JOBS = 2000,
    HISTORY_SCAN_LIMIT = 20000,
    LONGEST_NAME = 48,
};

/* A cluster, or a DAG with its nodes. */
struct batch {
    int32_t cluster;
    struct classad *ad; /* of its first job */
    struct job_counts counts;
    const char *schedd;
};

struct batches {
    ARRAY_FIELDS(struct batch *);
    struct map by_id; /* of the schedd that is being asked */
    const char *schedd;
};

static void batches_release(struct batches *batches)
{
    ARRAY_FOREACH(batch, batches) {
        classad_unref((*batch)->ad);
        free(*batch);
    }
    ARRAY_RELEASE(batches);
    map_release(&batches->by_id);
}

#define AUTO_BATCHES __attribute__((cleanup(batches_release))) struct batches

static int take_ad(struct classad *ad, void *context, struct error *error)
{
    struct batches *batches = context;
    const int32_t cluster = (int32_t)classad_integer(ad, "DAGManJobId", job_id_of(ad).cluster);
    const struct label id = label_of_job((struct job_id){ cluster, WHOLE_CLUSTER });
    struct batch *batch = map_get(&batches->by_id, id.text);

    (void)error;
    if (batch == NULL) {
        batch = NEW(struct batch);
        *batch = (struct batch){ cluster, classad_ref(ad), .schedd = batches->schedd };
        map_put(&batches->by_id, id.text, batch);
        ARRAY_PUSH(batches, batch);
    }
    batch->counts.running += (int32_t)classad_integer(ad, "Running", 0) +
                             (int64_t)(int32_t)classad_integer(ad, "Suspended", 0);
    batch->counts.idle += (int32_t)classad_integer(ad, "Idle", 0);
    batch->counts.held += (int32_t)classad_integer(ad, "Held", 0);
    return 0;
}

static int ask(struct client *schedd, const char *name, struct classad *request,
               const struct expr *constraint, struct batches *batches, struct error *error)
{
    map_release(&batches->by_id);
    batches->schedd = name;
    classad_set(request, "Constraint", constraint);
    classad_set_string(request, "Projection",
                       "ClusterId,ProcId,DAGManJobId,JobBatchName,Cmd,QDate,EnteredCurrentStatus");
    return client_query(schedd, request, take_ad, batches, NULL, error);
}

/* `name` is "" for the usual schedd. */
static int ask_schedd(struct visit *visit, const char *name, const struct expr *constraint,
                      struct batches *queued, struct batches *finished, struct error *error)
{
    AUTO(client) *schedd = visit_connect(visit, SERVICE_SCHEDD, *name ? name : NULL, error);
    AUTO(classad) *of_queue = message_header("query-jobs");
    AUTO(classad) *of_history = message_header("query-history");

    classad_set_string(of_queue, "Summary", "clusters");
    classad_set_integer(of_history, "Limit", MOST_FINISHED_JOBS);
    classad_set_integer(of_history, "ScanLimit", HISTORY_SCAN_LIMIT);
    return schedd == NULL || ask(schedd, name, of_queue, constraint, queued, error) < 0
               ? -1
               : ask(schedd, name, of_history, constraint, finished, error);
}

static void begin_row(const struct visit *visit, const struct batch *batch, const char *time)
{
    const struct label id = label_of_job((struct job_id){ batch->cluster, WHOLE_CLUSTER });
    const int64_t then_s = MIN(MAX(classad_integer(batch->ad, time, 0), 0), clock_wall_s());
    AUTO_FREE char *address = address_of_job(id.text, batch->schedd);
    AUTO_FREE char *name = label_cut(
        classad_string(batch->ad, "JobBatchName", basename(classad_string(batch->ad, "Cmd", ""))),
        LONGEST_NAME);

    markup(
        visit->out,
        "<tr><td><a href='%s'>%s</a></td><td><a href='%s'>%s</a></td><td class='none'>%s ago</td>",
        address, id.text, address, name, label_of_duration(1000 * (clock_wall_s() - then_s)).text);
}

static void section_queued(const struct visit *visit, const char *user,
                           const struct batches *queued)
{
    const size_t first = visit_offset(visit);
    AUTO_FREE char *own = address_of_named("user", user);
    AUTO_FREE char *address = xasprintf("%s&", own);

    frame_section(visit, "queued", "In the queue");
    if (queued->count == 0) {
        frame_empty(visit, "No job is queued.");
        return;
    }
    markup(visit->out,
           "</header><div "
           "class='wide'><table><tr><th>Cluster<th>Name<th>Submitted<th>" JOB_COUNT_HEADINGS
           "</tr>\n");
    for (size_t i = first; i < MIN(first + BATCHES_A_PAGE, queued->count); i++) {
        const struct job_counts counts = queued->items[i]->counts;

        begin_row(visit, queued->items[i], "QDate");
        frame_job_counts(visit, counts, counts.running + counts.idle + counts.held);
        markup(visit->out, "</tr>\n");
    }
    markup(visit->out, "</table></div>");
    frame_pager(visit, address, BATCHES_A_PAGE, queued->count);
    markup(visit->out, "</section>\n");
}

static void section_finished(const struct visit *visit, const struct batches *finished)
{
    frame_section(visit, "finished", "Lately finished");
    if (finished->count == 0) {
        frame_empty(visit, "No job has finished lately.");
        return;
    }
    markup(visit->out, "</header><div class='wide'><table><tr><th>Cluster<th>Name"
                       "<th class='long'>Its latest job ended</tr>\n");
    for (size_t i = 0; i < MIN(finished->count, MOST_FINISHED_BATCHES); i++) {
        begin_row(visit, finished->items[i], "EnteredCurrentStatus");
        markup(visit->out, "</tr>\n");
    }
    markup(visit->out, "</table></div></section>\n");
}

int page_user(struct visit *visit, struct error *error)
{
    AUTO_FREE char *user = visit_parameter(visit, "name");
    const struct strings users = { &user, 1, 1 };
    AUTO(expr) *of_submitters = NULL;
    AUTO(expr) *of_jobs = NULL;
    AUTO_AD_LIST submitters = { 0 };
    AUTO_BATCHES queued = { 0 };
    AUTO_BATCHES finished = { 0 };

    if (constraint_narrow_to_names(&of_submitters, "Name == $", &users, error) < 0 ||
        constraint_narrow_to_submitters(&of_jobs, &users, error) < 0 ||
        visit_collect(visit, "Submitter", "Name,ScheddName", of_submitters, &submitters, error) <
            0) {
        return -1;
    }
    frame_begin(visit, user);
    /* With nothing queued, nothing says which schedds the user has used. */
    for (size_t i = 0; i < MAX(submitters.count, 1); i++) {
        const char *schedd =
            submitters.count > 0 ? classad_string(submitters.items[i], "ScheddName", "") : "";

        if (ask_schedd(visit, schedd, of_jobs, &queued, &finished, error) < 0) {
            markup(visit->out, "<section class='trouble'><p>%s</p></section>\n", error->message);
        }
    }
    section_queued(visit, user, &queued);
    section_finished(visit, &finished);
    frame_end(visit);
    return 0;
}
