/* run.h - one run of a DAG: a pure state machine, which is told what has happened and asked what
 * to do next.
 *
 *   WAITING --> PRE --> READY --> SUBMITTED --> POST --> DONE
 *      |         ^                                |
 *      v         +------------- a retry ----------+----> FAILED
 *    FUTILE
 *
 * PRE and POST include the wait for a script's turn. What has happened can also be told without its
 * having been asked for, and that is all that recovery does. No step looks at more than the nodes
 * next to one, except the start and a stop. */
#pragma once

#include "lib/base/heap.h"
#include "lib/dag/options.h"
#include "lib/job/job_id.h"

/* The values are those of the node status file. */
enum node_state {
    NODE_WAITING,
    NODE_READY,
    NODE_PRE,
    NODE_SUBMITTED,
    NODE_POST,
    NODE_DONE,
    NODE_FAILED,
    NODE_FUTILE,
    NODE_STATES,
};

/* The values of DAG_Status. */
enum run_status {
    STATUS_OK = 0,
    STATUS_ERROR = 1,
    STATUS_NODE_FAILED = 2,
    STATUS_ABORTED = 3,
    STATUS_REMOVED = 4,
    STATUS_HALTED = 6,
};

/* Beside exit statuses, and signals as negative numbers. */
enum {
    VALUE_NOT_SUBMITTED = -1001,
    VALUE_REMOVED = -1002,
    VALUE_SKIPPED = -1004,
};

/* A node that does nothing logs a job with this id. */
#define PRETENDED_JOB ((struct job_id){ 0, INT32_MAX })

struct rules {
    int64_t most[THROTTLE_COUNT]; /* 0 for no limit, here and in the next two */
    int64_t most_holds;
    int64_t most_per_interval;
    int64_t interval_ms;
    int64_t submit_delay_ms;
    int64_t submit_attempts;
    int64_t tolerance;
    bool fails_fast;
    bool always_runs_post;
    bool goes_depth_first;
    bool retries_first;
};

enum job_state {
    JOB_STATE_IDLE,
    JOB_STATE_RUNNING,
    JOB_STATE_HELD,
    JOB_STATE_ENDED,
    JOB_STATES,
};

struct node_job {
    uint8_t state;
    int16_t value; /* once it has ended */
};

enum stage {
    STAGE_NONE,
    STAGE_PRE,
    STAGE_JOBS,
    STAGE_POST,
    STAGE_STOP, /* the DAG was stopped before the node could end */
};

/* One try at a node. */
struct attempt {
    int32_t retry;
    enum stage stage; /* that gave `value` */
    int32_t value;
    int32_t pre_value;
    int32_t submit_failures;
    bool is_script_running;

    int32_t cluster;         /* -1 until it has one */
    int32_t earlier_cluster; /* of the last attempt that had one, or -1 */
    bool is_logged;          /* a submit event has shown that the cluster exists */
    bool is_growing;         /* it is a factory, which may make more jobs */
    bool is_being_removed;
    ARRAY(struct node_job) jobs;
    int32_t job_counts[JOB_STATES];
    int32_t failed_count;
    int32_t first_failed; /* its ProcId */
    int32_t hold_count;
};

/* A place in one of the queues. */
struct ticket {
    struct heap *queue; /* or NULL */
    size_t place;
    int64_t order; /* of arrival, or the time that it waits for */
    int32_t priority;
    uint32_t node;
};

struct progress {
    struct ticket ticket;
    struct attempt *attempt; /* NULL before the first, and once that has succeeded */
    int64_t turn_ms;  /* when its parents were done, or its retry began, by the run's `wall_ms` */
    int64_t ready_ms; /* and when its PRE script was too */
    uint32_t waits;   /* dependencies that are not met */
    uint8_t state;
};

enum run_note {
    NOTE_JOBS_ENDED,
    NOTE_RETRYING,
    NOTE_DONE,
    NOTE_ABORTING,
    NOTE_STOPPED, /* not about a node; the scripts that run are to be ended and forgotten */
};

typedef void run_note_fn(enum run_note note, uint32_t node, void *context);

enum phase {
    PHASE_MAIN,
    PHASE_FINAL,
    PHASE_OVER,
};

struct removal {
    int32_t cluster;
    const char *reason;
};

struct run {
    const struct dag *dag;
    struct rules rules; /* may be changed at any time */
    struct progress *nodes;
    enum phase phase;
    enum run_status status;
    int exit_status;
    bool is_stopped;
    bool is_halted;
    int64_t wall_ms;  /* the date of the news that follows; it is only noted, and decides nothing */
    uint64_t version; /* rises with every change */

    /* SERVICE nodes are in none of these counts. */
    int64_t counts[NODE_STATES];
    int64_t job_counts[JOB_STATES];
    int64_t jobs_succeeded;
    int64_t scripts_running[DAG_SCRIPT_KINDS];

    struct map clusters; /* of struct progress, for the nodes that have jobs */

    /* The rest is private. */
    run_note_fn *tell;
    void *context;
    uint32_t *unmet; /* by dependency: its parents that are not done */
    struct heap scripts[DAG_SCRIPT_KINDS];
    struct heap ready;
    struct heap unthrottled; /* FINAL and SERVICE nodes */
    struct heap resting;
    struct category_room *categories;
    ARRAY(struct removal) removals;
    int64_t arrivals;
    int64_t next_submit_ms;
    int64_t interval_end_ms;
    int64_t interval_count;
};

/* `dag` is borrowed for the run's life. */
struct run *run_new(const struct dag *dag, const struct rules *rules, run_note_fn *tell,
                    void *context);
void run_free(struct run *run);
DEFINE_AUTO(run, run_free)

/* How many nodes are counted. */
int64_t run_total(const struct run *run);

/* What to do */

enum action_kind {
    ACTION_SCRIPT,
    ACTION_SUBMIT,
    ACTION_REMOVE,
};

struct action {
    enum action_kind kind;
    uint32_t node;
    bool is_first; /* of all that is done for the node */
    enum dag_script_kind script;
    struct removal removal;
};

/* False if nothing is to be done now. Removals may still come once the run is over. */
bool run_next(struct run *run, int64_t now_ms, struct action *action);
/* When there may be more to do with no news, or INT64_MAX. */
int64_t run_due_ms(const struct run *run, int64_t now_ms);

/* What has happened. News that does not fit a node's state is passed over. */

void run_script_ended(struct run *run, uint32_t node, enum dag_script_kind kind, int32_t value);
void run_script_deferred(struct run *run, uint32_t node, enum dag_script_kind kind, int64_t now_ms);

/* The jobs are on their way to the schedd, and count against the throttles. */
void run_submitting(struct run *run, uint32_t node, int32_t cluster, int32_t job_count);
/* They have not arrived, through no fault of the node's. */
void run_submit_undone(struct run *run, uint32_t node);
/* Returns the wait before the next try; or -1 for none, and run_submit_given_up has to follow. */
int64_t run_submit_failed(struct run *run, uint32_t node, int64_t now_ms);
void run_submit_given_up(struct run *run, uint32_t node);

/* A submit event. That of a factory is for its whole cluster, and run_factory_ended follows. */
void run_job_submitted(struct run *run, uint32_t node, struct job_id job);
void run_factory_ended(struct run *run, int32_t cluster, bool is_complete);
/* `value` is for a job that has ended. */
void run_job_changed(struct run *run, struct job_id job, enum job_state state, int32_t value);
/* The node that has the job, or NULL. */
const struct dag_node *run_node_of(const struct run *run, struct job_id job);

/* Recovery is over: the HOLD scripts that its news called for are not run again. */
void run_resume(struct run *run);
void run_set_halted(struct run *run, bool is_halted);
/* Has all jobs removed, and starts nothing more but the FINAL node. One that has begun is ended. */
void run_stop(struct run *run, enum run_status status, int exit_status);
