#include "lib/job/resources.h"

#include <math.h>
#include <sys/param.h>

#include "lib/classad/evaluate.h"

#define NAMES_FOR(name)                                                                            \
    {                                                                                              \
        name, "TotalSlot" name, "Total" name, "Consumption" name, "Request" name,                  \
            name "Provisioned", "Largest" name                                                     \
    }

const struct resource_names resource_names[RESOURCE_COUNT] = {
    [RESOURCE_CPUS] = NAMES_FOR("Cpus"),
    [RESOURCE_MEMORY] = NAMES_FOR("Memory"),
    [RESOURCE_DISK] = NAMES_FOR("Disk"),
};

/* Far above any machine, and far enough below the end of the type for sums and doubles. */
#define LARGEST_AMOUNT (INT64_C(1) << 50)

struct resources resources_of_slot(const struct classad *slot)
{
    struct resources resources;

    for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++) {
        const int64_t amount = classad_integer(slot, resource_names[kind].free, 0);

        resources.of[kind] = MAX(0, MIN(amount, LARGEST_AMOUNT));
    }
    return resources;
}

void resources_put_in_slot(struct resources resources, struct classad *slot)
{
    for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++) {
        classad_set_integer(slot, resource_names[kind].free, resources.of[kind]);
    }
}

void resources_add(struct resources *resources, struct resources change, int sign)
{
    for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++) {
        resources->of[kind] += sign * change.of[kind];
    }
}

bool resources_share(const struct classad *slot, const struct classad *job, struct resources *share)
{
    const struct resources available = resources_of_slot(slot);
    struct resources taken;

    for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++) {
        const struct resource_names *names = &resource_names[kind];
        const struct value asked = classad_evaluate(job, names->request, slot);
        const double most = (double)available.of[kind];
        double request = 1;
        double rounded = 0;

        if (asked.type != VALUE_UNDEFINED && !value_to_real(asked, &request)) {
            return false;
        }
        request = fmax(ceil(request), 1);
        if (request > most) {
            return false;
        }
        (void)value_to_real(classad_evaluate(slot, names->consumption, job), &rounded);
        taken.of[kind] = (int64_t)fmin(fmax(ceil(rounded), request), most);
    }
    *share = taken;
    return true;
}
