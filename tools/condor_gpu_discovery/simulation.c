/* simulation.c - made-up GPUs, for trying a configuration on a machine that has none. */
#include "lib/base/text.h"
#include "tools/condor_gpu_discovery/gpu.h"

enum {
    MOST_SIMULATED = 64
};

/* In the order of HTCondor's manual, since people name them by number. */
static const struct model {
    const char *name;
    double capability;
    int64_t memory_mib;
    bool is_instance;
} models[] = {
    { "GeForce GT 330", 1.2, 1024, false },
    { "GeForce GTX 480", 2.0, 1536, false },
    { "Tesla V100-PCIE-16GB", 7.0, 24220, false },
    { "TITAN RTX", 7.5, 24220, false },
    { "A100-SXM4-40GB", 8.0, 40536, false },
    { "NVIDIA A100-SXM4-40GB MIG 3g.20gb", 8.0, 20096, true },
    { "NVIDIA A100-SXM4-40GB MIG 1g.5gb", 8.0, 4864, true },
};

static void add_one(struct gpus *gpus, const struct model *model, unsigned details)
{
    AUTO_FREE char *uuid = xasprintf("%s-%08zx-0000-4000-8000-000000000000",
                                     model->is_instance ? "MIG" : "GPU", 0xa0000000 + gpus->count);
    struct classad *ad = gpus_add(gpus, uuid, details);

    if ((details & DETAIL_BASIC) != 0) {
        classad_set_string(ad, "DeviceName", model->name);
        classad_set_real(ad, "Capability", model->capability);
        classad_set_integer(ad, "GlobalMemoryMb", model->memory_mib);
        classad_set_boolean(ad, "ECCEnabled", false);
    }
}

int gpus_simulate(struct gpus *gpus, const char *plan, unsigned details, struct error *error)
{
    AUTO_STRINGS numbers = { 0 };

    text_split(*plan != '\0' ? plan : "0", ",", &numbers);
    for (size_t i = 0; i < numbers.count; i += 2) {
        int64_t model = 0;
        int64_t count = 1;

        if (!text_to_integer(numbers.items[i], 0, COUNT_OF(models) - 1, &model) ||
            (i + 1 < numbers.count &&
             !text_to_integer(numbers.items[i + 1], 0, MOST_SIMULATED - (int)gpus->count,
                              &count))) {
            return error_set(error,
                             "cannot simulate \"%s\"; write pairs of a model from 0 to %zu and a "
                             "count, for up to %d GPUs in all",
                             plan, COUNT_OF(models) - 1, MOST_SIMULATED);
        }
        while (count-- > 0) {
            add_one(gpus, &models[model], details);
        }
    }
    return 0;
}
