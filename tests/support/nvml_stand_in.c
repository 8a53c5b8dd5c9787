/* A stand-in for libnvidia-ml.so.1, with three boards and one that does not answer.
 *
 *   0  a T4 near CPU 1, whose use is the two numbers in the file $NVML_USE: percent, and MB
 *   1  an A100 near CPU 0
 *   2  an A100 in MIG mode, with instances at places 0 and 2
 *
 * $NVML_STATUS is what starting the library gives. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SUCCESS = 0,
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
    GPU_IS_LOST = 15,
    BOARD_COUNT = 3,
};

struct device {
    const char *uuid;
    const char *name;
    unsigned long long memory_mib;
    int capability[2];
    unsigned long cpu_mask;
};

static const struct device devices[] = {
    { "GPU-11111111-aaaa-4000-8000-000000000001", "Tesla T4", 15360, { 7, 5 }, 0x2 },
    { "GPU-22222222-aaaa-4000-8000-000000000002", "NVIDIA A100", 40960, { 8, 0 }, 0xf01 },
    { "GPU-33333333-aaaa-4000-8000-000000000003", "NVIDIA A100", 40960, { 8, 0 }, 0xf01 },
    { "MIG-44444444-aaaa-5000-8000-000000000004", "NVIDIA A100 MIG 1g.5gb", 4864, { 0 }, 0 },
    { "MIG-55555555-aaaa-5000-8000-000000000005", "NVIDIA A100 MIG 3g.20gb", 19968, { 0 }, 0 },
};

static int unless_instance(const struct device *device)
{
    return device - devices < BOARD_COUNT ? SUCCESS : NOT_SUPPORTED;
}

static unsigned long use_of(const struct device *device, int place)
{
    const char *path = getenv("NVML_USE");
    FILE *file = device == devices && path != NULL ? fopen(path, "re") : NULL;
    char line[64] = "";
    char *rest = line;

    if (file != NULL) {
        (void)!fgets(line, sizeof(line), file);
        (void)fclose(file);
    }

    const unsigned long first = strtoul(line, &rest, 10);

    return place == 0 ? first : strtoul(rest, NULL, 10);
}

/* Its prototype, and then the start of its definition. */
#define EXPORT(head)                                                                               \
    head;                                                                                          \
    head

EXPORT(int nvmlInit_v2(void))
{
    const char *status = getenv("NVML_STATUS");

    return status != NULL ? (int)strtol(status, NULL, 10) : SUCCESS;
}

EXPORT(const char *nvmlErrorString(int status))
{
    return status == GPU_IS_LOST ? "GPU is lost" : "Driver/library version mismatch";
}

EXPORT(int nvmlSystemGetDriverVersion(char *text, unsigned size))
{
    snprintf(text, size, "550.54.15");
    return SUCCESS;
}

EXPORT(int nvmlSystemGetCudaDriverVersion(int *version))
{
    *version = 12040;
    return SUCCESS;
}

EXPORT(int nvmlDeviceGetCount_v2(unsigned *count))
{
    *count = BOARD_COUNT + 1;
    return SUCCESS;
}

EXPORT(int nvmlDeviceGetHandleByIndex_v2(unsigned index, const struct device **device))
{
    *device = &devices[index];
    return index < BOARD_COUNT ? SUCCESS : GPU_IS_LOST;
}

EXPORT(int nvmlDeviceGetUUID(const struct device *device, char *text, unsigned size))
{
    snprintf(text, size, "%s", device->uuid);
    return SUCCESS;
}

EXPORT(int nvmlDeviceGetName(const struct device *device, char *text, unsigned size))
{
    snprintf(text, size, "%s", device->name);
    return SUCCESS;
}

EXPORT(int nvmlDeviceGetMemoryInfo(const struct device *device, unsigned long long bytes[3]))
{
    bytes[0] = device->memory_mib << 20;
    bytes[2] = (unsigned long long)use_of(device, 1) << 20;
    bytes[1] = bytes[0] - bytes[2];
    return SUCCESS;
}

EXPORT(int nvmlDeviceGetUtilizationRates(const struct device *device, unsigned percents[2]))
{
    percents[0] = use_of(device, 0);
    return unless_instance(device);
}

EXPORT(int nvmlDeviceGetCudaComputeCapability(const struct device *device, int *major, int *minor))
{
    *major = device->capability[0];
    *minor = device->capability[1];
    return unless_instance(device);
}

EXPORT(int nvmlDeviceGetPciInfo_v3(const struct device *device, char bus_id[16]))
{
    snprintf(bus_id, 16, "0000:4%c:00.0", (char)('0' + (device - devices)));
    return unless_instance(device);
}

EXPORT(int nvmlDeviceGetMinorNumber(const struct device *device, unsigned *minor))
{
    *minor = device - devices;
    return unless_instance(device);
}

EXPORT(int nvmlDeviceGetCpuAffinity(const struct device *device, unsigned size,
                                    unsigned long *mask))
{
    memset(mask, 0, size * sizeof(*mask));
    mask[0] = device->cpu_mask;
    return unless_instance(device);
}

EXPORT(int nvmlDeviceGetTemperature(const struct device *device, int sensor, unsigned *celsius))
{
    *celsius = 40 + sensor + (device - devices);
    return unless_instance(device);
}

EXPORT(int nvmlDeviceGetMigMode(const struct device *device, unsigned *current, unsigned *pending))
{
    *current = *pending = device == &devices[2];
    return device == devices ? NOT_SUPPORTED : SUCCESS;
}

EXPORT(int nvmlDeviceGetMaxMigDeviceCount(const struct device *device, unsigned *count))
{
    *count = 7;
    return unless_instance(device);
}

EXPORT(int nvmlDeviceGetMigDeviceHandleByIndex(const struct device *device, unsigned place,
                                               const struct device **instance))
{
    *instance = device + (place == 0 ? 1 : 2);
    return place == 0 || place == 2 ? SUCCESS : NOT_FOUND;
}
