/* gpu.h - the GPUs that were found, in NVIDIA's management library or in a simulation. */
#pragma once

#include "lib/base/array.h"
#include "lib/classad/classad.h"

/* Groups of properties, each with the option that asks for it. */
enum detail {
    DETAIL_BASIC = 1,   /* -properties */
    DETAIL_EXTRA = 2,   /* -extra */
    DETAIL_DYNAMIC = 4, /* -dynamic */
    DETAIL_USAGE = 8,   /* -monitor */
};

/* A whole GPU, or one instance of a GPU that MIG has divided. */
struct gpu {
    char *uuid;                 /* it begins with GPU- or MIG- */
    struct classad *properties; /* those that were asked for and that the device has */
};

struct gpus {
    ARRAY_FIELDS(struct gpu);
};

#define AUTO_GPUS __attribute__((cleanup(gpus_release))) struct gpus

/* Returns its properties, which have DeviceUuid if the `details` call for it. */
struct classad *gpus_add(struct gpus *gpus, const char *uuid, unsigned details);
void gpus_release(struct gpus *gpus);

/* nvml.c: finds none, and does not fail, on a machine without the library or the driver. */
int gpus_discover(struct gpus *gpus, unsigned details, struct error *error);

/* simulation.c: `plan` is MODEL,COUNT,MODEL,COUNT... */
int gpus_simulate(struct gpus *gpus, const char *plan, unsigned details, struct error *error);
