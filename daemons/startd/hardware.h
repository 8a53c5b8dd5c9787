/* hardware.h - what this process may use of the machine: hwloc's picture of it, within the CPU set
 * and the limits of the cgroup that the startd runs in. */
#pragma once

#include <hwloc.h>
#include <stdbool.h>

#include "lib/base/error.h"

struct hardware {
    hwloc_topology_t topology; /* it lasts as long as the process */
    int64_t cpu_count;         /* hardware threads, or cores */
    int64_t memory_mib;
};

int hardware_detect(struct hardware *hardware, bool counts_threads, struct error *error);
