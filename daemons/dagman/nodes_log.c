#include "daemons/dagman/nodes_log.h"

#include <fcntl.h>
#include <unistd.h>

#include "daemons/dagman/narration.h"
#include "daemons/dagman/out.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/eventlog/reader.h"

#define NODE_NOTE "DAG Node: "
/* HTCondor has no events for these two, and so forgets them. Ours are generic ones that read
 * "DAG Node: NAME WORD VALUE". */
#define PRE_FAILED "PRE_SCRIPT_FAILURE"
#define SUBMIT_FAILED "SUBMIT_FAILURE"

struct nodes_log {
    struct dagman *dagman;
    char *path;
    struct event_reader *reader;
    int32_t stale_cluster;
    struct buffer unwritten;
    bool needs_sync; /* what follows from an event of ours must not outlast it in a crash */
};

struct nodes_log *nodes_log_new(struct dagman *dagman, const char *path)
{
    struct nodes_log *log = NEW(struct nodes_log);

    *log = (struct nodes_log){ .dagman = dagman, .path = xstrdup(path) };
    return log;
}

const char *nodes_log_path(const struct nodes_log *log)
{
    return log->path;
}

static int open_to_write(const struct nodes_log *log, int flags)
{
    return open(log->path, flags | O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0664);
}

int nodes_log_clear(struct nodes_log *log, struct error *error)
{
    AUTO_CLOSE int fd = open_to_write(log, O_TRUNC);

    return fd < 0 || fsync(fd) < 0 ? error_set_errno(error, "cannot write %s", log->path) : 0;
}

int nodes_log_open(struct nodes_log *log, int32_t stale_cluster, struct error *error)
{
    AUTO_CLOSE int fd = open_to_write(log, 0);

    if (fd < 0) {
        return error_set_errno(error, "cannot write %s", log->path);
    }
    log->stale_cluster = stale_cluster;
    log->reader = event_reader_open(log->path, error);
    return log->reader ? 0 : -1;
}

static void add(struct nodes_log *log, enum event_kind kind, struct job_id id,
                const struct classad *details)
{
    event_write(kind, id, clock_wall_s(), details, &log->unwritten);
    timer_soon(log->dagman->step);
}

/* A new ad with that attribute set to the node's note, followed by `more`. */
static struct classad *noting(const struct nodes_log *log, uint32_t node, const char *attribute,
                              const char *more)
{
    AUTO_FREE char *note = xasprintf(NODE_NOTE "%s%s", dagman_node(log->dagman, node)->name, more);
    struct classad *details = classad_new();

    classad_set_string(details, attribute, note);
    return details;
}

static void put_value(struct classad *details, int32_t value)
{
    classad_set_boolean(details, "TerminatedNormally", value >= 0);
    classad_set_integer(details, value >= 0 ? "ReturnValue" : "TerminatedBySignal", abs(value));
}

static int32_t value_in(const struct classad *details)
{
    const bool has_exited = classad_boolean(details, "TerminatedNormally", false);
    const int64_t number =
        classad_integer(details, has_exited ? "ReturnValue" : "TerminatedBySignal", 1);

    if (number < !has_exited || number > UINT8_MAX) {
        return 1;
    }
    return (int32_t)(has_exited ? number : -number);
}

void nodes_log_add_pretended_job(struct nodes_log *log, uint32_t node)
{
    AUTO(classad) *details = noting(log, node, "LogNotes", "");

    classad_set_string(details, "SubmitHost", "<dummy-submit-for-noop-job>");
    put_value(details, 0);
    add(log, EVENT_SUBMIT, PRETENDED_JOB, details);
    add(log, EVENT_TERMINATED, PRETENDED_JOB, details);
}

static void add_generic(struct nodes_log *log, uint32_t node, const char *word, int32_t value)
{
    AUTO_FREE char *more = xasprintf(" %s %d", word, value);
    AUTO(classad) *details = noting(log, node, "Info", more);

    add(log, EVENT_GENERIC, PRETENDED_JOB, details);
    log->needs_sync = true;
}

void nodes_log_add_script_end(struct nodes_log *log, uint32_t node, enum dag_script_kind kind,
                              int32_t value)
{
    const struct dag_node *plan = dagman_node(log->dagman, node);
    AUTO(classad) *details = noting(log, node, "SkipEventLogNotes", "");

    log->needs_sync = true;
    if (kind == DAG_POST) {
        classad_set_string(details, "DAGNodeName", plan->name);
        put_value(details, value);
        add(log, EVENT_POST_SCRIPT, last_job_of(log->dagman->run->nodes[node].attempt), details);
    } else if (value == plan->pre_skip) {
        add(log, EVENT_PRE_SKIP, PRETENDED_JOB, details);
    } else {
        add_generic(log, node, PRE_FAILED, value);
    }
}

void nodes_log_add_submit_failure(struct nodes_log *log, uint32_t node)
{
    add_generic(log, node, SUBMIT_FAILED, VALUE_NOT_SUBMITTED);
}

void nodes_log_add_loss(struct nodes_log *log, struct job_id job)
{
    AUTO(classad) *details = classad_new();

    classad_set_string(details, "Reason", "it has left the queue, and its end was never logged");
    add(log, job.proc == WHOLE_CLUSTER ? EVENT_CLUSTER_REMOVE : EVENT_ABORTED, job, details);
    log->needs_sync = true;
}

/* What a full disk cuts off is written later, so that the event is whole unless another writer has
 * come between. */
static int write_added(struct nodes_log *log, struct error *error)
{
    if (log->unwritten.length == 0 && !log->needs_sync) {
        return 0;
    }

    AUTO_CLOSE int fd = open_to_write(log, 0);

    while (fd >= 0 && log->unwritten.length > 0) {
        const ssize_t count = write(fd, log->unwritten.data, log->unwritten.length);

        if (count < 0) {
            break;
        }
        buffer_drop(&log->unwritten, count);
    }
    if (fd < 0 || log->unwritten.length > 0 || (log->needs_sync && fdatasync(fd) < 0)) {
        return error_set_errno(error, "cannot write %s", log->path);
    }
    log->needs_sync = false;
    return 0;
}

static const struct dag_node *named_in(const struct nodes_log *log, const struct classad *details,
                                       const char *attribute)
{
    const char *name = text_after(classad_string(details, attribute, ""), NODE_NOTE);

    return name ? dag_find_node(log->dagman->dag, name) : NULL;
}

static void take_generic(const struct nodes_log *log, const struct classad *details)
{
    const struct dagman *dagman = log->dagman;
    AUTO_STRINGS words = { 0 };
    int64_t value = 0;

    text_split(text_after(classad_string(details, "Info", ""), NODE_NOTE) ?: "", " ", &words);

    const struct dag_node *node =
        words.count == 3 ? dag_find_node(dagman->dag, *words.items) : NULL;

    if (node == NULL || !text_to_integer(words.items[2], INT16_MIN + 1, INT16_MAX, &value)) {
        return;
    }
    if (text_equal(words.items[1], PRE_FAILED)) {
        run_script_ended(dagman->run, dag_index_of(dagman->dag, node), DAG_PRE, (int32_t)value);
    } else if (text_equal(words.items[1], SUBMIT_FAILED)) {
        run_submit_given_up(dagman->run, dag_index_of(dagman->dag, node));
    }
}

/* JOB_STATES for an event that leaves the job as it is. */
static enum job_state state_after(int kind)
{
    switch (kind) {
    case EVENT_EXECUTE:
        return JOB_STATE_RUNNING;
    case EVENT_EVICTED:
    case EVENT_SHADOW_EXCEPTION:
    case EVENT_RECONNECT_FAILED:
    case EVENT_RELEASED:
        return JOB_STATE_IDLE;
    case EVENT_HELD:
        return JOB_STATE_HELD;
    case EVENT_TERMINATED:
    case EVENT_ABORTED:
        return JOB_STATE_ENDED;
    default:
        return JOB_STATES;
    }
}

static const struct dag_node *subject_of(const struct nodes_log *log, const struct event *event,
                                         const struct classad *details)
{
    switch (event->kind) {
    case EVENT_SUBMIT:
    case EVENT_CLUSTER_SUBMIT:
        return event->id.cluster > log->stale_cluster || event->id.cluster == PRETENDED_JOB.cluster
                   ? named_in(log, details, "LogNotes")
                   : NULL;
    case EVENT_PRE_SKIP:
        return named_in(log, details, "SkipEventLogNotes");
    case EVENT_POST_SCRIPT:
        return dag_find_node(log->dagman->dag, classad_string(details, "DAGNodeName", ""));
    default:
        return run_node_of(log->dagman->run, event->id);
    }
}

static void take(const struct nodes_log *log, const struct event *event)
{
    struct dagman *dagman = log->dagman;
    AUTO(classad) *details = event_details(event);
    const struct dag_node *subject = subject_of(log, event, details);
    const int32_t value = event->kind == EVENT_ABORTED ? VALUE_REMOVED : value_in(details);

    if (event->kind == EVENT_GENERIC && event->id.cluster == PRETENDED_JOB.cluster) {
        take_generic(log, details);
        return;
    }
    if (subject == NULL) {
        return;
    }

    const uint32_t node = dag_index_of(dagman->dag, subject);

    narrate_event(dagman, node, event, details, value);
    if (event->kind == EVENT_SUBMIT || event->kind == EVENT_CLUSTER_SUBMIT) {
        run_job_submitted(dagman->run, node, event->id);
    } else if (event->kind == EVENT_CLUSTER_REMOVE) {
        run_factory_ended(dagman->run, event->id.cluster,
                          classad_integer(details, "Completion", 0) == COMPLETION_COMPLETE);
    } else if (event->kind == EVENT_POST_SCRIPT) {
        run_script_ended(dagman->run, node, DAG_POST, value);
    } else if (event->kind == EVENT_PRE_SKIP && subject->pre_skip != DAG_NO_VALUE) {
        run_script_ended(dagman->run, node, DAG_PRE, subject->pre_skip);
    } else if (state_after(event->kind) != JOB_STATES) {
        run_job_changed(dagman->run, event->id, state_after(event->kind), value);
    }
}

int nodes_log_read(struct nodes_log *log, struct error *error)
{
    struct event event;

    if (write_added(log, error) < 0) {
        return -1;
    }
    while (true) {
        switch (event_reader_next(log->reader, &event, error)) {
        case EVENT_FOUND:
            take(log, &event);
            break;
        case EVENT_SKIPPED:
            out_warn(error->message);
            break;
        case EVENT_NOT_YET:
            return 0;
        case EVENT_FAILED:
            return -1;
        }
    }
}
