/* The matchmaker on made-up pools. */
#include "tests/unit/testing.h"

#include "daemons/negotiator/matchmaker.h"
#include "lib/base/array.h"
#include "lib/classad/evaluate.h"

enum {
    SLOTS = 12,
    DEMANDS = 6,
    CORES = 16,
    ROUNDS = 3000
};

struct placement {
    struct match *match;
    int slot;
    int demand;
};

struct world {
    struct matchmaker *matchmaker;
    struct classad *slot_ads[SLOTS];
    struct slot *slots[SLOTS];
    struct classad *job_ads[DEMANDS];
    struct demand *demands[DEMANDS];
    int indexes[DEMANDS];
    int64_t idle[DEMANDS];
    ARRAY(struct placement) open; /* matches that have not been answered */
};

static int64_t cores_of(int demand)
{
    return 1 + 3 * (demand % 3);
}

static void build(struct world *world)
{
    *world = (struct world){ .matchmaker = matchmaker_new(NULL, NULL) };
    for (int i = 0; i < SLOTS; i++) {
        struct classad *ad = world->slot_ads[i] = classad_new();
        AUTO_FREE char *name = xasprintf("slot%d", i);

        classad_set_string(ad, "Name", name);
        classad_set_integer(ad, "Index", i);
        classad_set_string(ad, "State", "Unclaimed");
        classad_set_boolean(ad, "PartitionableSlot", true);
        classad_set_formula(ad, "Requirements", "Index % 4 != 0 || TARGET.RequestCpus == 1");
        resources_put_in_slot((struct resources){ { CORES, 1000, 1000 } }, ad);
        world->slots[i] = slot_new(world->matchmaker, ad);
        (void)slot_changed(world->slots[i]);
    }
    for (int i = 0; i < DEMANDS; i++) {
        struct classad *ad = world->job_ads[i] = classad_new();

        classad_set_integer(ad, "RequestCpus", cores_of(i));
        classad_set_formula(ad, "Requirements", i < 3 ? "true" : "TARGET.Index >= 2");
        classad_set_formula(ad, "Rank", "TARGET.Index");
        world->indexes[i] = i;
        world->demands[i] =
            demand_new(world->matchmaker, i < 3 ? "ana" : "ben", ad, &world->indexes[i]);
    }
}

static void take_apart(struct world *world)
{
    for (int i = 0; i < SLOTS; i++) {
        slot_free(world->slots[i]);
        classad_unref(world->slot_ads[i]);
    }
    for (int i = 0; i < DEMANDS; i++) {
        demand_free(world->demands[i]);
        classad_unref(world->job_ads[i]);
    }
    ARRAY_FOREACH(placement, &world->open) {
        assert_true(match_is_released(placement->match));
        match_free(placement->match);
    }
    ARRAY_RELEASE(&world->open);
    matchmaker_free(world->matchmaker);
}

static void note_match(struct match *match, void *context)
{
    struct world *world = context;
    const int slot = (int)classad_integer(match->slot_ad, "Index", -1);

    ARRAY_PUSH(&world->open, (struct placement){ match, slot, *(int *)match->demand_data });
}

static void add_jobs(struct world *world, int demand, int64_t count)
{
    world->idle[demand] += count;
    (void)demand_update(world->demands[demand],
                        (struct demand_report){ .idle = world->idle[demand] });
}

static void add_cores(struct world *world, int slot, int64_t count)
{
    struct classad *ad = world->slot_ads[slot];

    classad_set_integer(ad, "Cpus", classad_integer(ad, "Cpus", 0) + count);
    (void)slot_changed(world->slots[slot]);
}

/* Nothing is given out twice, and trying every pair finds nothing more that fits. */
static void check_against_plain_search(const struct world *world)
{
    int64_t cores[SLOTS];
    int64_t wanted[DEMANDS];

    for (int i = 0; i < SLOTS; i++) {
        cores[i] = classad_integer(world->slot_ads[i], "Cpus", 0);
    }
    for (int i = 0; i < DEMANDS; i++) {
        wanted[i] = world->idle[i];
    }
    ARRAY_FOREACH(placement, &world->open) {
        assert_true(
            classad_match(world->slot_ads[placement->slot], world->job_ads[placement->demand]));
        assert_true((cores[placement->slot] -= cores_of(placement->demand)) >= 0);
        assert_true(--wanted[placement->demand] >= 0);
    }
    for (int slot = 0; slot < SLOTS; slot++) {
        for (int demand = 0; demand < DEMANDS; demand++) {
            assert_false(wanted[demand] > 0 && cores[slot] >= cores_of(demand) &&
                         classad_match(world->slot_ads[slot], world->job_ads[demand]));
        }
    }
}

static void every_pass_places_all_that_fits_and_no_more(void **state)
{
    struct dice dice = dice_new(7);
    struct world world;
    int64_t total = 0;

    (void)state;
    build(&world);
    for (int round = 0; round < ROUNDS; round++) {
        const int slot = roll(&dice, SLOTS);
        const int64_t taken = CORES - classad_integer(world.slot_ads[slot], "Cpus", 0);

        add_jobs(&world, roll(&dice, DEMANDS), roll(&dice, 3));
        add_cores(&world, slot, roll(&dice, taken + 1));
        while (world.open.count > 0 && roll(&dice, 3) > 0) {
            struct placement *answered = &world.open.items[roll(&dice, world.open.count)];

            add_cores(&world, answered->slot, -cores_of(answered->demand));
            add_jobs(&world, answered->demand, -1);
            match_free(answered->match);
            *answered = world.open.items[--world.open.count];
        }
        total += matchmaker_pass(world.matchmaker, note_match, &world).matches;
        check_against_plain_search(&world);
    }
    assert_true(total > ROUNDS / 2);
    take_apart(&world);
}

static void users_share_a_pool_that_both_want_whole(void **state)
{
    struct world world;
    int of_ana = 0;

    (void)state;
    build(&world);
    add_jobs(&world, 0, 1000);
    add_jobs(&world, 3, 1000);
    assert_int_equal(matchmaker_pass(world.matchmaker, note_match, &world).matches, SLOTS * CORES);
    ARRAY_FOREACH(placement, &world.open) {
        of_ana += placement->demand == 0;
    }
    assert_int_equal(of_ana, (SLOTS - 2) * CORES / 2 + 2 * CORES);
    take_apart(&world);
}

static void slot_that_refuses_is_passed_over_until_verdicts_are_forgotten(void **state)
{
    struct world world;

    (void)state;
    build(&world);
    add_jobs(&world, 0, 1);
    for (size_t attempt = 0; attempt < 3; attempt++) {
        if (attempt == 2) {
            matchmaker_forget_verdicts(world.matchmaker);
        }
        assert_int_equal(matchmaker_pass(world.matchmaker, note_match, &world).matches, 1);
        assert_int_equal(world.open.items[attempt].slot, attempt == 1 ? SLOTS - 2 : SLOTS - 1);
        assert_non_null(match_refuse(world.open.items[attempt].match));
        match_release_slot(world.open.items[attempt].match);
        match_release_demand(world.open.items[attempt].match);
    }
    take_apart(&world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pass_places_all_that_fits_and_no_more),
        cmocka_unit_test(users_share_a_pool_that_both_want_whole),
        cmocka_unit_test(slot_that_refuses_is_passed_over_until_verdicts_are_forgotten),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
