#include "daemons/dagman/submitter.h"

#include <inttypes.h>

#include "daemons/dagman/job_stamp.h"
#include "daemons/dagman/jobstate.h"
#include "daemons/dagman/narration.h"
#include "daemons/dagman/nodes_log.h"
#include "daemons/dagman/out.h"
#include "daemons/dagman/schedd_link.h"
#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/dag/description.h"
#include "lib/dag/manager_job.h"

enum {
    BATCH_NODES = 64,
    REMEMBERED_WARNINGS = 1000,
};

struct slices {
    ARRAY_FIELDS(struct buffer);
};

struct submitter {
    struct dagman *dagman;
    struct strings defaults;
    struct strings overrides;
    struct map warnings; /* each is written once */

    struct dag_indexes batch;
    size_t suspects; /* of a refused batch: so many nodes go alone, to find the one at fault */
    struct buffer
        tail; /* the last slice of the last node, which carries the commit if it is last */
    bool has_begun;
};

/* One node's jobs, which are sent only once the whole description has been read. */
struct draft_cluster {
    struct submitter *submitter;
    struct job_stamp *stamp;
    int32_t id;
    struct slices slices;
};

static void add_inherited(const struct dagman *dagman, const char *command, const char *attribute,
                          struct strings *lines)
{
    const char *value = classad_string(dagman->own_ad, attribute, NULL);
    AUTO_BUFFER line = { 0 };

    if (value != NULL) {
        buffer_printf(&line, "%s = ", command);
        dag_add_literal(&line, value);
        strings_add(lines, line.data);
    }
}

struct submitter *submitter_new(struct dagman *dagman)
{
    const enum dag_choice suppresses = dagman->options.suppresses_notification;
    struct submitter *submitter = NEW(struct submitter);

    submitter->dagman = dagman;
    add_inherited(dagman, "accounting_group", "AcctGroup", &submitter->defaults);
    add_inherited(dagman, "accounting_group_user", "AcctGroupUser", &submitter->defaults);
    if (config_boolean(dagman->config, "DAGMAN_SUPPRESS_JOB_LOGS")) {
        strings_add(&submitter->overrides, "log =");
    }
    if (suppresses == DAG_UNSAID ? config_boolean(dagman->config, "DAGMAN_SUPPRESS_NOTIFICATION")
                                 : suppresses == DAG_YES) {
        strings_add(&submitter->overrides, "notification = never");
    }
    return submitter;
}

static struct classad *on_begin(void *context, struct error *error)
{
    struct draft_cluster *draft = context;
    struct submitter *submitter = draft->submitter;
    struct schedd_link *link = submitter->dagman->link;
    AUTO(classad) *jobs = message_header("submit-jobs");
    AUTO(classad) *begin = message_header("submit-begin");
    AUTO_BUFFER tail = submitter->tail;

    submitter->tail = (struct buffer){ 0 };
    submitter->has_begun = true;
    if (tail.length > 0 && schedd_link_send(link, jobs, &tail, error) < 0) {
        return NULL;
    }

    struct classad *grant = schedd_link_call(link, begin, NULL, error);

    draft->id = grant ? (int32_t)classad_integer(grant, "ClusterId", -1) : -1;
    return grant;
}

static int on_job(const struct classad *job, int32_t proc, void *context, struct error *error)
{
    struct draft_cluster *draft = context;
    struct slices *slices = &draft->slices;

    if (proc == 1 &&
        config_boolean(draft->submitter->dagman->config, "DAGMAN_PROHIBIT_MULTI_JOBS")) {
        return error_set(error, "a node may have only one job (DAGMAN_PROHIBIT_MULTI_JOBS)");
    }
    if (proc >= config_integer(draft->submitter->dagman->config, "MAX_JOBS_PER_SUBMISSION")) {
        return error_set(error, "a node may have at most %d jobs (MAX_JOBS_PER_SUBMISSION)", proc);
    }
    if (slices->count == 0 || slices->items[slices->count - 1].length >= FRAME_SLICE_BYTES) {
        ARRAY_PUSH(slices, (struct buffer){ 0 });
    }
    job_stamp_encode(draft->stamp, job, proc, &slices->items[slices->count - 1]);
    return 0;
}

static void on_warning(const char *message, void *context)
{
    struct map *seen = &((struct draft_cluster *)context)->submitter->warnings;

    if (map_count(seen) < REMEMBERED_WARNINGS && map_put(seen, message, seen) == NULL) {
        out_tell("Submit warning: %s", message);
    }
}

static int32_t dag_priority(const struct dagman *dagman)
{
    const struct dag_number *given = &dagman->options.priority;

    return (int32_t)(given->is_given ? given->value
                                     : config_integer(dagman->config, "DAGMAN_DEFAULT_PRIORITY"));
}

static int prepare_subdag(const struct dagman *dagman, uint32_t node, struct error *error)
{
    const struct dag_node *plan = dagman_node(dagman, node);
    AUTO_DAG_OPTIONS options = dag_options_inherited(&dagman->options, plan->source->name);
    AUTO_DAG_PREPARATION preparation = { 0 };

    if (plan->kind != DAG_SUBDAG ||
        !config_boolean(dagman->config, "DAGMAN_GENERATE_SUBDAG_SUBMITS")) {
        return 0;
    }

    AUTO_HOME home_fd = dag_enter_folder(plan->folder, error);

    options.priority.value = dag_job_priority(plan, dag_priority(dagman));
    options.priority.is_given = options.priority.value != 0;
    /* A retry goes on from the sub-DAG's rescue file. */
    options.is_forced = options.is_forced && dagman->run->nodes[node].attempt->retry == 0;
    return home_fd < 0 ? -1 : dag_prepare(&options, out_warn, &preparation, error);
}

static int send_slices(struct submitter *submitter, struct slices *slices, struct error *error)
{
    submitter->tail = slices->items[--slices->count];
    ARRAY_FOREACH(slice, slices) {
        AUTO(classad) *header = message_header("submit-jobs");
        AUTO(classad) *answer = schedd_link_call(submitter->dagman->link, header, slice, error);

        if (answer == NULL) {
            return -1;
        }
    }
    return 0;
}

static int stage(struct submitter *submitter, uint32_t node, struct error *error)
{
    static const struct submit_hooks hooks = { .begin = on_begin,
                                               .add_job = on_job,
                                               .warn = on_warning };
    struct dagman *dagman = submitter->dagman;
    AUTO(job_stamp) *stamp = job_stamp_new(dagman, node, error);
    struct draft_cluster draft = { submitter, .stamp = stamp };
    const struct dag_submit submit = {
        .config = dagman->config,
        .hooks = &hooks,
        .context = &draft,
        .defaults = &submitter->defaults,
        .overrides = &submitter->overrides,
        .dagman_id = dagman->id.cluster,
        .retry = dagman->run->nodes[node].attempt->retry,
        .priority = dag_priority(dagman),
        .dag_status = dagman->run->status,
        .failed_count = dagman->run->counts[NODE_FAILED],
    };

    if (stamp == NULL || prepare_subdag(dagman, node, error) < 0) {
        return -1;
    }

    const int64_t count = dag_submit_node(dagman->dag, dagman_node(dagman, node), &submit, error);
    const int status = count < 0 ? -1 : send_slices(submitter, &draft.slices, error);

    if (status == 0) {
        run_submitting(dagman->run, node, draft.id, (int32_t)count);
        out_tell("\tassigned HTCondor ID (%d.0.0)", draft.id);
    }
    ARRAY_FOREACH(slice, &draft.slices) {
        buffer_release(slice);
    }
    ARRAY_RELEASE(&draft.slices);
    return status;
}

static void blame(struct dagman *dagman, uint32_t node, const struct error *error)
{
    const int64_t wait_ms = run_submit_failed(dagman->run, node, clock_steady_ms());
    const int32_t tries = dagman->run->nodes[node].attempt->submit_failures;

    out_say("ERROR: submit attempt failed");
    narrate_obstacle(dagman, node, error);
    jobstate_add(dagman->jobstate, node, "SUBMIT_FAILURE", last_job_of(NULL));
    if (wait_ms < 0) {
        out_say("Job submit failed after %d tr%s.", tries, tries == 1 ? "y" : "ies");
        nodes_log_add_submit_failure(dagman->log, node);
    } else {
        out_say("Job submit try %d/%" PRId64 " failed, will try again in >= %" PRId64 " second%s.",
                tries, dagman->run->rules.submit_attempts, wait_ms / 1000, tries == 1 ? "" : "s");
    }
}

static void forget_batch(struct submitter *submitter)
{
    submitter->batch.count = 0;
    submitter->has_begun = false;
    buffer_release(&submitter->tail);
}

/* The connection has gone, and the batch with it. */
static void lose_batch(struct submitter *submitter, const struct error *error)
{
    struct dagman *dagman = submitter->dagman;
    const bool was_refused = schedd_link_was_refused(dagman->link);

    if (was_refused && submitter->batch.count == 1) {
        blame(dagman, submitter->batch.items[0], error);
        forget_batch(submitter);
        return;
    }
    out_warn(error->message);
    submitter->suspects = was_refused ? submitter->batch.count : submitter->suspects;
    ARRAY_FOREACH(node, &submitter->batch) {
        if (dagman->run->nodes[*node].attempt->cluster < 0) {
            run_submit_undone(dagman->run, *node);
        }
    }
    forget_batch(submitter);
}

bool submitter_add(struct submitter *submitter, uint32_t node)
{
    struct dagman *dagman = submitter->dagman;
    struct error error;

    out_tell("Submitting HTCondor Node %s job(s)...", dagman_node(dagman, node)->name);
    if (dagman_node(dagman, node)->is_noop) {
        nodes_log_add_pretended_job(dagman->log, node);
        return true;
    }
    ARRAY_PUSH(&submitter->batch, node);
    if (stage(submitter, node, &error) < 0) {
        if (!schedd_link_is_open(dagman->link)) {
            lose_batch(submitter, &error);
            return false;
        }
        submitter->batch.count--;
        blame(dagman, node, &error);
    }
    if (submitter->suspects > 0) {
        submitter->suspects--;
        return false;
    }
    return submitter->batch.count < BATCH_NODES;
}

void submitter_commit(struct submitter *submitter)
{
    struct error error;

    if (!submitter->has_begun) {
        return;
    }

    AUTO(classad) *header = message_header("submit-jobs");

    classad_set_boolean(header, "Commit", true);

    AUTO(classad) *answer =
        schedd_link_call(submitter->dagman->link, header, &submitter->tail, &error);

    if (answer == NULL) {
        lose_batch(submitter, &error);
        return;
    }
    if (classad_string(answer, "Warning", NULL) != NULL) {
        out_warn(classad_string(answer, "Warning", ""));
    }
    forget_batch(submitter);
}
