#include "daemons/startd/placement.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"

#define AUTO_SET __attribute__((cleanup(set_free_at))) hwloc_bitmap_t

#define SET_FOREACH(index, set)                                                                    \
    for (int(index) = hwloc_bitmap_first(set); (index) >= 0;                                       \
         (index) = hwloc_bitmap_next(set, index))

struct placement {
    hwloc_topology_t topology;
    int core_depth;
    bool counts_threads;
    hwloc_bitmap_t units;   /* the threads that stand for Cpus: all, or the first of each core */
    unsigned *users;        /* by thread: how many slots have it */
    hwloc_bitmap_t scratch; /* for room_in */
};

static void set_free_at(hwloc_bitmap_t *set)
{
    hwloc_bitmap_free(*set);
}

static hwloc_obj_t next_core(const struct placement *placement, hwloc_obj_t core)
{
    return hwloc_get_next_obj_by_depth(placement->topology, placement->core_depth, core);
}

struct placement *placement_new(hwloc_topology_t topology, bool counts_threads)
{
    struct placement *placement = NEW(struct placement);
    hwloc_const_bitmap_t all = hwloc_topology_get_topology_cpuset(topology);

    *placement = (struct placement){
        .topology = topology,
        .core_depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE),
        .counts_threads = counts_threads,
        .units = counts_threads ? hwloc_bitmap_dup(all) : hwloc_bitmap_alloc(),
        .users = xcalloc(hwloc_bitmap_last(all) + 1, sizeof(unsigned)),
        .scratch = hwloc_bitmap_alloc(),
    };
    for (hwloc_obj_t core = NULL; (core = next_core(placement, core)) != NULL;) {
        if (!hwloc_bitmap_iszero(core->cpuset)) {
            hwloc_bitmap_set(placement->units, hwloc_bitmap_first(core->cpuset));
        }
    }
    return placement;
}

void placement_free(struct placement *placement)
{
    if (placement != NULL) {
        hwloc_bitmap_free(placement->units);
        hwloc_bitmap_free(placement->scratch);
        free(placement->users);
        free(placement);
    }
}

static int room_in(const struct placement *placement, const struct hwloc_obj *place,
                   hwloc_const_bitmap_t offered)
{
    hwloc_bitmap_and(placement->scratch, place->cpuset, offered);
    return hwloc_bitmap_weight(placement->scratch);
}

/* Of two with equal room, the one in the fuller surroundings is the tighter. */
static bool is_tighter(const struct placement *placement, const struct hwloc_obj *a,
                       const struct hwloc_obj *b, hwloc_const_bitmap_t offered)
{
    for (; a != b && a != NULL && b != NULL; a = a->parent, b = b->parent) {
        const int difference = room_in(placement, a, offered) - room_in(placement, b, offered);

        if (difference != 0) {
            return difference < 0;
        }
    }
    return false;
}

/* There has to be that much on offer. */
static hwloc_obj_t smallest_place_for(const struct placement *placement, int count,
                                      hwloc_const_bitmap_t offered)
{
    hwloc_topology_t topology = placement->topology;
    hwloc_obj_t best = NULL;

    for (int depth = hwloc_topology_get_depth(topology) - 1; best == NULL; depth--) {
        for (hwloc_obj_t place = NULL;
             (place = hwloc_get_next_obj_by_depth(topology, depth, place)) != NULL;) {
            if (room_in(placement, place, offered) >= count &&
                (best == NULL || is_tighter(placement, place, best, offered))) {
                best = place;
            }
        }
    }
    return best;
}

static hwloc_obj_t roomiest_part_of(const struct placement *placement, hwloc_obj_t place,
                                    hwloc_const_bitmap_t offered)
{
    hwloc_obj_t best = place->first_child ?: place;

    for (hwloc_obj_t part = place->first_child; part != NULL; part = part->next_sibling) {
        best = room_in(placement, part, offered) > room_in(placement, best, offered) ? part : best;
    }
    return best;
}

/* No part of the smallest place with room has room by itself, so its roomiest is taken whole, and
 * the rest is found in what is left of that place. */
static void gather(const struct placement *placement, int count, hwloc_bitmap_t offered,
                   hwloc_bitmap_t chosen)
{
    AUTO_SET part = hwloc_bitmap_alloc();

    while (count > 0) {
        hwloc_obj_t place = smallest_place_for(placement, count, offered);

        hwloc_bitmap_and(offered, offered, place->cpuset);
        if (hwloc_bitmap_weight(offered) > count) {
            place = roomiest_part_of(placement, place, offered);
        }
        hwloc_bitmap_and(part, offered, place->cpuset);
        hwloc_bitmap_or(chosen, chosen, part);
        hwloc_bitmap_andnot(offered, offered, part);
        count -= hwloc_bitmap_weight(part);
    }
}

static void keep_whole_cores(const struct placement *placement, hwloc_bitmap_t offered)
{
    AUTO_SET own = hwloc_bitmap_alloc();

    for (hwloc_obj_t core = NULL; (core = next_core(placement, core)) != NULL;) {
        hwloc_bitmap_and(own, core->cpuset, placement->units);
        if (!hwloc_bitmap_isincluded(own, offered)) {
            hwloc_bitmap_andnot(offered, offered, own);
        }
    }
}

/* Chooses up to that many from the offer, and takes them out of it. Returns how many it lacks. */
static int choose_some(const struct placement *placement, int count, hwloc_bitmap_t offered,
                       hwloc_bitmap_t chosen)
{
    AUTO_SET whole = hwloc_bitmap_dup(offered);

    keep_whole_cores(placement, whole);

    const int from_whole = MIN(count, hwloc_bitmap_weight(whole));
    const int from_all = MIN(count, hwloc_bitmap_weight(offered));

    gather(placement, from_whole, whole, chosen);
    hwloc_bitmap_andnot(offered, offered, chosen);
    gather(placement, from_all - from_whole, offered, chosen);
    return count - from_all;
}

static void offer_least_used(const struct placement *placement, hwloc_const_bitmap_t chosen,
                             hwloc_bitmap_t offered)
{
    unsigned fewest = UINT_MAX;

    hwloc_bitmap_andnot(offered, placement->units, chosen);
    SET_FOREACH(thread, offered) {
        fewest = MIN(fewest, placement->users[thread]);
    }
    SET_FOREACH(thread, offered) {
        if (placement->users[thread] > fewest) {
            hwloc_bitmap_clr(offered, thread);
        }
    }
}

static void count_users(const struct placement *placement, hwloc_const_bitmap_t threads, int change)
{
    SET_FOREACH(thread, threads) {
        placement->users[thread] += change;
    }
}

hwloc_bitmap_t placement_take(struct placement *placement, int64_t count, const char *near)
{
    hwloc_bitmap_t chosen = hwloc_bitmap_alloc();
    AUTO_SET preferred = hwloc_bitmap_alloc();
    AUTO_SET offered = hwloc_bitmap_alloc();
    int lacking = (int)MIN(count, hwloc_bitmap_weight(placement->units));

    if (near == NULL || hwloc_bitmap_list_sscanf(preferred, near) < 0) {
        hwloc_bitmap_zero(preferred);
    }
    while (lacking > 0) {
        offer_least_used(placement, chosen, offered);
        if (hwloc_bitmap_intersects(offered, preferred)) {
            hwloc_bitmap_and(offered, offered, preferred);
        }
        lacking = choose_some(placement, lacking, offered, chosen);
    }
    for (hwloc_obj_t core = NULL; (core = next_core(placement, core)) != NULL;) {
        if (!placement->counts_threads && hwloc_bitmap_intersects(core->cpuset, chosen)) {
            hwloc_bitmap_or(chosen, chosen, core->cpuset);
        }
    }
    count_users(placement, chosen, 1);
    return chosen;
}

hwloc_bitmap_t placement_take_named(struct placement *placement, const char *list,
                                    struct error *error)
{
    hwloc_const_bitmap_t all = hwloc_topology_get_topology_cpuset(placement->topology);
    const int last = hwloc_bitmap_last(all);
    AUTO_SET named = hwloc_bitmap_alloc();
    AUTO_STRINGS items = { 0 };
    bool is_valid = true;

    text_split(list, LIST_SEPARATORS, &items);
    ARRAY_FOREACH(item, &items) {
        char *end = *item;
        const char *start = strsep(&end, "-");
        int64_t from = 0;
        int64_t to = 0;

        is_valid &= text_to_integer(start, 0, last, &from) &&
                    text_to_integer(end ? end : start, from, last, &to);
        hwloc_bitmap_set_range(named, from, (int)to);
    }
    if (!is_valid || items.count == 0 || !hwloc_bitmap_isincluded(named, all)) {
        AUTO_FREE char *usable = NULL;

        (void)hwloc_bitmap_list_asprintf(&usable, all);
        error_set(error, "\"%s\" is not a list of the cores that the startd may use, which are %s",
                  list, usable ? usable : "");
        return NULL;
    }
    count_users(placement, named, 1);
    return TAKE(named);
}

void placement_release(struct placement *placement, hwloc_bitmap_t threads)
{
    if (threads != NULL) {
        count_users(placement, threads, -1);
        hwloc_bitmap_free(threads);
    }
}

char *placement_list_threads(hwloc_const_bitmap_t threads)
{
    AUTO_BUFFER numbers = { 0 };

    SET_FOREACH(thread, threads) {
        buffer_printf(&numbers, "%s%d", numbers.length > 0 ? "," : "", thread);
    }
    return buffer_take(&numbers);
}

char *placement_list_nodes(const struct placement *placement, hwloc_const_bitmap_t threads)
{
    AUTO_SET nodes = hwloc_bitmap_alloc();

    hwloc_cpuset_to_nodeset(placement->topology, threads, nodes);
    return placement_list_threads(nodes);
}
