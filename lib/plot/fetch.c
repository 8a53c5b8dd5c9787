/* fetch.c - asks a schedd for the jobs of a picture. */
#include <errno.h>

#include "lib/classad/evaluate.h"
#include "lib/plot/label.h"
#include "lib/plot/sources.h"

struct harvest {
    struct chronicle *chronicle;
    size_t count;
    /* Jobs of the scheduler universe, which are drawn only if they turn out to have no nodes. */
    ARRAY(struct classad *) managers;
    struct map manager_ids;
    char *batch_name;
    size_t untold_count;
    char *log; /* of one of those */
};

static void take(struct harvest *harvest, const struct classad *ad)
{
    if (!chronicle_take_ad(harvest->chronicle, ad)) {
        const char *log = classad_string(ad, "DAGManNodesLog", classad_string(ad, "UserLog", NULL));

        harvest->untold_count++;
        if (harvest->log == NULL && log != NULL) {
            harvest->log = xstrdup(log);
        }
    }
}

static int on_ad(struct classad *ad, void *context, struct error *error)
{
    struct harvest *harvest = context;
    const struct job_id id = job_id_of(ad);

    (void)error;
    if (harvest->count++ == 0) {
        harvest->batch_name = xstrdup(classad_string(ad, "JobBatchName", ""));
    }
    /* A job that has just finished comes from both the queue and the history. */
    if (chronicle_find(harvest->chronicle, id) != NULL) {
        return 0;
    }
    if (classad_integer(ad, "JobUniverse", 0) != JOB_UNIVERSE_SCHEDULER) {
        take(harvest, ad);
    } else if (map_put(&harvest->manager_ids, label_of_job(id).text, harvest) == NULL) {
        ARRAY_PUSH(&harvest->managers, classad_ref(ad));
    }
    return 0;
}

/* With `wants_nodes`, it takes the nodes of the DAG that those jobs run, in their place. */
static int gather(struct harvest *harvest, struct client *schedd, struct job_id jobs,
                  bool wants_nodes, struct error *error)
{
    static const char *const commands[] = { "query-jobs", "query-history" };
    AUTO_FREE char *are_nodes = xasprintf("DAGManJobId == %d", jobs.cluster);

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        AUTO(classad) *request = message_header(commands[i]);

        classad_set_string(request, "Projection", chronicle_projection);
        if (wants_nodes) {
            classad_set_formula(request, "Constraint", are_nodes);
            classad_set_integer(request, "LowestCluster", jobs.cluster);
        } else {
            classad_set_string(request, "Jobs", label_of_job(jobs).text);
        }
        if (client_query(schedd, request, on_ad, harvest, NULL, error) < 0) {
            return -1;
        }
    }
    return 0;
}

/* Returns how many of them had nodes, or -1. The list grows as sub-DAGs are found. */
static int gather_nodes(struct harvest *harvest, struct client *schedd, struct error *error)
{
    int dags = 0;

    for (size_t i = 0; i < harvest->managers.count; i++) {
        const struct classad *manager = harvest->managers.items[i];
        const struct job_id id = job_id_of(manager);
        const size_t before = harvest->count;

        if (id.proc == 0 && gather(harvest, schedd, id, true, error) < 0) {
            return -1;
        }
        if (harvest->count == before) {
            take(harvest, manager);
        } else {
            dags++;
        }
    }
    return dags;
}

static void describe(const struct harvest *harvest, struct job_id jobs, bool is_dag)
{
    struct chronicle *chronicle = harvest->chronicle;
    const char *kind = is_dag ? "DAG" : jobs.proc == WHOLE_CLUSTER ? "Cluster" : "Job";

    if (chronicle->title == NULL) {
        chronicle->title = xasprintf("%s %s%s%s", kind, label_of_job(jobs).text,
                                     *harvest->batch_name ? ": " : "", harvest->batch_name);
    }
    if (chronicle->note == NULL && harvest->untold_count > 0) {
        chronicle->note = xasprintf(
            "Earlier runs, holds or suspensions of %s are not drawn: only a job's log has "
            "their times.%s%s",
            label_of_things(harvest->untold_count, "job").text,
            harvest->log ? " To see them: condor_plot " : "", harvest->log ?: "");
    }
}

static void harvest_release(struct harvest *harvest)
{
    ARRAY_FOREACH(manager, &harvest->managers) {
        classad_unref(*manager);
    }
    ARRAY_RELEASE(&harvest->managers);
    map_release(&harvest->manager_ids);
    free(harvest->batch_name);
    free(harvest->log);
}

int chronicle_fetch(struct chronicle *chronicle, struct client *schedd, struct job_id jobs,
                    struct error *error)
{
    __attribute__((cleanup(harvest_release))) struct harvest harvest = { .chronicle = chronicle };

    if (gather(&harvest, schedd, jobs, false, error) < 0) {
        return -1;
    }
    if (harvest.count == 0) {
        error_format(error, ENOENT, "neither the queue nor the history has a %s %s",
                     jobs.proc == WHOLE_CLUSTER ? "cluster" : "job", label_of_job(jobs).text);
        return -1;
    }

    const int dags = gather_nodes(&harvest, schedd, error);

    if (dags < 0) {
        return -1;
    }
    describe(&harvest, jobs, dags > 0);
    return 0;
}
