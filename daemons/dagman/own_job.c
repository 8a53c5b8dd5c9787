#include "daemons/dagman/own_job.h"

#include <string.h>

#include "daemons/dagman/ending.h"
#include "daemons/dagman/narration.h"
#include "daemons/dagman/schedd_link.h"
#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"

static const char *const throttle_attributes[THROTTLE_COUNT] = {
    [THROTTLE_IDLE] = "DAGMan_MaxIdle",        [THROTTLE_JOBS] = "DAGMan_MaxJobs",
    [THROTTLE_PRE] = "DAGMan_MaxPreScripts",   [THROTTLE_POST] = "DAGMan_MaxPostScripts",
    [THROTTLE_HOLD] = "DAGMan_MaxHoldScripts",
};

static const char *const count_attributes[NODE_STATES] = {
    [NODE_WAITING] = "DAG_NodesUnready", [NODE_READY] = "DAG_NodesReady",
    [NODE_PRE] = "DAG_NodesPrerun",      [NODE_SUBMITTED] = "DAG_NodesQueued",
    [NODE_POST] = "DAG_NodesPostrun",    [NODE_DONE] = "DAG_NodesDone",
    [NODE_FAILED] = "DAG_NodesFailed",   [NODE_FUTILE] = "DAG_NodesFutile",
};

struct classad *own_job_fetch(struct dagman *dagman, struct error *error)
{
    AUTO_FREE char *id = xasprintf("%d.%d", dagman->id.cluster, dagman->id.proc);
    AUTO_ADS found = { 0 };

    if (dagman->id.cluster > 0 &&
        schedd_link_find(dagman->link, &(struct job_search){ .jobs = id }, &found, error) < 0) {
        return NULL;
    }
    return found.count > 0 ? classad_ref(found.items[0]) : classad_new();
}

/* An exit that a hold overtakes is not recorded, and the ad then still has the one before. */
int64_t own_job_unfinished_run(const struct classad *ad)
{
    const int64_t status = classad_integer(ad, "ExitCode", -1);
    const bool has_exited = status >= 0 && classad_integer(ad, "NumJobCompletions", 0) >
                                               classad_integer(ad, "DAG_EarlierExits", 0);
    const bool was_vacated =
        status == EXIT_RESTART && classad_integer(ad, "DAG_Status", 0) != STATUS_ABORTED;

    return has_exited && !was_vacated ? -1 : classad_integer(ad, "DAG_RescueNumber", -1);
}

static void put_progress(const struct run *run, struct classad *ad)
{
    int64_t submitted = 0;

    for (enum node_state state = 0; state < NODE_STATES; state++) {
        classad_set_integer(ad, count_attributes[state], run->counts[state]);
    }
    for (enum job_state state = 0; state < JOB_STATES; state++) {
        submitted += run->job_counts[state];
    }
    classad_set_integer(ad, "DAG_NodesTotal", run_total(run));
    classad_set_integer(ad, "DAG_NodesHoldrun", run->scripts_running[DAG_HOLD]);
    classad_set_integer(ad, "DAG_JobsSubmitted", submitted);
    classad_set_integer(ad, "DAG_JobsIdle", run->job_counts[JOB_STATE_IDLE]);
    classad_set_integer(ad, "DAG_JobsRunning", run->job_counts[JOB_STATE_RUNNING]);
    classad_set_integer(ad, "DAG_JobsHeld", run->job_counts[JOB_STATE_HELD]);
    classad_set_integer(ad, "DAG_JobsCompleted", run->jobs_succeeded);
    classad_set_integer(ad, "DAG_Status",
                        run->is_halted && run->phase == PHASE_MAIN ? STATUS_HALTED : run->status);
    classad_set_integer(ad, "DAG_InRecovery", 0);
    classad_set_integer(ad, "DAG_AdUpdateTime", clock_wall_s());
}

static int edit(struct dagman *dagman, const struct classad *changes, struct error *error)
{
    return dagman->id.cluster > 0 ? schedd_link_edit(dagman->link, dagman->id, changes, error) : 0;
}

static void name_batch(const struct dagman *dagman, const char *attribute, const char *given,
                       const char *usual, struct classad *changes)
{
    if (given != NULL ||
        (classad_lookup(dagman->own_ad, attribute) == NULL && dagman->id.cluster > 0)) {
        classad_set_string(changes, attribute, given ?: usual);
    }
}

int own_job_begin(struct dagman *dagman, struct error *error)
{
    const struct dag_options *options = &dagman->options;
    AUTO_FREE char *name =
        xasprintf("%s+%d", basename(options->files.items[0]), dagman->id.cluster);
    AUTO_FREE char *id = xasprintf("%d.%d", dagman->id.cluster, dagman->id.proc);
    AUTO(classad) *changes = classad_new();

    name_batch(dagman, "JobBatchName", options->batch_name, name, changes);
    name_batch(dagman, "JobBatchId", options->batch_id, id, changes);
    classad_set_integer(changes, "DAG_RescueNumber", dagman->rescue_number);
    classad_set_integer(changes, "DAG_EarlierExits",
                        classad_integer(dagman->own_ad, "NumJobCompletions", 0));
    for (enum dag_throttle throttle = 0; throttle < THROTTLE_COUNT; throttle++) {
        classad_set_integer(changes, throttle_attributes[throttle],
                            dagman->run->rules.most[throttle]);
    }
    classad_update(dagman->own_ad, changes);
    put_progress(dagman->run, changes);
    return edit(dagman, changes, error);
}

/* Only DAGMan knows of a script or a submit that has failed. The nodes are searched once. */
static void put_first_failure(struct dagman *dagman, struct classad *ad)
{
    static const char name[] = "DAG_FirstFailure";
    const struct run *run = dagman->run;

    for (uint32_t node = 0; run->counts[NODE_FAILED] > 0 && node < run->dag->nodes.count &&
                            classad_lookup(dagman->own_ad, name) == NULL;
         node++) {
        if (run->nodes[node].state == NODE_FAILED &&
            dagman_node(dagman, node)->kind != DAG_SERVICE) {
            AUTO_FREE char *cause = describe_failure(dagman, node);
            AUTO_FREE char *text = xasprintf("%s: %.2000s", dagman_node(dagman, node)->name, cause);

            classad_set_string(dagman->own_ad, name, text);
        }
    }
    if (classad_lookup(dagman->own_ad, name) != NULL) {
        classad_set(ad, name, classad_lookup(dagman->own_ad, name));
    }
}

int own_job_show_progress(struct dagman *dagman, struct error *error)
{
    AUTO(classad) *changes = classad_new();

    put_progress(dagman->run, changes);
    put_first_failure(dagman, changes);
    return edit(dagman, changes, error);
}

void own_job_read_throttles(const struct classad *ad, struct rules *rules)
{
    for (enum dag_throttle throttle = 0; throttle < THROTTLE_COUNT; throttle++) {
        const int64_t most = classad_integer(ad, throttle_attributes[throttle], -1);

        rules->most[throttle] = most >= 0 ? most : rules->most[throttle];
    }
}
