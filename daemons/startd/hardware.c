#include "daemons/startd/hardware.h"

#include <sys/param.h>

#include "daemons/startd/own_limits.h"

int hardware_detect(struct hardware *hardware, bool counts_threads, struct error *error)
{
    hwloc_topology_t topology = NULL;

    /* Its plug-ins are for devices, and would load graphics libraries into the daemon. */
    if (setenv("HWLOC_PLUGINS_PATH", "", false) < 0 || hwloc_topology_init(&topology) < 0) {
        return error_set_errno(error, "cannot set hwloc up");
    }
    if (hwloc_topology_load(topology) < 0) {
        error_set_errno(error, "hwloc cannot read this machine's layout");
        hwloc_topology_destroy(topology);
        return -1;
    }

    struct own_limits limits = { INT64_MAX, INT64_MAX };
    const int64_t memory_mib = (int64_t)(hwloc_get_root_obj(topology)->total_memory >> 20);

    if (hwloc_topology_is_thissystem(topology)) {
        hwloc_bitmap_t own = hwloc_bitmap_alloc();

        if (hwloc_get_cpubind(topology, own, 0) == 0) {
            (void)hwloc_topology_restrict(topology, own, 0);
        }
        hwloc_bitmap_free(own);
        limits = own_limits_read("/proc/self/cgroup", "/sys/fs/cgroup");
    }

    const int depth =
        hwloc_get_type_or_below_depth(topology, counts_threads ? HWLOC_OBJ_PU : HWLOC_OBJ_CORE);

    *hardware = (struct hardware){
        .topology = topology,
        .cpu_count = MIN(hwloc_get_nbobjs_by_depth(topology, depth), limits.cpu_count),
        .memory_mib = MIN(memory_mib, limits.memory_mib),
    };
    return 0;
}
