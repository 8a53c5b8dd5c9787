/* load.c - the machine's load, divided among its slots. */
#include <math.h>

#include "daemons/startd/slots.h"

static double cores_of(const struct slot *slot)
{
    return (double)slot->free.of[RESOURCE_CPUS];
}

void slots_show_load(const struct slots *slots, double owners_load)
{
    const double on_a_core = fmax(1, owners_load / (double)slots->machine.of[RESOURCE_CPUS]);

    for (int is_claimed = 0; is_claimed <= 1; is_claimed++) {
        MAP_FOREACH(entry, &slots->by_name) {
            struct slot *slot = map_value(entry);

            if ((slot->tenancy.claim != NULL) == is_claimed) {
                slot->owners_load = fmin(owners_load, on_a_core * cores_of(slot));
                owners_load -= slot->owners_load;
                sensors_show_load(slot->tenancy.load.average, slot->owners_load, slot->ad);
            }
        }
    }
}

void slot_renew_load(struct slot *slot)
{
    if (slot->tenancy.load.average > cores_of(slot)) {
        slot->tenancy.load = (struct load_meter){ .average = cores_of(slot) };
    }
    sensors_show_load(slot->tenancy.load.average, slot->owners_load, slot->ad);
}
