#include "lib/job/full_size.h"

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/custom_resources.h"

struct classad *slot_at_full_size(struct classad *slot)
{
    if (!classad_boolean(slot, "PartitionableSlot", false)) {
        return classad_ref(slot);
    }

    struct classad *whole = classad_new();
    AUTO_STRINGS resources = { 0 };

    classad_set_parent(whole, slot);
    text_split(classad_string(slot, "MachineResources", "Cpus Memory Disk GPUs"), LIST_SEPARATORS,
               &resources);
    ARRAY_FOREACH(resource, &resources) {
        AUTO_FREE char *name = xasprintf("TotalSlot%s", *resource);
        AUTO_FREE char *assigned = xasprintf("Assigned%s", *resource);
        const struct expr *total = classad_lookup(slot, name);
        AUTO_STRINGS devices = { 0 };

        if (total != NULL) {
            classad_set(whole, *resource, total);
        }
        text_split(classad_string(slot, assigned, ""), LIST_SEPARATORS, &devices);
        if (devices.count > 0) {
            custom_list_available(whole, *resource, &devices);
        }
    }
    return whole;
}
