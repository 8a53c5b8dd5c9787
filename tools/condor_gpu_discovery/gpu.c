#include "tools/condor_gpu_discovery/gpu.h"

#include "lib/base/text.h"

struct classad *gpus_add(struct gpus *gpus, const char *uuid, unsigned details)
{
    struct classad *properties = classad_new();

    if ((details & (DETAIL_BASIC | DETAIL_USAGE)) != 0) {
        classad_set_string(properties, "DeviceUuid", text_after(uuid, "GPU-") ?: uuid);
    }
    ARRAY_PUSH(gpus, (struct gpu){ xstrdup(uuid), properties });
    return properties;
}

void gpus_release(struct gpus *gpus)
{
    ARRAY_FOREACH(gpu, gpus) {
        free(gpu->uuid);
        classad_unref(gpu->properties);
    }
    ARRAY_RELEASE(gpus);
}
