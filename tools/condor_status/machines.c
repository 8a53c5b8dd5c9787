#include "tools/condor_status/machines.h"

#include <math.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

struct machine {
    struct classad *ad;
    double static_slots;
    double dynamic_slots_seen;
    double dynamic_slots_stated; /* by their parents; a constraint may have left the slots out */
    double free_cpus;
    double free_memory;
    double largest_slot;
    bool has_state;
};

/* A partitionable slot that has given all away says nothing about what the machine is doing. */
static void merge_state(struct machine *machine, const struct classad *slot)
{
    static const char *const names[] = { "State", "Activity" };

    if (classad_boolean(slot, "PartitionableSlot", false) && classad_real(slot, "Cpus", 0) < 1) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *own = classad_string(slot, names[i], "*");
        const bool agrees =
            !machine->has_state || text_equal(own, classad_string(machine->ad, names[i], ""));

        classad_set_string(machine->ad, names[i], agrees ? own : "*");
    }
    machine->has_state = true;
}

void machines_add_slot(struct machines *machines, struct classad *slot)
{
    const char *name = classad_string(slot, "Machine", "");
    struct machine *machine = map_get(&machines->by_name, name);
    const bool is_dynamic = classad_boolean(slot, "DynamicSlot", false);

    if (machine == NULL) {
        machine = NEW(struct machine);
        machine->ad = classad_new();
        map_put(&machines->by_name, name, machine);
    }
    if (!is_dynamic || classad_parent(machine->ad) == NULL) {
        classad_set_parent(machine->ad, slot);
    }
    if (classad_boolean(slot, "PartitionableSlot", false)) {
        machine->dynamic_slots_stated += classad_real(slot, "NumDynamicSlots", 0);
    } else {
        machine->dynamic_slots_seen += is_dynamic;
        machine->static_slots += !is_dynamic;
        machine->largest_slot = fmax(machine->largest_slot, classad_real(slot, "Memory", 0));
    }
    if (text_equal(classad_string(slot, "State", ""), "Unclaimed")) {
        machine->free_cpus += classad_real(slot, "Cpus", 0);
        machine->free_memory += classad_real(slot, "Memory", 0);
    }
    merge_state(machine, slot);
}

void machines_report(const struct machines *machines, struct report *report)
{
    MAP_FOREACH(entry, &machines->by_name) {
        const struct machine *machine = map_value(entry);
        const double dynamic = fmax(machine->dynamic_slots_seen, machine->dynamic_slots_stated);

        classad_set_real(machine->ad, "MachineSlots", machine->static_slots + dynamic);
        classad_set_real(machine->ad, "MachineFreeCpus", machine->free_cpus);
        classad_set_real(machine->ad, "MachineFreeMemory", machine->free_memory);
        if (machine->largest_slot > 0) {
            classad_set_real(machine->ad, "MachineLargestSlot", machine->largest_slot);
        }
        report_add(report, machine->ad);
    }
}

void machines_release(struct machines *machines)
{
    MAP_FOREACH(entry, &machines->by_name) {
        struct machine *machine = map_value(entry);

        classad_unref(machine->ad);
        free(machine);
    }
    map_release(&machines->by_name);
}
