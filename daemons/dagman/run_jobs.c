/* run_jobs.c - the jobs of a node, from their submit to the value that they give it. */
#include <stdio.h>

#include "daemons/dagman/run_internal.h"

struct cluster_key {
    char text[12];
};

static struct cluster_key key_of(int32_t cluster)
{
    struct cluster_key key;

    snprintf(key.text, sizeof(key.text), "%d", cluster);
    return key;
}

static struct job_id counted_as(struct job_id job)
{
    return (struct job_id){ job.cluster, job.cluster == PRETENDED_JOB.cluster ? 0 : job.proc };
}

static struct progress *owner_of(const struct run *run, struct job_id job)
{
    return map_get(&run->clusters, key_of(job.cluster).text);
}

const struct dag_node *run_node_of(const struct run *run, struct job_id job)
{
    const struct progress *progress = owner_of(run, job);

    return progress ? &run->dag->nodes.items[progress - run->nodes] : NULL;
}

static bool is_counted(const struct run *run, uint32_t node)
{
    return run->dag->nodes.items[node].kind != DAG_SERVICE &&
           run->nodes[node].attempt->cluster != PRETENDED_JOB.cluster;
}

static void count_jobs(struct run *run, uint32_t node, enum job_state state, int32_t change)
{
    run->nodes[node].attempt->job_counts[state] += change;
    run->job_counts[state] += is_counted(run, node) ? change : 0;
    run->version++;
}

static void add_jobs(struct run *run, uint32_t node, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        ARRAY_PUSH(&run->nodes[node].attempt->jobs, (struct node_job){ JOB_STATE_IDLE, 0 });
    }
    count_jobs(run, node, JOB_STATE_IDLE, count);
}

void run_submitting(struct run *run, uint32_t node, int32_t cluster, int32_t job_count)
{
    run->nodes[node].attempt->cluster = cluster;
    map_put(&run->clusters, key_of(cluster).text, &run->nodes[node]);
    add_jobs(run, node, job_count);
}

static void forget_jobs(struct run *run, uint32_t node)
{
    struct attempt *attempt = run->nodes[node].attempt;

    count_jobs(run, node, JOB_STATE_IDLE, -attempt->job_counts[JOB_STATE_IDLE]);
    attempt->jobs.count = 0;
}

/* Leaves the node READY, and in no queue. */
static void take_back(struct run *run, uint32_t node)
{
    struct attempt *attempt = run->nodes[node].attempt;

    forget_jobs(run, node);
    map_remove(&run->clusters, key_of(attempt->cluster).text);
    attempt->cluster = -1;
    run_set_state(run, node, NODE_READY);
}

static bool is_cut_short(const struct run *run)
{
    return run->is_stopped && run->phase != PHASE_FINAL;
}

void run_submit_undone(struct run *run, uint32_t node)
{
    take_back(run, node);
    if (is_cut_short(run)) {
        run_set_state(run, node, NODE_SUBMITTED);
        run_conclude_jobs(run, node, VALUE_REMOVED);
    } else {
        agenda_add(run, node, ARRIVE_FIRST);
    }
}

int64_t run_submit_failed(struct run *run, uint32_t node, int64_t now_ms)
{
    const int32_t failures = ++run->nodes[node].attempt->submit_failures;
    const int64_t wait_ms = INT64_C(500) << failures;

    take_back(run, node);
    if (failures >= run->rules.submit_attempts || is_cut_short(run)) {
        run_set_state(run, node, NODE_SUBMITTED);
        return -1;
    }
    agenda_add_at(run, node, now_ms + wait_ms);
    return wait_ms;
}

void run_submit_given_up(struct run *run, uint32_t node)
{
    if (run_catch_up(run, node)) {
        run_conclude_jobs(run, node, VALUE_NOT_SUBMITTED);
    }
}

void run_job_submitted(struct run *run, uint32_t node, struct job_id job)
{
    job = counted_as(job);
    if (job.cluster < 0) {
        return;
    }
    if (owner_of(run, job) == NULL && job.proc <= 0 && run_catch_up(run, node)) {
        run_submitting(run, node, job.cluster, 0);
    }
    if (owner_of(run, job) == &run->nodes[node]) {
        struct attempt *attempt = run->nodes[node].attempt;

        if (job.proc == WHOLE_CLUSTER && !attempt->is_logged) {
            forget_jobs(run, node);
            attempt->is_growing = true;
        }
        attempt->is_logged = true;
        add_jobs(run, node, (size_t)job.proc == attempt->jobs.count);
    } else if (run->is_stopped && job.proc <= 0 && job.cluster != PRETENDED_JOB.cluster) {
        /* An earlier DAGMan submitted it before it had read the event that stopped the run. */
        ARRAY_PUSH(&run->removals, (struct removal){ job.cluster, "DAG Abort: the DAG is ending" });
    }
}

static void remove_jobs(struct run *run, struct attempt *attempt, const char *reason)
{
    if (!attempt->is_being_removed && attempt->cluster != PRETENDED_JOB.cluster) {
        attempt->is_being_removed = true;
        ARRAY_PUSH(&run->removals, (struct removal){ attempt->cluster, reason });
    }
}

void run_remove_all(struct run *run, const char *reason)
{
    MAP_FOREACH(entry, &run->clusters) {
        remove_jobs(run, ((struct progress *)map_value(entry))->attempt, reason);
    }
}

static bool has_failed(const struct run *run, uint32_t node)
{
    const struct dag_node *plan = &run->dag->nodes.items[node];
    const struct attempt *attempt = run->nodes[node].attempt;
    const int64_t tolerance = plan->tolerance < 0 ? run->rules.tolerance : plan->tolerance;

    return attempt->failed_count > (plan->tolerance_is_percent
                                        ? tolerance * (int64_t)attempt->jobs.count / 100
                                        : tolerance);
}

static void note_hold(struct run *run, uint32_t node)
{
    struct attempt *attempt = run->nodes[node].attempt;

    if (++attempt->hold_count == run->rules.most_holds) {
        remove_jobs(run, attempt, "DAG Node: held too often (DAGMAN_MAX_JOB_HOLDS)");
    }
    if (run->dag->nodes.items[node].scripts[DAG_HOLD] != NULL && !is_cut_short(run)) {
        agenda_add_hold_script(run, node, 0);
    }
}

/* `otherwise` is the node's value unless too many of its jobs have failed. */
static void conclude(struct run *run, uint32_t node, int32_t otherwise)
{
    const struct attempt *attempt = run->nodes[node].attempt;

    map_remove(&run->clusters, key_of(attempt->cluster).text);
    run_conclude_jobs(run, node,
                      has_failed(run, node) ? attempt->jobs.items[attempt->first_failed].value
                                            : otherwise);
}

static void note_end(struct run *run, uint32_t node, int32_t proc, int32_t value)
{
    const struct dag_node *plan = &run->dag->nodes.items[node];
    const bool fails_fast =
        plan->fails_fast == DAG_UNSAID ? run->rules.fails_fast : plan->fails_fast == DAG_YES;
    struct attempt *attempt = run->nodes[node].attempt;

    attempt->jobs.items[proc].value = (int16_t)value;
    run->jobs_succeeded += value == 0 && is_counted(run, node);
    if (value != 0 && attempt->failed_count++ == 0) {
        attempt->first_failed = proc;
    }
    if (!attempt->is_growing &&
        (size_t)attempt->job_counts[JOB_STATE_ENDED] == attempt->jobs.count) {
        conclude(run, node, 0);
    } else if (fails_fast && has_failed(run, node) &&
               !(attempt->is_growing && plan->tolerance_is_percent)) {
        remove_jobs(run, attempt, "DAG Node: another job of the node has failed");
    }
}

void run_factory_ended(struct run *run, int32_t cluster, bool is_complete)
{
    const struct progress *progress = owner_of(run, (struct job_id){ cluster, WHOLE_CLUSTER });
    struct attempt *attempt = progress ? progress->attempt : NULL;

    if (attempt != NULL && attempt->is_growing) {
        attempt->is_growing = false;
        if ((size_t)attempt->job_counts[JOB_STATE_ENDED] == attempt->jobs.count) {
            conclude(run, (uint32_t)(progress - run->nodes), is_complete ? 0 : VALUE_REMOVED);
        }
    }
}

void run_job_changed(struct run *run, struct job_id job, enum job_state state, int32_t value)
{
    const struct progress *progress = owner_of(run, job);

    job = counted_as(job);
    if (progress == NULL || job.proc < 0 || (size_t)job.proc >= progress->attempt->jobs.count) {
        return;
    }

    const uint32_t node = (uint32_t)(progress - run->nodes);
    struct node_job *it = &progress->attempt->jobs.items[job.proc];

    if (it->state == JOB_STATE_ENDED || it->state == state) {
        return;
    }
    count_jobs(run, node, it->state, -1);
    count_jobs(run, node, state, 1);
    it->state = state;
    if (state == JOB_STATE_HELD) {
        note_hold(run, node);
    } else if (state == JOB_STATE_ENDED) {
        note_end(run, node, job.proc, value);
    }
}
