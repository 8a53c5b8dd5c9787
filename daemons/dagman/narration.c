#include "daemons/dagman/narration.h"

#include "daemons/dagman/jobstate.h"
#include "daemons/dagman/out.h"
#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"

static const char *const event_names[] = {
    [EVENT_SUBMIT] = "SUBMIT",
    [EVENT_EXECUTE] = "EXECUTE",
    [EVENT_EVICTED] = "JOB_EVICTED",
    [EVENT_TERMINATED] = "JOB_TERMINATED",
    [EVENT_SHADOW_EXCEPTION] = "SHADOW_EXCEPTION",
    [EVENT_GENERIC] = "GENERIC",
    [EVENT_ABORTED] = "JOB_ABORTED",
    [EVENT_SUSPENDED] = "JOB_SUSPENDED",
    [EVENT_UNSUSPENDED] = "JOB_UNSUSPENDED",
    [EVENT_HELD] = "JOB_HELD",
    [EVENT_RELEASED] = "JOB_RELEASED",
    [EVENT_POST_SCRIPT] = "POST_SCRIPT_TERMINATED",
    [EVENT_RECONNECT_FAILED] = "JOB_RECONNECT_FAILED",
    [EVENT_PRE_SKIP] = "PRESKIP",
    [EVENT_CLUSTER_SUBMIT] = "CLUSTER_SUBMIT",
    [EVENT_CLUSTER_REMOVE] = "CLUSTER_REMOVE",
};

struct job_id last_job_of(const struct attempt *attempt)
{
    if (attempt == NULL || attempt->cluster < 0) {
        return (struct job_id){ -1, -1 };
    }
    return attempt->cluster == PRETENDED_JOB.cluster
               ? PRETENDED_JOB
               : (struct job_id){ attempt->cluster, (int32_t)attempt->jobs.count - 1 };
}

static const char *sort_of(int32_t value)
{
    return value < 0 ? "signal" : "status";
}

static void tell_script_end(const char *name, enum dag_script_kind kind, int32_t value)
{
    if (value == 0) {
        out_tell("%s Script of node %s completed successfully.", dag_script_names[kind], name);
    } else {
        out_tell("%s Script of node %s failed with %s %d", dag_script_names[kind], name,
                 sort_of(value), abs(value));
    }
}

void narrate_event(struct dagman *dagman, uint32_t node, const struct event *event,
                   const struct classad *details, int32_t value)
{
    const char *name = dagman_node(dagman, node)->name;
    const char *kind =
        (size_t)event->kind < COUNT_OF(event_names) ? event_names[event->kind] : NULL;
    const struct job_id id = event->id;

    if (kind == NULL) {
        return;
    }

    const int64_t time_s = event_time_s(event, clock_wall_s());

    out_tell("Event: ULOG_%s for HTCondor Node %s (%d.%d.0) {%s}", kind, name, id.cluster, id.proc,
             out_time(time_s).text);
    jobstate_set_event_time(dagman->jobstate, dagman->is_replaying ? time_s : 0);
    jobstate_add(dagman->jobstate, node, kind, id);
    if (event->kind == EVENT_HELD) {
        out_tell("  Hold reason: %s", classad_string(details, "HoldReason", "(unknown)"));
    } else if (event->kind == EVENT_ABORTED) {
        out_tell("  Abort reason: %s", classad_string(details, "Reason", "(unknown)"));
    } else if (event->kind == EVENT_TERMINATED && value == 0) {
        out_tell("Node %s job proc (%d.%d.0) completed successfully.", name, id.cluster, id.proc);
    } else if (event->kind == EVENT_TERMINATED) {
        out_tell("Node %s job proc (%d.%d.0) failed with %s %d.", name, id.cluster, id.proc,
                 sort_of(value), abs(value));
    } else if (event->kind == EVENT_POST_SCRIPT) {
        tell_script_end(name, DAG_POST, value);
        jobstate_add(dagman->jobstate, node, value ? "POST_SCRIPT_FAILURE" : "POST_SCRIPT_SUCCESS",
                     id);
    }
}

void narrate_script_start(struct dagman *dagman, uint32_t node, enum dag_script_kind kind)
{
    out_tell("Running %s script of Node %s...", dag_script_names[kind],
             dagman_node(dagman, node)->name);
    if (kind != DAG_HOLD) {
        jobstate_add(dagman->jobstate, node,
                     kind == DAG_PRE ? "PRE_SCRIPT_STARTED" : "POST_SCRIPT_STARTED",
                     last_job_of(dagman->run->nodes[node].attempt));
    }
}

/* A POST script's end is told with its event. */
void narrate_script_end(struct dagman *dagman, uint32_t node, enum dag_script_kind kind,
                        int32_t value)
{
    const struct dag_node *plan = dagman_node(dagman, node);

    if (kind != DAG_POST) {
        tell_script_end(plan->name, kind, value);
    }
    if (kind == DAG_PRE) {
        jobstate_add(dagman->jobstate, node, value ? "PRE_SCRIPT_FAILURE" : "PRE_SCRIPT_SUCCESS",
                     last_job_of(NULL));
    }
    if (kind == DAG_PRE && value == plan->pre_skip) {
        out_tell("PRE_SKIP return value %d indicates we are done (successfully) with node %s",
                 value, plan->name);
    }
}

static void forget_obstacle(struct dagman *dagman, uint32_t node)
{
    free(map_remove(&dagman->explanations, dagman_node(dagman, node)->name));
}

void narrate_obstacle(struct dagman *dagman, uint32_t node, const struct error *error)
{
    out_error(error);
    free(map_put(&dagman->explanations, dagman_node(dagman, node)->name, xstrdup(error->message)));
}

void narrate_note(struct dagman *dagman, enum run_note note, uint32_t node)
{
    const struct dag_node *plan = dagman_node(dagman, node);
    const struct attempt *attempt = dagman->run->nodes[node].attempt;

    if (note == NOTE_JOBS_ENDED && attempt->cluster >= 0) {
        forget_obstacle(dagman, node);
        jobstate_add_result(dagman->jobstate, node, attempt->value);
        if (attempt->value == 0) {
            out_tell("Node %s job completed", plan->name);
        }
    } else if (note == NOTE_RETRYING) {
        forget_obstacle(dagman, node);
        jobstate_begin_attempt(dagman->jobstate, node);
        out_tell("Retrying node %s (retry #%d of %d)...", plan->name, attempt->retry,
                 plan->retries);
    } else if (note == NOTE_ABORTING) {
        out_say("Aborting DAG because we got the ABORT exit value %d from node %s", attempt->value,
                plan->name);
    } else if (note == NOTE_DONE) {
        forget_obstacle(dagman, node);
    }
}

static void add_job_failure(const struct attempt *attempt, struct buffer *out)
{
    if (attempt->value == VALUE_NOT_SUBMITTED) {
        buffer_add_text(out, "Job submit failed");
    } else if (attempt->value == VALUE_REMOVED) {
        buffer_printf(out, "HTCondor reported ULOG_JOB_ABORTED event for job proc (%d.%d.0)",
                      attempt->cluster, attempt->first_failed);
    } else {
        buffer_printf(out, "Job proc (%d.%d.0) failed with %s %d", attempt->cluster,
                      attempt->first_failed, sort_of(attempt->value), abs(attempt->value));
    }
}

char *describe_failure(const struct dagman *dagman, uint32_t node)
{
    const struct attempt *attempt = dagman->run->nodes[node].attempt;
    const char *explanation = map_get(&dagman->explanations, dagman_node(dagman, node)->name);
    AUTO_BUFFER text = { 0 };

    if (attempt->stage == STAGE_JOBS) {
        add_job_failure(attempt, &text);
    } else if (attempt->stage == STAGE_STOP) {
        buffer_add_text(&text, "The DAG was stopped before the node had ended");
    } else {
        buffer_printf(&text, "%s Script failed with %s %d",
                      attempt->stage == STAGE_PRE ? "PRE" : "POST", sort_of(attempt->value),
                      abs(attempt->value));
    }
    if (attempt->retry > 0) {
        buffer_printf(&text, " (after %d node retries)", attempt->retry);
    }
    if (explanation != NULL) {
        buffer_printf(&text, ": %s", explanation);
    }
    return buffer_take(&text);
}
