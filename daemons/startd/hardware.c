#include "daemons/startd/hardware.h"

#include <hwloc.h>

#include "lib/base/buffer.h"

static void list_cores(struct hardware *hardware, hwloc_topology_t topology, bool counts_threads)
{
    const int depth =
        hwloc_get_type_or_below_depth(topology, counts_threads ? HWLOC_OBJ_PU : HWLOC_OBJ_CORE);

    for (hwloc_obj_t unit = NULL;
         (unit = hwloc_get_next_obj_by_depth(topology, depth, unit)) != NULL;) {
        AUTO_BUFFER numbers = { 0 };

        for (int cpu = -1; (cpu = hwloc_bitmap_next(unit->cpuset, cpu)) >= 0;) {
            buffer_printf(&numbers, "%s%d", numbers.length ? "," : "", cpu);
        }
        if (numbers.length > 0) {
            ARRAY_PUSH(&hardware->cores, (struct core){ .cpus = buffer_take(&numbers) });
        }
    }
}

int hardware_detect(struct hardware *hardware, bool counts_threads, struct error *error)
{
    hwloc_topology_t topology = NULL;

    /* Its plug-ins are for devices, and would load graphics libraries into the daemon. */
    if (setenv("HWLOC_PLUGINS_PATH", "", false) < 0 || hwloc_topology_init(&topology) < 0) {
        return error_set_errno(error, "cannot set hwloc up");
    }

    hwloc_bitmap_t own = hwloc_bitmap_alloc();
    const int status = hwloc_topology_load(topology);

    if (status < 0) {
        error_set_errno(error, "hwloc cannot read this machine's layout");
    } else {
        hardware->memory_mib = (int64_t)(hwloc_get_root_obj(topology)->total_memory >> 20);
        if (hwloc_topology_is_thissystem(topology) && hwloc_get_cpubind(topology, own, 0) == 0) {
            (void)hwloc_topology_restrict(topology, own, 0);
        }
        list_cores(hardware, topology, counts_threads);
    }
    hwloc_bitmap_free(own);
    hwloc_topology_destroy(topology);
    return status;
}

static int compare_use(const void *left, const void *right)
{
    const struct core *a = *(struct core *const *)left;
    const struct core *b = *(struct core *const *)right;

    if (a->users != b->users) {
        return a->users < b->users ? -1 : 1;
    }
    return (a > b) - (a < b);
}

char *hardware_bind(struct hardware *hardware, int64_t count, struct binding *binding)
{
    AUTO_BUFFER numbers = { 0 };

    ARRAY_FOREACH(core, &hardware->cores) {
        ARRAY_PUSH(binding, core);
    }
    if (binding->count > (size_t)count) {
        qsort(binding->items, binding->count, sizeof(struct core *), compare_use);
        binding->count = count;
    }
    ARRAY_FOREACH(core, binding) {
        (*core)->users++;
        buffer_printf(&numbers, "%s%s", numbers.length ? "," : "", (*core)->cpus);
    }
    return buffer_take(&numbers);
}

void binding_release(struct binding *binding)
{
    ARRAY_FOREACH(core, binding) {
        (*core)->users--;
    }
    ARRAY_RELEASE(binding);
}
