#include <sys/param.h>

#include "daemons/startd/policy.h"
#include "lib/classad/evaluate.h"
#include "tests/unit/testing.h"

#define SECOND_MS INT64_C(1000)

enum {
    KILLING_TIMEOUT_S = 30,
    MOST_STEPS = 5,
};

/* A slot whose rules are its ad's attributes of the same names, and the job as it would fare. */
struct world {
    struct classad *slot;
    struct classad *job;
    struct rules rules;
    struct situation situation;
    struct standing standing;
    int64_t wake_ms;

    bool is_frozen;
    bool is_closed;
    enum order last_eviction;
    int64_t evicted_ms;
    bool is_held;
    int64_t ran_ms;
};

static void world_release(struct world *world)
{
    classad_unref(world->slot);
    classad_unref(world->job);
    rules_release(&world->rules);
}

#define AUTO_WORLD __attribute__((cleanup(world_release))) struct world

static void world_begin(struct world *world, int retirement_s, int vacate_s)
{
    struct error error;

    *world = (struct world){ classad_new(), classad_new(), .standing.state = STATE_UNCLAIMED };
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        world->rules.of[rule] = expr_parse(rule_knobs[rule], SYNTAX_OLD, &error);
    }
    classad_set_boolean(world->slot, "WANT_VACATE", true);
    classad_set_integer(world->slot, "MaxJobRetirementTime", retirement_s);
    classad_set_integer(world->slot, "MachineMaxVacateTime", vacate_s);
    world->situation = (struct situation){ &world->rules, world->slot, .now_ms = SECOND_MS,
                                           .killing_timeout_ms = KILLING_TIMEOUT_S * SECOND_MS };
}

/* Fails on any order that makes no sense after those before it. */
static void obey(struct world *world, const struct decision *decision)
{
    const enum order order = decision->order;

    assert_true(order == ORDER_NONE || world->situation.is_claimed);
    assert_true(order == ORDER_NONE || order == ORDER_CLOSE || world->situation.job != NULL);
    if (order == ORDER_SUSPEND || order == ORDER_CONTINUE) {
        assert_int_equal(world->last_eviction, ORDER_NONE);
        assert_int_equal(world->is_frozen, order == ORDER_CONTINUE);
        world->is_frozen = !world->is_frozen;
    } else if (order == ORDER_CLOSE) {
        assert_false(world->is_closed);
        world->is_closed = true;
    } else if (order != ORDER_NONE) {
        assert_true(order == ORDER_KILL_STARTER ? world->last_eviction >= ORDER_KILL
                                                : world->last_eviction < order);
        world->last_eviction = order;
        world->evicted_ms = world->situation.now_ms;
        world->is_held |= decision->holds_job;
        world->is_closed = true;
    }
}

static void review(struct world *world)
{
    struct decision decision;
    int steps = 0;

    do {
        assert_in_range(++steps, 1, MOST_STEPS);
        decision = policy_step(&world->standing, &world->situation);
        obey(world, &decision);
    } while (decision.steps_again);
    world->wake_ms = decision.wake_ms;
    assert_true(world->wake_ms == 0 || world->wake_ms > world->situation.now_ms);
}

static void pass_time(struct world *world, int64_t ms)
{
    if (world->situation.job != NULL && world->standing.activity != ACTIVITY_SUSPENDED) {
        world->ran_ms += ms;
    }
    world->situation.now_ms += ms;
    review(world);
}

static void set(struct world *world, const char *rule, bool is_true)
{
    classad_set_boolean(world->slot, rule, is_true);
    review(world);
}

static void set_job(struct world *world, bool runs)
{
    world->situation.is_claimed = true;
    world->situation.job = runs ? world->job : NULL;
    world->situation.is_suspended_by_user = world->is_frozen = false;
    world->ran_ms = 0;
    review(world);
}

static void end_claim(struct world *world)
{
    world->situation.job = NULL;
    world->situation.haste = HASTE_NONE;
    world->situation.is_claimed = world->is_closed = world->is_held = false;
    world->last_eviction = ORDER_NONE;
    review(world);
}

#define assert_standing(world, wanted_state, wanted_activity)                                      \
    (assert_string_equal(state_names[(world).standing.state], wanted_state),                       \
     assert_string_equal(activity_names[(world).standing.activity], wanted_activity))

static void a_free_slot_follows_its_owner_and_a_drain(void **state)
{
    AUTO_WORLD world = { 0 };

    (void)state;
    world_begin(&world, 0, 0);
    set(&world, "IS_OWNER", true);
    assert_standing(world, "Owner", "Idle");
    world.situation.drain = DRAIN_UNDER_WAY;
    review(&world);
    assert_standing(world, "Drained", "Retiring");
    world.situation.drain = DRAIN_DONE;
    set(&world, "IS_OWNER", false);
    assert_standing(world, "Drained", "Idle");
    world.situation.drain = DRAIN_NONE;
    review(&world);
    assert_standing(world, "Unclaimed", "Idle");
}

static void preempt_waits_for_a_suspension_where_one_is_wanted(void **state)
{
    AUTO_WORLD world = { 0 };

    (void)state;
    world_begin(&world, 100, 10);
    set_job(&world, true);
    set(&world, "WANT_SUSPEND", true);
    set(&world, "PREEMPT", true);
    assert_standing(world, "Claimed", "Busy");
    pass_time(&world, 40 * SECOND_MS);
    set(&world, "SUSPEND", true);
    pass_time(&world, 1000 * SECOND_MS);
    assert_standing(world, "Claimed", "Suspended");
    set(&world, "SUSPEND", false);
    set(&world, "PREEMPT", false);
    set(&world, "CONTINUE", true);
    assert_standing(world, "Claimed", "Retiring");
    assert_int_equal(world.wake_ms - world.situation.now_ms, (100 - 40 - 10) * SECOND_MS);
}

static void an_eviction_keeps_its_times(void **state)
{
    static const struct {
        enum haste haste;
        int job_retirement_s, job_vacate_s; /* the machine offers 100 and 10 */
        int told_s, killed_s;
    } cases[] = {
        { HASTE_GRACEFUL, 999, 10, 90, 100 }, { HASTE_GRACEFUL, 50, 5, 45, 50 },
        { HASTE_GRACEFUL, 100, 60, 40, 100 }, { HASTE_GRACEFUL, 0, 60, 0, 10 },
        { HASTE_GRACEFUL, 100, 0, 100, 100 }, { HASTE_QUICK, 100, 60, 0, 10 },
        { HASTE_FAST, 100, 60, 0, 0 },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_WORLD world = { 0 };

        world_begin(&world, 100, 10);
        classad_set_integer(world.job, "MaxJobRetirementTime", cases[i].job_retirement_s);
        classad_set_integer(world.job, "JobMaxVacateTime", cases[i].job_vacate_s);
        set_job(&world, true);
        world.situation.haste = cases[i].haste;
        set(&world, "WANT_HOLD", true);

        const int due_s[] = { cases[i].told_s, cases[i].killed_s,
                              cases[i].killed_s + KILLING_TIMEOUT_S };

        for (enum order order = ORDER_VACATE; order <= ORDER_KILL_STARTER; order++) {
            while (world.last_eviction < order) {
                assert_int_not_equal(world.wake_ms, 0);
                pass_time(&world, world.wake_ms - world.situation.now_ms);
            }
            assert_int_equal(world.evicted_ms, (1 + due_s[order - ORDER_VACATE]) * SECOND_MS);
        }
        assert_false(world.is_held); /* that is for PREEMPT alone */
    }
}

static void disturb(struct world *world, struct dice *dice)
{
    struct situation *situation = &world->situation;
    const int chance = roll(dice, 20);

    if (chance < 8) {
        const enum rule rule = roll(dice, RULE_WANT_HOLD + 1);

        set(world, rule_knobs[rule], roll(dice, rule == RULE_PREEMPT ? 5 : 2) == 0);
    } else if (chance < 15) {
        const int64_t ms = roll(dice, 30 * SECOND_MS);

        pass_time(world, world->wake_ms ? MIN(ms, world->wake_ms - situation->now_ms) : ms);
    } else if (chance == 15 && situation->job != NULL) {
        const enum haste haste = roll(dice, HASTE_FAST + 1);

        situation->haste = roll(dice, 3) == 0 ? MAX(situation->haste, haste) : situation->haste;
        situation->is_suspended_by_user = roll(dice, 2) == 0;
        review(world);
    } else if (chance == 16 && situation->job != NULL) {
        set_job(world, false);
    } else if (situation->job == NULL && (world->is_closed || chance == 17)) {
        end_claim(world);
    } else if (situation->job == NULL) {
        set_job(world, true);
    }
}

static void assert_standing_fits(const struct world *world)
{
    const struct standing *standing = &world->standing;
    const struct situation *situation = &world->situation;

    if (!situation->is_claimed) {
        assert_int_equal(standing->state, classad_boolean(world->slot, "IS_OWNER", false)
                                              ? STATE_OWNER
                                              : STATE_UNCLAIMED);
    } else if (world->last_eviction != ORDER_NONE) {
        assert_int_equal(standing->state, STATE_PREEMPTING);
        assert_true(situation->job == NULL || world->last_eviction == ORDER_KILL_STARTER ||
                    world->wake_ms != 0);
    } else {
        assert_int_equal(standing->state, STATE_CLAIMED);
        assert_int_equal(standing->activity == ACTIVITY_IDLE, situation->job == NULL);
        assert_int_equal(standing->activity == ACTIVITY_SUSPENDED,
                         world->is_frozen || situation->is_suspended_by_user);
        assert_int_equal(standing->ran_ms, world->ran_ms);
        assert_true(situation->haste <= HASTE_GRACEFUL || situation->job == NULL);
        assert_true(standing->activity != ACTIVITY_RETIRING ||
                    (world->is_closed && world->wake_ms != 0));
    }
}

static void no_history_breaks_a_promise_or_leaves_a_slot_stuck(void **state)
{
    struct dice dice = dice_new(7);
    int evictions = 0;

    (void)state;
    for (int round = 0; round < 200; round++) {
        const int retirement_s = 40 * roll(&dice, 4);
        AUTO_WORLD world = { 0 };

        world_begin(&world, retirement_s, 15 * roll(&dice, 4));
        review(&world);
        for (int turn = 0; turn < 300; turn++) {
            const bool was_evicted = world.last_eviction != ORDER_NONE;

            disturb(&world, &dice);
            assert_standing_fits(&world);
            if (was_evicted || world.last_eviction == ORDER_NONE ||
                world.situation.haste > HASTE_GRACEFUL) {
                continue;
            }
            evictions++;
            assert_true(world.standing.is_unwelcome || world.situation.haste == HASTE_GRACEFUL);
            assert_int_equal(world.is_held, world.standing.is_unwelcome &&
                                                classad_boolean(world.slot, "WANT_HOLD", false));

            const int64_t grace_ms =
                world.last_eviction == ORDER_VACATE ? world.standing.ends_ms - world.evicted_ms : 0;

            assert_true(world.ran_ms + grace_ms >= retirement_s * SECOND_MS ||
                        classad_boolean(world.slot, "KILL", false));
        }
    }
    assert_in_range(evictions, 100, 100000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_free_slot_follows_its_owner_and_a_drain),
        cmocka_unit_test(preempt_waits_for_a_suspension_where_one_is_wanted),
        cmocka_unit_test(an_eviction_keeps_its_times),
        cmocka_unit_test(no_history_breaks_a_promise_or_leaves_a_slot_stuck),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
