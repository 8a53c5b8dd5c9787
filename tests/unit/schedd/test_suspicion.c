/* Sweeps of jobs through simulated pools, with broken machines, broken jobs, or neither. */
#include "daemons/schedd/suspicion.h"
#include "lib/base/memory.h"
#include "tests/unit/testing.h"

enum {
    CORES = 4,
    MOST_MACHINES = 12,
    TICK_MS = 100,
    FAILURES = 5,
    ROUNDS = 20,
};

struct story {
    int machines;
    int broken; /* the first so many, */
    int64_t broken_from_ms;
    int jobs;
    int64_t job_ms; /* give or take a half */
    int bad_percent;
    int bad_from; /* and these jobs are bad too */
    int bad_until;
    int64_t bad_ms; /* how long a bad job lasts, on the fastest machine */
};

struct core {
    struct trial *trial;
    int64_t ends_ms;
    enum trial_end end;
};

struct world {
    const struct story *story;
    struct dice *dice;
    struct suspicions *all;
    struct core cores[MOST_MACHINES][CORES];
    int64_t now_ms;
    int started;
    int finished;
    int eaten;
    int64_t barred_ms; /* of all cores together */
    int accusations[MOST_MACHINES];
};

static const struct suspicion_terms terms = { FAILURES, 10000, 60000, 3600000, true };

static void note_accusation(const char *machine, const char *family, int64_t failures,
                            void *context)
{
    assert_string_equal(family, "sweep");
    assert_true(failures >= FAILURES);
    ((int *)context)[*machine - 'a']++;
}

static void work(struct world *world, int machine, struct core *core)
{
    const struct story *story = world->story;
    const char name[] = { (char)('a' + machine), '\0' };

    if (core->trial != NULL && world->now_ms >= core->ends_ms) {
        trial_finish(TAKE(core->trial), core->end, world->now_ms);
        world->finished++;
    }
    if (core->trial != NULL || world->started == story->jobs) {
        return;
    }
    if (suspicions_bar(world->all, "sweep", name, world->now_ms)) {
        world->barred_ms += TICK_MS;
        return;
    }

    const int job = world->started++;
    const bool is_broken = machine < story->broken && world->now_ms >= story->broken_from_ms;
    const bool is_bad = roll(world->dice, 100) < story->bad_percent ||
                        (job >= story->bad_from && job < story->bad_until);
    const int64_t good_ms = story->job_ms / 2 + roll(world->dice, story->job_ms);

    world->eaten += is_broken;
    core->trial = trial_begin(world->all, "sweep", name, world->now_ms);
    core->end = is_broken || is_bad ? TRIAL_FAILED : TRIAL_PASSED;
    core->ends_ms = world->now_ms + (is_broken ? 0
                                     : is_bad  ? story->bad_ms * (1 + machine)
                                               : good_ms);
    trial_note_start(core->trial, world->now_ms);
}

static struct world live(const struct story *story, struct dice *dice)
{
    struct world world = { .story = story, .dice = dice, .all = suspicions_new(&terms) };

    for (; world.finished < story->jobs; world.now_ms += TICK_MS) {
        for (int i = 0; i < story->machines * CORES; i++) {
            work(&world, i / CORES, &world.cores[i / CORES][i % CORES]);
        }
        suspicions_review(world.all, world.now_ms, note_accusation, world.accusations);
    }
    suspicions_free(world.all);
    return world;
}

static void test_broken_machines_are_accused_and_eat_little(void **state)
{
    static const struct story stories[] = {
        { .machines = 2, .broken = 1, .jobs = 1000, .job_ms = 1000 },
        { .machines = 10, .broken = 1, .jobs = 200, .job_ms = 100000 },
        { .machines = 12, .broken = 3, .jobs = 1000, .job_ms = 5000 },
        { .machines = 3, .broken = 2, .jobs = 1000, .job_ms = 1000 },
        { .machines = 5, .broken = 1, .broken_from_ms = 50000, .jobs = 500, .job_ms = 20000 },
        { .machines = 8,
          .broken = 1,
          .broken_from_ms = 9000,
          .jobs = 3000,
          .job_ms = 1000,
          .bad_percent = 5 },
    };
    struct dice dice = dice_new(11);

    (void)state;
    for (size_t i = 0; i < ROUNDS * COUNT_OF(stories); i++) {
        const struct story *story = &stories[i % COUNT_OF(stories)];
        const struct world world = live(story, &dice);

        for (int machine = 0; machine < story->machines; machine++) {
            assert_int_equal(world.accusations[machine] > 0, machine < story->broken);
        }
        assert_in_range(world.eaten, FAILURES, story->broken * 10 * CORES);
    }
}

static void test_bad_jobs_accuse_no_machine(void **state)
{
    static const struct story stories[] = {
        { .machines = 10, .jobs = 2000, .job_ms = 1000, .bad_percent = 100 },
        { .machines = 10, .jobs = 200, .job_ms = 1000, .bad_percent = 100, .bad_ms = 7000 },
        { .machines = 10, .jobs = 3000, .job_ms = 1000, .bad_percent = 50 },
        { .machines = 10, .jobs = 3000, .job_ms = 1000, .bad_percent = 90 },
        { .machines = 6, .jobs = 200, .job_ms = 60000, .bad_percent = 50 },
        { .machines = 6, .jobs = 600, .job_ms = 30000, .bad_from = 100, .bad_until = 600 },
    };
    struct dice dice = dice_new(12);

    (void)state;
    for (size_t i = 0; i < ROUNDS * COUNT_OF(stories); i++) {
        const struct story *story = &stories[i % COUNT_OF(stories)];
        const struct world world = live(story, &dice);

        for (int machine = 0; machine < story->machines; machine++) {
            if (world.accusations[machine] > 0) {
                fail_msg("story %zu has accused machine %d", i % COUNT_OF(stories), machine);
            }
        }
        assert_true(story->bad_percent < 100 || story->bad_ms > 0 || world.barred_ms == 0);
    }
}

static void test_jobs_with_nowhere_else_to_go_are_kept_off_once(void **state)
{
    const struct story story = { .machines = 1, .jobs = 1000, .job_ms = 1, .bad_percent = 100 };
    struct dice dice = dice_new(13);
    const struct world world = live(&story, &dice);

    (void)state;
    assert_int_equal(world.accusations[0], 0);
    assert_in_range(world.barred_ms, terms.quick_ms, CORES * terms.quick_ms);
}

static void run_often(struct suspicions *all, const char *family, const char *machine,
                      enum trial_end end, int64_t now_ms)
{
    for (int i = 0; i < FAILURES; i++) {
        trial_finish(trial_begin(all, family, machine, now_ms), end, now_ms);
    }
}

static void test_machine_that_serves_others_is_only_barred(void **state)
{
    struct suspicions *all = suspicions_new(&terms);
    int accusations[1] = { 0 };

    (void)state;
    run_often(all, "sweep", "b", TRIAL_PASSED, 1000);
    run_often(all, "sweep", "a", TRIAL_FAILED, 1000);
    run_often(all, "other", "a", TRIAL_PASSED, 1001);
    suspicions_review(all, 2000, note_accusation, accusations);
    assert_int_equal(accusations[0], 0);
    assert_true(suspicions_bar(all, "sweep", "A", 2000));
    assert_false(suspicions_bar(all, "other", "a", 2000));
    assert_false(suspicions_bar(all, "sweep", "a", 1000 + terms.bar_ms));
    suspicions_pardon(all, "a");
    assert_false(suspicions_are_open(all));
    suspicions_free(all);
}

static void test_family_that_ends_is_forgotten_unless_it_accuses(void **state)
{
    struct suspicions *all = suspicions_new(&terms);

    (void)state;
    trial_finish(trial_begin(all, "sound", "a", 0), TRIAL_PASSED, 1);
    trial_finish(trial_begin(all, "failing", "a", 2), TRIAL_FAILED, 3);
    suspicions_end_family(all, "failing");
    assert_int_equal(suspicions_family_count(all), 2);
    suspicions_end_family(all, "sound");
    assert_int_equal(suspicions_family_count(all), 1);
    suspicions_free(all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_broken_machines_are_accused_and_eat_little),
        cmocka_unit_test(test_bad_jobs_accuse_no_machine),
        cmocka_unit_test(test_jobs_with_nowhere_else_to_go_are_kept_off_once),
        cmocka_unit_test(test_machine_that_serves_others_is_only_barred),
        cmocka_unit_test(test_family_that_ends_is_forgotten_unless_it_accuses),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
