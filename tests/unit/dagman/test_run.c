#include "daemons/dagman/run.h"
#include "tests/unit/dag/support.h"

static void ignore_note(enum run_note note, uint32_t node, void *context)
{
    (void)note, (void)node, (void)context;
}

static const struct rules usual = { .submit_attempts = 3, .fails_fast = true, .interval_ms = 5000 };

/* Takes every action that is due, such as "A PRE:B rm:3 ". Node n gets cluster n + 1. */
static void assert_actions(struct run *run, int64_t now_ms, int32_t jobs, const char *expected)
{
    AUTO_BUFFER text = { 0 };
    struct action action;

    while (run_next(run, now_ms, &action)) {
        const char *name = run->dag->nodes.items[action.node].name;
        const int32_t cluster = (int32_t)action.node + 1;

        if (action.kind == ACTION_REMOVE) {
            buffer_printf(&text, "rm:%d ", action.removal.cluster);
        } else if (action.kind == ACTION_SCRIPT) {
            buffer_printf(&text, "%s:%s ", dag_script_names[action.script], name);
        } else {
            buffer_printf(&text, "%s ", name);
        }
        if (action.kind == ACTION_SUBMIT && jobs > 0) {
            run_submitting(run, action.node, cluster, jobs);
        }
    }
    assert_string_equal(buffer_text(&text), expected);
}

static void end_job(struct run *run, int32_t cluster, int32_t proc, int32_t value)
{
    run_job_changed(run, (struct job_id){ cluster, proc }, JOB_STATE_ENDED, value);
}

#define ABC "JOB A a\nJOB B b\nJOB C c\n"

static void test_idle_and_held_jobs_hold_nodes_back(void **state)
{
    AUTO(dag) *dag = make_dag(ABC "PRIORITY C 1\nSERVICE S s\nSCRIPT HOLD C x");
    AUTO(run) *run = run_new(dag, &usual, ignore_note, NULL);

    (void)state;
    run->rules.most[THROTTLE_IDLE] = 2;
    run->rules.most_holds = 2;
    assert_actions(run, 0, 2, "S C ");
    run_job_changed(run, (struct job_id){ 3, 0 }, JOB_STATE_HELD, 0);
    assert_actions(run, 0, 2, "HOLD:C ");
    run_job_changed(run, (struct job_id){ 3, 0 }, JOB_STATE_RUNNING, 0);
    assert_actions(run, 0, 2, "A ");
    run_job_changed(run, (struct job_id){ 3, 0 }, JOB_STATE_HELD, 0);
    assert_actions(run, 0, 2, "rm:3 HOLD:C ");
}

static void test_submits_are_paced(void **state)
{
    AUTO(dag) *dag = make_dag(ABC);
    AUTO(run) *run = run_new(dag, &usual, ignore_note, NULL);

    (void)state;
    run->rules.submit_delay_ms = 1000;
    run->rules.most_per_interval = 2;
    assert_actions(run, 0, 1, "A ");
    assert_int_equal(run_due_ms(run, 0), 1000);
    assert_actions(run, 999, 1, "");
    assert_actions(run, 1000, 1, "B ");
    assert_int_equal(run_due_ms(run, 1000), 5000);
    assert_actions(run, 4999, 1, "");
    assert_actions(run, 5000, 1, "C ");
}

static void test_failed_submit_waits_longer_each_time_and_is_not_retried(void **state)
{
    AUTO(dag) *dag = make_dag("JOB A a\nRETRY A 5");
    AUTO(run) *run = run_new(dag, &usual, ignore_note, NULL);

    (void)state;
    assert_actions(run, 0, 0, "A ");
    assert_int_equal(run_submit_failed(run, 0, 0), 1000);
    assert_actions(run, 999, 0, "");
    assert_actions(run, 1000, 0, "A ");
    assert_int_equal(run_submit_failed(run, 0, 1000), 2000);
    assert_actions(run, 3000, 0, "A ");
    assert_int_equal(run_submit_failed(run, 0, 3000), -1);
    run_submit_given_up(run, 0);
    assert_true(run->phase == PHASE_OVER && run->exit_status == 1);
}

static void test_deferred_script_gives_up_its_turn(void **state)
{
    AUTO(dag) *dag = make_dag("JOB A a\nJOB B b\nSCRIPT DEFER 4 10 PRE ALL_NODES x");
    AUTO(run) *run = run_new(dag, &usual, ignore_note, NULL);

    (void)state;
    run->rules.most[THROTTLE_PRE] = 1;
    assert_actions(run, 0, 1, "PRE:A ");
    run_script_deferred(run, 0, DAG_PRE, 0);
    assert_actions(run, 0, 1, "PRE:B ");
    run_script_ended(run, 1, DAG_PRE, 0);
    assert_actions(run, 9999, 1, "B ");
    assert_actions(run, 10000, 1, "PRE:A ");
}

static void test_node_of_many_jobs(void **state)
{
    AUTO(dag) *dag = make_dag(ABC "TOLERANCE B 50%\nTOLERANCE C 0 WAIT");
    AUTO(run) *run = run_new(dag, &usual, ignore_note, NULL);

    (void)state;
    assert_actions(run, 0, 2, "A B C ");
    for (int32_t cluster = 1; cluster <= 3; cluster++) {
        end_job(run, cluster, 1, 7);
    }
    assert_actions(run, 0, 2, "rm:1 ");
    end_job(run, 1, 0, VALUE_REMOVED);
    end_job(run, 2, 0, 0);
    end_job(run, 3, 0, 0);
    assert_int_equal(run->nodes[0].attempt->value, 7);
    assert_int_equal(run->nodes[1].state, NODE_DONE);
    assert_int_equal(run->nodes[2].state, NODE_FAILED);
}

static void test_halt_lets_post_scripts_run_and_then_the_final_node(void **state)
{
    AUTO(dag) *dag = make_dag(ABC "FINAL F f\nPARENT A CHILD B\nSCRIPT POST C x");
    AUTO(run) *run = run_new(dag, &usual, ignore_note, NULL);

    (void)state;
    assert_actions(run, 0, 1, "A C ");
    run_set_halted(run, true);
    end_job(run, 1, 0, 0);
    end_job(run, 3, 0, 0);
    assert_actions(run, 0, 1, "POST:C ");
    run_script_ended(run, 2, DAG_POST, 0);
    assert_int_equal(run->status, STATUS_HALTED);
    assert_actions(run, 0, 1, "F ");
    end_job(run, 4, 0, 1);
    assert_true(run->phase == PHASE_OVER && run->exit_status == 1);
}

static void test_final_node_waits_for_the_jobs_that_an_abort_removes(void **state)
{
    AUTO(dag) *dag = make_dag(ABC "FINAL F f\nPARENT B CHILD C\nRETRY ALL_NODES 1\n"
                                  "ABORT-DAG-ON A 2");
    AUTO(run) *run = run_new(dag, &usual, ignore_note, NULL);

    (void)state;
    assert_actions(run, 0, 1, "A B ");
    end_job(run, 1, 0, 2);
    assert_true(run->status == STATUS_ABORTED && run->exit_status == 2);
    assert_actions(run, 0, 1, "rm:2 ");
    end_job(run, 2, 0, VALUE_REMOVED);
    assert_actions(run, 0, 1, "F ");
    end_job(run, 4, 0, 0);
    assert_true(run->phase == PHASE_OVER && run->exit_status == 0);
}

/* Random DAGs in a simulated pool, with a DAGMan that is killed again and again. */

enum {
    NODES = 24,
    TRIES = 3,
    MOST_JOBS = 4,
    MOST_IN_CATEGORY = 2,
};

/* What DAGMan reads in its log. */
struct record {
    bool is_script;
    bool is_submit;
    enum dag_script_kind script;
    uint32_t node;
    struct job_id job;
    int32_t value;
};

struct records {
    ARRAY_FIELDS(struct record);
};

struct world {
    struct dice dice;
    struct dag *dag;
    struct run *run;
    bool fails[NODES][TRIES][3]; /* its PRE script, its jobs, its POST script */
    int submits[NODES][TRIES];
    int32_t last_cluster;
    struct records log;
    size_t read_count;
    struct records coming; /* the ends of the jobs and scripts that run */
};

static char *random_text(struct dice *dice)
{
    AUTO_BUFFER text = { 0 };

    buffer_printf(&text, "MAXJOBS c %d\n", MOST_IN_CATEGORY);
    for (int i = 0; i < NODES; i++) {
        buffer_printf(&text, "JOB n%d x%s\nRETRY n%d %d\nPRIORITY n%d %d\n", i,
                      roll(dice, 12) == 0 ? " DONE" : "", i, roll(dice, TRIES), i, roll(dice, 3));
        for (int kind = DAG_PRE; kind <= DAG_POST; kind++) {
            if (roll(dice, 3) == 0) {
                buffer_printf(&text, "SCRIPT %s n%d x\n", dag_script_names[kind], i);
            }
        }
        if (roll(dice, 2) == 0) {
            buffer_printf(&text, "CATEGORY n%d c\n", i);
        }
        if (i > 0 && roll(dice, 3) > 0) {
            buffer_printf(&text, "%sPARENT n%d n%d CHILD n%d n%d\n", roll(dice, 5) ? "" : "WEAK ",
                          roll(dice, i), roll(dice, i), i, i + roll(dice, NODES - i));
        }
    }
    return buffer_take(&text);
}

static void apply(struct run *run, const struct record *record)
{
    if (record->is_script) {
        run_script_ended(run, record->node, record->script, record->value);
    } else if (record->is_submit) {
        run_job_submitted(run, record->node, record->job);
    } else {
        run_job_changed(run, record->job, JOB_STATE_ENDED, record->value);
    }
}

static void read_log(struct world *world)
{
    while (world->read_count < world->log.count) {
        apply(world->run, &world->log.items[world->read_count++]);
    }
}

static void restart(struct world *world)
{
    struct rules rules = { .most = { 6, MOST_JOBS, 2, 2, 0 } };
    size_t kept = 0;

    ARRAY_FOREACH(record, &world->coming) {
        if (!record->is_script) {
            world->coming.items[kept++] = *record;
        }
    }
    world->coming.count = kept;
    run_free(world->run);
    world->run = run_new(world->dag, &rules, ignore_note, NULL);
    world->read_count = 0;
    read_log(world);
    run_resume(world->run);
}

static void check_may_start(const struct world *world, uint32_t node)
{
    const struct dag_span above = dag_above(world->dag, node);
    const struct run *run = world->run;
    int in_category = 0;

    ARRAY_FOREACH(dependency, &above) {
        const struct dag_span parents = dag_parents(world->dag, *dependency);
        const bool is_weak = world->dag->dependencies.items[*dependency].is_weak;

        ARRAY_FOREACH(parent, &parents) {
            const enum node_state state = run->nodes[*parent].state;

            assert_true(state == NODE_DONE || (is_weak && state == NODE_FAILED));
        }
    }
    for (int i = 0; i < NODES; i++) {
        in_category += world->dag->nodes.items[i].category && run->nodes[i].state == NODE_SUBMITTED;
    }
    assert_true(in_category <= MOST_IN_CATEGORY && run->counts[NODE_SUBMITTED] <= MOST_JOBS);
    assert_true(run->scripts_running[DAG_PRE] <= 2 && run->scripts_running[DAG_POST] <= 2);
}

static void carry_out(struct world *world, const struct action *action)
{
    const int32_t retry = world->run->nodes[action->node].attempt->retry;
    const bool *fails = world->fails[action->node][retry];
    const int32_t count = 1 + roll(&world->dice, 3);

    check_may_start(world, action->node);
    if (action->kind == ACTION_SCRIPT) {
        ARRAY_PUSH(&world->coming,
                   (struct record){ .is_script = true,
                                    .script = action->script,
                                    .node = action->node,
                                    .value = fails[action->script == DAG_PRE ? 0 : 2] });
        return;
    }
    run_submitting(world->run, action->node, ++world->last_cluster, count);
    if (roll(&world->dice, 8) == 0) {
        run_submit_undone(world->run, action->node); /* the schedd died before its commit */
        return;
    }
    world->submits[action->node][retry]++;
    for (int32_t proc = 0; proc < count; proc++) {
        const struct job_id job = { world->last_cluster, proc };

        ARRAY_PUSH(&world->log,
                   (struct record){ .is_submit = true, .node = action->node, .job = job });
        ARRAY_PUSH(&world->coming, (struct record){ .job = job, .value = fails[1] && proc == 0 });
    }
}

static void end_something(struct world *world)
{
    struct record *chosen = &world->coming.items[roll(&world->dice, world->coming.count)];
    const struct record record = *chosen;

    *chosen = world->coming.items[--world->coming.count];
    if (record.is_script && record.script == DAG_PRE && record.value == 0) {
        apply(world->run, &record); /* it is not logged */
    } else {
        ARRAY_PUSH(&world->log, record);
    }
}

/* Works out from the dice alone what has to become of a node, whose parents come before it. */
static enum node_state check_fate(const struct world *world, uint32_t node,
                                  const enum node_state *fates)
{
    const struct dag_node *plan = &world->dag->nodes.items[node];
    const struct dag_span above = dag_above(world->dag, node);
    enum node_state fate = plan->is_done ? NODE_DONE : NODE_FAILED;

    ARRAY_FOREACH(dependency, &above) {
        const struct dag_span parents = dag_parents(world->dag, *dependency);
        const bool is_weak = world->dag->dependencies.items[*dependency].is_weak;

        ARRAY_FOREACH(parent, &parents) {
            if (!plan->is_done &&
                (fates[*parent] == NODE_FUTILE || (fates[*parent] == NODE_FAILED && !is_weak))) {
                fate = NODE_FUTILE;
            }
        }
    }
    for (int retry = 0; retry < TRIES; retry++) {
        const bool *fails = world->fails[node][retry];
        const bool submits =
            fate == NODE_FAILED && retry <= plan->retries && !(plan->scripts[DAG_PRE] && fails[0]);

        assert_int_equal(world->submits[node][retry], submits);
        fate = submits && !fails[plan->scripts[DAG_POST] ? 2 : 1] ? NODE_DONE : fate;
    }
    assert_int_equal(world->run->nodes[node].state, fate);
    return fate;
}

static void simulate(struct world *world)
{
    struct action action;

    for (restart(world); world->run->phase != PHASE_OVER;) {
        const int choice = roll(&world->dice, 20);

        if (choice == 0) {
            restart(world);
        } else if (choice < 8 && world->coming.count > 0) {
            end_something(world);
        } else if (choice < 13 && world->read_count < world->log.count) {
            read_log(world);
        } else if (run_next(world->run, 0, &action)) {
            carry_out(world, &action);
        } else {
            assert_true(world->coming.count > 0 || world->read_count < world->log.count);
        }
    }
}

static void test_random_dags_with_kills_run_each_attempt_once(void **state)
{
    struct dice dice = dice_new(6);

    (void)state;
    for (int round = 0; round < 500; round++) {
        AUTO_FREE char *text = random_text(&dice);
        AUTO(dag) *dag = make_dag(text);
        struct world world = { .dice = dice, .dag = dag };
        enum node_state fates[NODES] = { 0 };

        for (int i = 0; i < NODES * TRIES * 3; i++) {
            world.fails[i / (TRIES * 3)][i / 3 % TRIES][i % 3] = roll(&world.dice, 6) == 0;
        }
        simulate(&world);
        for (uint32_t node = 0; node < NODES; node++) {
            fates[node] = check_fate(&world, node, fates);
        }
        assert_int_equal(world.run->exit_status, world.run->counts[NODE_FAILED] > 0);
        dice = world.dice;
        run_free(world.run);
        ARRAY_RELEASE(&world.log);
        ARRAY_RELEASE(&world.coming);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_idle_and_held_jobs_hold_nodes_back),
        cmocka_unit_test(test_submits_are_paced),
        cmocka_unit_test(test_failed_submit_waits_longer_each_time_and_is_not_retried),
        cmocka_unit_test(test_deferred_script_gives_up_its_turn),
        cmocka_unit_test(test_node_of_many_jobs),
        cmocka_unit_test(test_halt_lets_post_scripts_run_and_then_the_final_node),
        cmocka_unit_test(test_final_node_waits_for_the_jobs_that_an_abort_removes),
        cmocka_unit_test(test_random_dags_with_kills_run_each_attempt_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
