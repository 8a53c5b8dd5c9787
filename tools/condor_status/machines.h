/* machines.h - slots folded into one ad a machine, for -compact.
 *
 * A machine's ad is that of one of its slots, with these besides:
 *   MachineSlots        how many static and dynamic slots it has
 *   MachineFreeCpus     of its unclaimed slots, as is MachineFreeMemory
 *   MachineLargestSlot  the Memory of its largest static or dynamic slot
 * Its State and Activity are "*" where its slots differ. */
#pragma once

#include "lib/report/report.h"

#define MACHINE_ATTRIBUTES                                                                         \
    "Machine State Activity Cpus Memory PartitionableSlot DynamicSlot NumDynamicSlots"

/* A zeroed set is empty. */
struct machines {
    struct map by_name;
};

void machines_add_slot(struct machines *machines, struct classad *slot);
void machines_report(const struct machines *machines, struct report *report);
void machines_release(struct machines *machines);
