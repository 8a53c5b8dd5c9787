/* placement.h - which cores each slot gets: a pure core over a topology, real or synthetic.
 *
 * A slot gets Cpus that no other has, for as long as there are any. In order of weight they are:
 * near its GPUs; whole cores, none of whose threads is another's; beneath the smallest cache, NUMA
 * node or socket that has room; and there the tightest fit, which keeps large places whole. */
#pragma once

#include <hwloc.h>
#include <stdbool.h>

#include "lib/base/error.h"

struct placement;

/* One of a slot's Cpus is a hardware thread, or else a core. The topology is borrowed. */
struct placement *placement_new(hwloc_topology_t topology, bool counts_threads);
void placement_free(struct placement *placement);

/* Each returns the threads that are now taken, to be given back with placement_release. */

/* That many Cpus, or all if there are no more. `near` is a list such as "0-63", and may be NULL. */
hwloc_bitmap_t placement_take(struct placement *placement, int64_t count, const char *near);
/* Exactly the threads in a list such as "0, 2, 4-7". */
hwloc_bitmap_t placement_take_named(struct placement *placement, const char *list,
                                    struct error *error);

/* Accepts NULL for `threads`, and frees them. */
void placement_release(struct placement *placement, hwloc_bitmap_t threads);

/* The kernel's numbers between commas, which the caller frees: of the threads, and of the NUMA
 * nodes next to them. */
char *placement_list_threads(hwloc_const_bitmap_t threads);
char *placement_list_nodes(const struct placement *placement, hwloc_const_bitmap_t threads);
