#include <string.h>

#include "daemons/startd/placement.h"
#include "lib/base/array.h"
#include "tests/unit/testing.h"

/* Two sockets of 64 cores. Threads 2n and 2n + 1 are one core; 16 share a cache, and 64 a node. */
#define LARGE "pack:2 numa:2 l3:4 core:8 pu:2"
/* As Linux numbers them: threads n and n + 8 are one core. */
#define INTERLEAVED "pack:2 numa:1 core:4 pu:2(indexes=0,8,1,9,2,10,3,11,4,12,5,13,6,14,7,15)"

struct machine {
    hwloc_topology_t topology;
    struct placement *placement;
    ARRAY(hwloc_bitmap_t) taken;
};

static struct machine machine_of(const char *description, bool counts_threads)
{
    struct machine machine = { 0 };

    assert_int_equal(hwloc_topology_init(&machine.topology), 0);
    assert_int_equal(hwloc_topology_set_synthetic(machine.topology, description), 0);
    assert_int_equal(hwloc_topology_load(machine.topology), 0);
    machine.placement = placement_new(machine.topology, counts_threads);
    return machine;
}

static void give_back(struct machine *machine, size_t which)
{
    placement_release(machine->placement, machine->taken.items[which]);
    machine->taken.items[which] = machine->taken.items[--machine->taken.count];
}

static void machine_release(struct machine *machine)
{
    while (machine->taken.count > 0) {
        give_back(machine, 0);
    }
    ARRAY_RELEASE(&machine->taken);
    placement_free(machine->placement);
    hwloc_topology_destroy(machine->topology);
}

#define AUTO_MACHINE __attribute__((cleanup(machine_release))) struct machine

static void assert_takes(struct machine *machine, int count, const char *near, const char *threads,
                         const char *nodes)
{
    hwloc_bitmap_t taken = placement_take(machine->placement, count, near);
    AUTO_FREE char *taken_nodes = placement_list_nodes(machine->placement, taken);
    AUTO_FREE char *ranges = NULL;

    ARRAY_PUSH(&machine->taken, taken);
    (void)hwloc_bitmap_list_asprintf(&ranges, taken);
    assert_string_equal(ranges, threads);
    assert_string_equal(taken_nodes, nodes);
}

static void slots_keep_within_a_cache_a_node_or_a_socket(void **state)
{
    AUTO_MACHINE machine = machine_of(LARGE, true);

    (void)state;
    assert_takes(&machine, 4, NULL, "0-3", "0");
    assert_takes(&machine, 16, NULL, "16-31", "0");
    assert_takes(&machine, 1, NULL, "4", "0");
    assert_takes(&machine, 1, NULL, "6", "0");
    assert_takes(&machine, 64, NULL, "64-127", "1");
    assert_takes(&machine, 100, NULL, "128-227", "2,3");
}

static void threads_of_busy_cores_go_last_and_then_all_are_shared(void **state)
{
    AUTO_MACHINE machine = machine_of(INTERLEAVED, true);

    (void)state;
    assert_takes(&machine, 8, NULL, "0-3,8-11", "0");
    assert_takes(&machine, 5, NULL, "4-6,12-13", "1");
    assert_takes(&machine, 1, NULL, "7", "1");
    assert_takes(&machine, 2, NULL, "14-15", "1");
    assert_takes(&machine, 2, NULL, "0,8", "0");
    assert_takes(&machine, 99, NULL, "0-15", "0,1");
}

static void a_cpu_can_be_a_whole_core(void **state)
{
    AUTO_MACHINE machine = machine_of(INTERLEAVED, false);

    (void)state;
    assert_takes(&machine, 3, NULL, "0-2,8-10", "0");
    assert_takes(&machine, 2, NULL, "4-5,12-13", "1");
    assert_takes(&machine, 1, NULL, "3,11", "0");
}

static void a_slot_is_near_its_gpu_as_far_as_it_fits(void **state)
{
    AUTO_MACHINE machine = machine_of(LARGE, true);

    (void)state;
    assert_takes(&machine, 60, "192-255", "192-251", "3");
    /* The rest comes from the same socket, though the other is emptier. */
    assert_takes(&machine, 8, "192-255", "128-131,252-255", "2,3");
    assert_takes(&machine, 2, "nonsense", "132-133", "2");
}

static void named_cores_are_exact_and_kept_from_others(void **state)
{
    static const char *const bad_lists[] = { "16", "3-1", "one", "-1", ",", "0-" };
    AUTO_MACHINE machine = machine_of(INTERLEAVED, true);
    struct error error;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(bad_lists); i++) {
        assert_null(placement_take_named(machine.placement, bad_lists[i], &error));
        assert_non_null(strstr(error.message, "which are 0-15"));
    }
    ARRAY_PUSH(&machine.taken, placement_take_named(machine.placement, "8, 0-2", &error));

    AUTO_FREE char *list = placement_list_threads(machine.taken.items[0]);

    assert_string_equal(list, "0,1,2,8");
    assert_takes(&machine, 2, NULL, "3,11", "0");
}

static void keep_idle_cores(const struct machine *machine, hwloc_bitmap_t threads)
{
    for (hwloc_obj_t core = NULL;
         (core = hwloc_get_next_obj_by_type(machine->topology, HWLOC_OBJ_CORE, core)) != NULL;) {
        if (!hwloc_bitmap_isincluded(core->cpuset, threads)) {
            hwloc_bitmap_andnot(threads, threads, core->cpuset);
        }
    }
}

/* At each level: if any place had enough idle cores, one place has all that was taken. */
static void assert_compact(const struct machine *machine, hwloc_const_bitmap_t idle,
                           hwloc_const_bitmap_t taken)
{
    hwloc_bitmap_t room = hwloc_bitmap_alloc();

    for (int depth = 0; depth < hwloc_topology_get_depth(machine->topology); depth++) {
        bool could = false;
        bool did = false;

        for (hwloc_obj_t place = NULL;
             (place = hwloc_get_next_obj_by_depth(machine->topology, depth, place)) != NULL;) {
            hwloc_bitmap_and(room, idle, place->cpuset);
            could |= hwloc_bitmap_weight(room) >= hwloc_bitmap_weight(taken);
            did |= hwloc_bitmap_isincluded(taken, room);
        }
        assert_int_equal(could, did);
    }
    hwloc_bitmap_free(room);
}

static void churn(const char *description, struct dice *dice)
{
    AUTO_MACHINE machine = machine_of(description, true);
    hwloc_const_bitmap_t all = hwloc_topology_get_topology_cpuset(machine.topology);
    hwloc_bitmap_t spare = hwloc_bitmap_alloc();

    for (int round = 0; round < 1000; round++) {
        const int count = 1 + roll(dice, roll(dice, 4) == 0 ? hwloc_bitmap_weight(all) / 2 : 4);

        hwloc_bitmap_copy(spare, all);
        ARRAY_FOREACH(taken, &machine.taken) {
            hwloc_bitmap_andnot(spare, spare, *taken);
        }
        if (count > hwloc_bitmap_weight(spare) || roll(dice, 4) == 0) {
            if (machine.taken.count > 0) {
                give_back(&machine, roll(dice, machine.taken.count));
            }
            continue;
        }

        hwloc_bitmap_t taken = placement_take(machine.placement, count, NULL);

        ARRAY_PUSH(&machine.taken, taken);
        assert_int_equal(hwloc_bitmap_weight(taken), count);
        assert_true(hwloc_bitmap_isincluded(taken, spare));
        keep_idle_cores(&machine, spare);
        assert_compact(&machine, spare, taken);
    }
    hwloc_bitmap_free(spare);
}

static void slots_that_come_and_go_get_their_own_cores_close_together(void **state)
{
    static const char *const descriptions[] = {
        LARGE, INTERLEAVED, "pack:2 numa:1 core:64 pu:1", "pack:1 l2:3 core:2 pu:4", "core:2 pu:1",
    };
    struct dice dice = dice_new(64);

    (void)state;
    for (size_t i = 0; i < COUNT_OF(descriptions); i++) {
        churn(descriptions[i], &dice);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slots_keep_within_a_cache_a_node_or_a_socket),
        cmocka_unit_test(threads_of_busy_cores_go_last_and_then_all_are_shared),
        cmocka_unit_test(a_cpu_can_be_a_whole_core),
        cmocka_unit_test(a_slot_is_near_its_gpu_as_far_as_it_fits),
        cmocka_unit_test(named_cores_are_exact_and_kept_from_others),
        cmocka_unit_test(slots_that_come_and_go_get_their_own_cores_close_together),
    };

    /* Its plug-ins load graphics libraries, which leak. */
    (void)setenv("HWLOC_PLUGINS_PATH", "", true);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
