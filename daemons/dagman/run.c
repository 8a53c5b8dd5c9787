/* run.c - a node's way from one state to the next, and the run's from its start to its end. */
#include "daemons/dagman/run_internal.h"

#define REMOVED_REASON "DAG Removed: its DAGMan job was removed"

enum {
    EXIT_FAILED = 1
};

static const struct dag_node *plan_of(const struct run *run, uint32_t node)
{
    return &run->dag->nodes.items[node];
}

void run_set_state(struct run *run, uint32_t node, enum node_state state)
{
    const struct dag_node *plan = plan_of(run, node);
    const enum node_state before = run->nodes[node].state;

    agenda_remove(run, node);
    run->nodes[node].state = state;
    run->version++;
    if (plan->kind != DAG_SERVICE) {
        run->counts[before]--;
        run->counts[state]++;
    }
    if (plan->category != NULL) {
        run->categories[plan->category->index].submitted +=
            (state == NODE_SUBMITTED) - (before == NODE_SUBMITTED);
        if (before == NODE_SUBMITTED) {
            agenda_make_room(run, plan->category);
        }
    }
}

struct attempt *run_attempt(struct run *run, uint32_t node)
{
    struct progress *progress = &run->nodes[node];

    if (progress->attempt == NULL) {
        progress->attempt = NEW(struct attempt);
        progress->attempt->cluster = progress->attempt->earlier_cluster = -1;
    }
    return progress->attempt;
}

static void drop_attempt(struct progress *progress)
{
    if (progress->attempt != NULL) {
        ARRAY_RELEASE(&progress->attempt->jobs);
        free(TAKE(progress->attempt));
    }
}

static bool is_cut_short(const struct run *run, uint32_t node)
{
    return run->is_stopped && plan_of(run, node)->kind != DAG_FINAL;
}

static void move_on(struct run *run, uint32_t node, enum node_state state, bool goes_first)
{
    run_set_state(run, node, state);
    agenda_add(run, node, goes_first ? ARRIVE_FIRST : ARRIVE_LAST);
}

static void begin(struct run *run, uint32_t node, bool goes_first)
{
    run->nodes[node].turn_ms = run->nodes[node].ready_ms = run->wall_ms;
    move_on(run, node, plan_of(run, node)->scripts[DAG_PRE] ? NODE_PRE : NODE_READY, goes_first);
}

static void meet(struct run *run, uint32_t dependency)
{
    const struct dag_span children = dag_children(run->dag, dependency);

    if (run->unmet[dependency] == 0 || --run->unmet[dependency] > 0) {
        return;
    }
    ARRAY_FOREACH(child, &children) {
        struct progress *progress = &run->nodes[*child];

        if (--progress->waits == 0 && progress->state == NODE_WAITING && !run->is_stopped) {
            begin(run, *child, run->rules.goes_depth_first);
        }
    }
}

/* Adds the children that this makes futile. Its count of 0 then says that it can never be met. */
static void give_up(struct run *run, uint32_t dependency, struct dag_indexes *futile)
{
    const struct dag_span children = dag_children(run->dag, dependency);

    if (run->unmet[dependency] == 0) {
        return;
    }
    run->unmet[dependency] = 0;
    ARRAY_FOREACH(child, &children) {
        if (run->nodes[*child].state == NODE_WAITING) {
            run_set_state(run, *child, NODE_FUTILE);
            ARRAY_PUSH(futile, *child);
        }
    }
}

static void succeed(struct run *run, uint32_t node)
{
    const struct dag_span below = dag_below(run->dag, node);

    run_set_state(run, node, NODE_DONE);
    run->tell(NOTE_DONE, node, run->context);
    if (run->nodes[node].attempt->retry == 0) {
        drop_attempt(&run->nodes[node]);
    }
    ARRAY_FOREACH(dependency, &below) {
        meet(run, *dependency);
    }
}

static void fail(struct run *run, uint32_t node)
{
    struct dag_indexes lost = { 0 };

    run_set_state(run, node, NODE_FAILED);
    if (run->status == STATUS_OK && plan_of(run, node)->kind != DAG_SERVICE) {
        run->status = STATUS_NODE_FAILED;
        run->exit_status = EXIT_FAILED;
    }
    ARRAY_PUSH(&lost, node);
    for (size_t i = 0; i < lost.count; i++) {
        const struct dag_span below = dag_below(run->dag, lost.items[i]);

        ARRAY_FOREACH(dependency, &below) {
            if (i == 0 && run->dag->dependencies.items[*dependency].is_weak) {
                meet(run, *dependency);
            } else {
                give_up(run, *dependency, &lost);
            }
        }
    }
    ARRAY_RELEASE(&lost);
}

static void retry(struct run *run, uint32_t node)
{
    struct attempt *attempt = run->nodes[node].attempt;

    ARRAY_RELEASE(&attempt->jobs);
    *attempt = (struct attempt){
        .retry = attempt->retry + 1,
        .cluster = -1,
        .earlier_cluster = attempt->cluster > 0 ? attempt->cluster : attempt->earlier_cluster,
    };
    run->tell(NOTE_RETRYING, node, run->context);
    begin(run, node, run->rules.retries_first);
}

/* Ends the main phase's scripts and jobs. */
static void stop(struct run *run, enum run_status status, int exit_status)
{
    run->status = status;
    run->exit_status = exit_status;
    run->version++;
    if (run->is_stopped || run->phase != PHASE_MAIN) {
        return;
    }
    run->is_stopped = true;
    for (uint32_t node = 0; node < run->dag->nodes.count; node++) {
        struct progress *progress = &run->nodes[node];

        if (progress->state == NODE_PRE || progress->state == NODE_READY) {
            run_set_state(run, node, NODE_READY);
        } else if (progress->state == NODE_POST) {
            progress->attempt->stage = STAGE_STOP;
            fail(run, node);
        }
    }
    agenda_drop_hold_scripts(run);
    for (enum dag_script_kind kind = 0; kind < DAG_SCRIPT_KINDS; kind++) {
        run->scripts_running[kind] = 0;
    }
    run_remove_all(run, status == STATUS_REMOVED ? REMOVED_REASON : "DAG Abort: the DAG is ending");
    run->tell(NOTE_STOPPED, 0, run->context);
}

/* The FINAL node waits for the others' jobs to be gone, since it is there to clean up. */
static bool has_main_work(const struct run *run)
{
    const int64_t *counts = run->counts;

    if (run->is_stopped) {
        return run->dag->final.count > 0 && counts[NODE_SUBMITTED] > 0;
    }
    return counts[NODE_SUBMITTED] + counts[NODE_POST] +
               (run->is_halted ? run->scripts_running[DAG_PRE]
                               : counts[NODE_PRE] + counts[NODE_READY]) >
           0;
}

static void end(struct run *run)
{
    run->phase = PHASE_OVER;
    run->version++;
    run_remove_all(run, "DAG Service: the DAG has ended");
}

static void leave_main_phase(struct run *run)
{
    if (!run->is_stopped && run->counts[NODE_PRE] + run->counts[NODE_READY] > 0) {
        stop(run, STATUS_HALTED, EXIT_FAILED);
    }
    if (run->dag->final.count == 0) {
        end(run);
    } else {
        run->phase = PHASE_FINAL;
        begin(run, run->dag->final.items[0], true);
    }
}

static void settle(struct run *run)
{
    if (run->phase == PHASE_MAIN && !has_main_work(run)) {
        leave_main_phase(run);
    }
    if (run->phase != PHASE_FINAL) {
        return;
    }

    const enum node_state final = run->nodes[run->dag->final.items[0]].state;

    if (final == NODE_DONE || final == NODE_FAILED) {
        if (run->status != STATUS_REMOVED) {
            run->status = final == NODE_DONE ? STATUS_OK : run->status;
            run->exit_status = final == NODE_DONE ? 0 : EXIT_FAILED;
        }
        end(run);
    }
}

static bool is_aborting(const struct run *run, uint32_t node, int32_t value)
{
    return value == plan_of(run, node)->abort_value && !run->is_stopped;
}

/* The attempt is over, with the value of its last stage. */
static void conclude(struct run *run, uint32_t node)
{
    const struct dag_node *plan = plan_of(run, node);
    const struct attempt *attempt = run->nodes[node].attempt;
    const bool aborts = is_aborting(run, node, attempt->value);

    if (aborts) {
        run->tell(NOTE_ABORTING, node, run->context);
    }
    if (attempt->value == 0) {
        succeed(run, node);
    } else if (aborts || is_cut_short(run, node) || attempt->retry >= plan->retries ||
               attempt->value == plan->unless_exit || attempt->value == VALUE_NOT_SUBMITTED) {
        fail(run, node);
    } else {
        retry(run, node);
    }
    if (aborts) {
        stop(run, STATUS_ABORTED, plan->abort_status);
    }
    settle(run);
}

void run_conclude_jobs(struct run *run, uint32_t node, int32_t value)
{
    struct attempt *attempt = run->nodes[node].attempt;
    const bool has_post = plan_of(run, node)->scripts[DAG_POST] != NULL;

    attempt->stage = STAGE_JOBS;
    attempt->value = value;
    run->tell(NOTE_JOBS_ENDED, node, run->context);
    if (is_cut_short(run, node) && (has_post || value == VALUE_REMOVED)) {
        attempt->stage = STAGE_STOP;
        attempt->value = VALUE_REMOVED;
        conclude(run, node);
    } else if (has_post) {
        move_on(run, node, NODE_POST, false);
    } else {
        conclude(run, node);
    }
}

/* A FINAL node can have started early only because an earlier DAGMan was halted. */
static bool can_have_started(struct run *run, uint32_t node)
{
    if (plan_of(run, node)->kind == DAG_FINAL && run->phase == PHASE_MAIN) {
        stop(run, STATUS_HALTED, EXIT_FAILED);
        leave_main_phase(run);
    }
    return run->nodes[node].state <= NODE_PRE && !is_cut_short(run, node);
}

bool run_catch_up(struct run *run, uint32_t node)
{
    if (can_have_started(run, node)) {
        (void)run_attempt(run, node);
        run_set_state(run, node, NODE_SUBMITTED);
    }
    return run->nodes[node].state == NODE_SUBMITTED && run->nodes[node].attempt->cluster < 0;
}

static void end_pre_script(struct run *run, uint32_t node, int32_t value)
{
    const struct dag_node *plan = plan_of(run, node);
    struct attempt *attempt = run->nodes[node].attempt;

    run->nodes[node].ready_ms = run->wall_ms;
    attempt->stage = STAGE_PRE;
    attempt->pre_value = attempt->value = value;
    if (value == plan->pre_skip) {
        succeed(run, node);
    } else if (value == 0) {
        move_on(run, node, NODE_READY, run->rules.goes_depth_first);
    } else if (run->rules.always_runs_post && plan->scripts[DAG_POST] != NULL &&
               !is_aborting(run, node, value)) {
        attempt->value = VALUE_SKIPPED;
        move_on(run, node, NODE_POST, false);
    } else {
        conclude(run, node);
    }
}

static void note_script_gone(struct run *run, uint32_t node, enum dag_script_kind kind)
{
    struct attempt *attempt = kind == DAG_HOLD ? NULL : run_attempt(run, node);

    if (attempt == NULL || attempt->is_script_running) {
        run->scripts_running[kind]--;
    }
    if (attempt != NULL) {
        attempt->is_script_running = false;
    }
    run->version++;
}

void run_script_ended(struct run *run, uint32_t node, enum dag_script_kind kind, int32_t value)
{
    if (kind == DAG_HOLD) {
        note_script_gone(run, node, kind);
    } else if (kind == DAG_PRE && can_have_started(run, node)) {
        note_script_gone(run, node, kind);
        end_pre_script(run, node, value);
    } else if (kind == DAG_POST && run->nodes[node].state == NODE_POST) {
        note_script_gone(run, node, kind);
        run->nodes[node].attempt->stage = STAGE_POST;
        run->nodes[node].attempt->value = value;
        conclude(run, node);
    }
    settle(run);
}

void run_script_deferred(struct run *run, uint32_t node, enum dag_script_kind kind, int64_t now_ms)
{
    const int64_t due_ms = now_ms + INT64_C(1000) * plan_of(run, node)->scripts[kind]->defer_s;

    note_script_gone(run, node, kind);
    if (kind == DAG_HOLD) {
        agenda_add_hold_script(run, node, due_ms);
    } else {
        agenda_add_at(run, node, due_ms);
    }
    settle(run);
}

void run_resume(struct run *run)
{
    agenda_drop_hold_scripts(run);
}

void run_set_halted(struct run *run, bool is_halted)
{
    run->is_halted = is_halted;
    run->version++;
    settle(run);
}

static void cut_final_short(struct run *run)
{
    const uint32_t node = run->dag->final.items[0];

    run->nodes[node].attempt->stage = STAGE_STOP;
    run->nodes[node].attempt->value = VALUE_REMOVED;
    fail(run, node);
    run_remove_all(run, REMOVED_REASON);
    run->tell(NOTE_STOPPED, 0, run->context);
}

void run_stop(struct run *run, enum run_status status, int exit_status)
{
    const bool is_in_final =
        run->phase == PHASE_FINAL && run->nodes[run->dag->final.items[0]].attempt != NULL;

    stop(run, status, exit_status);
    if (is_in_final) {
        cut_final_short(run);
    }
    settle(run);
}

static void start(struct run *run)
{
    const struct dag *dag = run->dag;

    for (uint32_t i = 0; i < dag->dependencies.count; i++) {
        const struct dag_span parents = dag_parents(dag, i);
        const struct dag_span children = dag_children(dag, i);

        ARRAY_FOREACH(parent, &parents) {
            run->unmet[i] += !plan_of(run, *parent)->is_done;
        }
        ARRAY_FOREACH(child, &children) {
            run->nodes[*child].waits += run->unmet[i] > 0;
        }
    }
    for (uint32_t node = 0; node < dag->nodes.count; node++) {
        const struct dag_node *plan = plan_of(run, node);

        run->counts[NODE_WAITING] += plan->kind != DAG_SERVICE;
        if (plan->is_done) {
            run_set_state(run, node, NODE_DONE);
        } else if (run->nodes[node].waits == 0 && plan->kind != DAG_FINAL) {
            begin(run, node, false);
        }
    }
    settle(run);
}

struct run *run_new(const struct dag *dag, const struct rules *rules, run_note_fn *tell,
                    void *context)
{
    struct run *run = NEW(struct run);

    *run = (struct run){
        .dag = dag,
        .rules = *rules,
        .nodes = xcalloc(dag->nodes.count + 1, sizeof(*run->nodes)),
        .tell = tell,
        .context = context,
        .unmet = xcalloc(dag->dependencies.count + 1, sizeof(*run->unmet)),
        .categories = xcalloc(map_count(&dag->categories) + 1, sizeof(*run->categories)),
    };
    start(run);
    return run;
}

void run_free(struct run *run)
{
    if (run == NULL) {
        return;
    }
    for (size_t i = 0; i < run->dag->nodes.count; i++) {
        drop_attempt(&run->nodes[i]);
    }
    for (size_t i = 0; i < map_count(&run->dag->categories); i++) {
        ARRAY_RELEASE(&run->categories[i].parked);
    }
    agenda_drop_hold_scripts(run);
    ARRAY_RELEASE(&run->scripts[DAG_PRE]);
    ARRAY_RELEASE(&run->scripts[DAG_POST]);
    ARRAY_RELEASE(&run->ready);
    ARRAY_RELEASE(&run->unthrottled);
    ARRAY_RELEASE(&run->resting);
    ARRAY_RELEASE(&run->removals);
    map_release(&run->clusters);
    free(run->categories);
    free(run->unmet);
    free(run->nodes);
    free(run);
}

int64_t run_total(const struct run *run)
{
    int64_t total = 0;

    for (enum node_state state = 0; state < NODE_STATES; state++) {
        total += run->counts[state];
    }
    return total;
}
