/* nvml.c - asking NVIDIA's management library, which comes with the driver and is loaded at run
 * time. A function that an older driver lacks, or that a device does not support, only leaves its
 * property out. */
#include <dlfcn.h>
#include <limits.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "tools/condor_gpu_discovery/gpu.h"

#define LIBRARY "libnvidia-ml.so.1"
#define CAPABILITIES "/proc/driver/nvidia/capabilities"

/* The library's interface, as far as it is used. */
enum {
    NVML_SUCCESS = 0,
    NVML_FUNCTION_ABSENT = 13,
    NVML_DRIVER_NOT_LOADED = 9,
    NVML_TEXT_SIZE = 96,
    NVML_GRAPHICS_CLOCK = 0,
    NVML_DIE_SENSOR = 0,
    NVML_CORRECTED = 0,
    NVML_UNCORRECTED = 1,
    NVML_SINCE_DRIVER_LOAD = 0,
};

typedef void *nvml_device;

struct nvml_memory {
    unsigned long long total;
    unsigned long long free;
    unsigned long long used;
};

struct nvml_utilization {
    unsigned gpu_percent;
    unsigned memory_percent;
};

struct nvml_pci {
    char short_bus_id[16];
    unsigned numbers[5];
    char bus_id[32];
};

struct nvml_instance {
    unsigned multiprocessor_count;
    unsigned other_counts[7];
    unsigned long long memory_mib;
};

enum {
    MOST_CPUS = 8192,
    BITS_PER_WORD = CHAR_BIT * sizeof(unsigned long),
};

static void *library;

/* Calls the library's function of that name, which has the parameters in `signature`. */
#define NVML(name, signature, ...)                                                                 \
    ({                                                                                             \
        int(*function_) signature = dlsym(library, name);                                          \
        function_ != NULL ? function_(__VA_ARGS__) : NVML_FUNCTION_ABSENT;                         \
    })

static bool get_number(const char *function, nvml_device device, unsigned *number)
{
    return NVML(function, (nvml_device, unsigned *), device, number) == NVML_SUCCESS;
}

static bool get_pair(const char *function, nvml_device device, unsigned pair[2])
{
    return NVML(function, (nvml_device, unsigned *, unsigned *), device, pair, pair + 1) ==
           NVML_SUCCESS;
}

static bool get_struct(const char *function, nvml_device device, void *result)
{
    return NVML(function, (nvml_device, void *), device, result) == NVML_SUCCESS;
}

static bool get_text(const char *function, nvml_device device, char text[NVML_TEXT_SIZE])
{
    return NVML(function, (nvml_device, char *, unsigned), device, text, NVML_TEXT_SIZE) ==
           NVML_SUCCESS;
}

static bool get_reading(const char *function, nvml_device device, int which, unsigned *number)
{
    return NVML(function, (nvml_device, int, unsigned *), device, which, number) == NVML_SUCCESS;
}

static void describe_driver(struct classad *ad)
{
    char version[NVML_TEXT_SIZE] = "";
    int cuda = 0;

    if (NVML("nvmlSystemGetDriverVersion", (char *, unsigned), version, sizeof(version)) ==
        NVML_SUCCESS) {
        classad_set_string(ad, "NvidiaDriver", version);
    }
    /* 12040 is 12.4, which HTCondor writes as 12.40. */
    if (NVML("nvmlSystemGetCudaDriverVersion", (int *), &cuda) == NVML_SUCCESS) {
        const int hundredths = cuda / 1000 * 100 + cuda % 100;

        classad_set_integer(ad, "MaxSupportedVersion", cuda);
        classad_set_real(ad, "DriverVersion", hundredths / 100.0);
    }
}

static bool has_cpu(const unsigned long *mask, int cpu)
{
    return cpu >= 0 && cpu < MOST_CPUS &&
           (mask[cpu / BITS_PER_WORD] >> cpu % BITS_PER_WORD & 1) != 0;
}

static void describe_local_cpus(nvml_device board, struct classad *ad)
{
    unsigned long mask[MOST_CPUS / BITS_PER_WORD] = { 0 };
    AUTO_BUFFER ranges = { 0 };

    (void)NVML("nvmlDeviceGetCpuAffinity", (nvml_device, unsigned, unsigned long *), board,
               COUNT_OF(mask), mask);
    for (int cpu = 0; cpu < MOST_CPUS; cpu++) {
        if (has_cpu(mask, cpu) && !has_cpu(mask, cpu - 1)) {
            buffer_printf(&ranges, "%s%d", ranges.length > 0 ? "," : "", cpu);
        } else if (has_cpu(mask, cpu) && !has_cpu(mask, cpu + 1)) {
            buffer_printf(&ranges, "-%d", cpu);
        }
    }
    if (ranges.length > 0) {
        classad_set_string(ad, "LocalCpus", ranges.data);
    }
}

/* The driver says which file gives access to a part of a divided GPU. */
static void add_capability_file(const char *folder, struct buffer *files)
{
    AUTO_FREE char *path = path_join(folder, "access");
    AUTO_BUFFER text = { 0 };
    AUTO_STRINGS words = { 0 };
    struct error absent;

    (void)file_read(path, 4096, &text, &absent);
    text_split(buffer_text(&text), " \n", &words);
    if (words.count >= 2 && text_equal(words.items[0], "DeviceFileMinor:")) {
        buffer_printf(files, ",/dev/nvidia-caps/nvidia-cap%s", words.items[1]);
    }
}

static void describe_files(nvml_device board, nvml_device device, struct classad *ad)
{
    AUTO_BUFFER files = { 0 };
    unsigned minor = 0;
    unsigned gpu_instance = 0;
    unsigned compute_instance = 0;

    if (!get_number("nvmlDeviceGetMinorNumber", board, &minor)) {
        return;
    }
    buffer_printf(&files, "/dev/nvidia%u", minor);
    if (device != board && get_number("nvmlDeviceGetGpuInstanceId", device, &gpu_instance) &&
        get_number("nvmlDeviceGetComputeInstanceId", device, &compute_instance)) {
        AUTO_FREE char *outer = xasprintf(CAPABILITIES "/gpu%u/mig/gi%u", minor, gpu_instance);
        AUTO_FREE char *inner = xasprintf("%s/ci%u", outer, compute_instance);

        add_capability_file(outer, &files);
        add_capability_file(inner, &files);
    }
    classad_set_string(ad, "DeviceFiles", files.data);
}

static void describe_basics(nvml_device board, nvml_device device, struct classad *ad)
{
    char name[NVML_TEXT_SIZE] = "";
    struct nvml_memory memory = { 0 };
    struct nvml_pci pci = { 0 };
    unsigned pair[2] = { 0 };

    if (get_text("nvmlDeviceGetName", device, name) || get_text("nvmlDeviceGetName", board, name)) {
        classad_set_string(ad, "DeviceName", name);
    }
    if (get_struct("nvmlDeviceGetMemoryInfo", device, &memory)) {
        classad_set_integer(ad, "GlobalMemoryMb", (int64_t)(memory.total >> 20));
    }
    if (get_struct("nvmlDeviceGetPciInfo_v3", board, &pci)) {
        classad_set_string(ad, "DevicePciBusId", pci.short_bus_id);
    }
    if (get_pair("nvmlDeviceGetCudaComputeCapability", board, pair)) {
        classad_set_real(ad, "Capability", (10 * pair[0] + pair[1]) / 10.0);
    }
    classad_set_boolean(ad, "ECCEnabled",
                        get_pair("nvmlDeviceGetEccMode", board, pair) && pair[0] != 0);
    describe_driver(ad);
    describe_local_cpus(board, ad);
    describe_files(board, device, ad);
}

static void describe_extras(nvml_device board, nvml_device device, struct classad *ad)
{
    struct nvml_instance instance = { 0 };
    unsigned number = 0;

    if (get_reading("nvmlDeviceGetMaxClockInfo", board, NVML_GRAPHICS_CLOCK, &number)) {
        classad_set_real(ad, "ClockMhz", number);
    }
    if (device == board && get_number("nvmlDeviceGetNumGpuCores", board, &number)) {
        classad_set_integer(ad, "CoreCount", number);
    }
    if (device != board && get_struct("nvmlDeviceGetAttributes_v2", device, &instance)) {
        classad_set_integer(ad, "ComputeUnits", instance.multiprocessor_count);
    }
}

static void describe_errors(nvml_device board, int kind, const char *name, struct classad *ad)
{
    unsigned long long count = 0;

    if (NVML("nvmlDeviceGetTotalEccErrors", (nvml_device, int, int, unsigned long long *), board,
             kind, NVML_SINCE_DRIVER_LOAD, &count) == NVML_SUCCESS) {
        classad_set_integer(ad, name, (int64_t)count);
    }
}

static void describe_condition(nvml_device board, struct classad *ad)
{
    unsigned number = 0;

    if (get_reading("nvmlDeviceGetTemperature", board, NVML_DIE_SENSOR, &number)) {
        classad_set_integer(ad, "DieTempC", number);
    }
    if (get_number("nvmlDeviceGetFanSpeed", board, &number)) {
        classad_set_integer(ad, "FanSpeedPct", number);
    }
    if (get_number("nvmlDeviceGetPowerUsage", board, &number)) {
        classad_set_integer(ad, "PowerUsage_mw", number);
    }
    describe_errors(board, NVML_CORRECTED, "EccErrorsSingleBit", ad);
    describe_errors(board, NVML_UNCORRECTED, "EccErrorsDoubleBit", ad);
}

static void describe_usage(nvml_device device, struct classad *ad)
{
    struct nvml_utilization utilization = { 0 };
    struct nvml_memory memory = { 0 };

    if (get_struct("nvmlDeviceGetUtilizationRates", device, &utilization)) {
        classad_set_integer(ad, "UtilizationPct", utilization.gpu_percent);
    }
    if (get_struct("nvmlDeviceGetMemoryInfo", device, &memory)) {
        classad_set_integer(ad, "MemoryUsedMb", (int64_t)(memory.used >> 20));
    }
}

/* `device` is the board itself, or an instance on it. */
static void add_device(struct gpus *gpus, nvml_device board, nvml_device device, unsigned details)
{
    char uuid[NVML_TEXT_SIZE] = "";

    if (!get_text("nvmlDeviceGetUUID", device, uuid)) {
        return;
    }

    struct classad *ad = gpus_add(gpus, uuid, details);

    if ((details & DETAIL_BASIC) != 0) {
        describe_basics(board, device, ad);
    }
    if ((details & DETAIL_EXTRA) != 0) {
        describe_extras(board, device, ad);
    }
    if ((details & DETAIL_DYNAMIC) != 0) {
        describe_condition(board, ad);
    }
    if ((details & DETAIL_USAGE) != 0) {
        describe_usage(device, ad);
    }
}

/* A board in MIG mode can be used only through its instances, whose places may have gaps. */
static void add_board(struct gpus *gpus, nvml_device board, unsigned details)
{
    unsigned modes[2] = { 0 };
    unsigned places = 0;

    if (!get_pair("nvmlDeviceGetMigMode", board, modes) || modes[0] == 0) {
        add_device(gpus, board, board, details);
        return;
    }
    (void)get_number("nvmlDeviceGetMaxMigDeviceCount", board, &places);
    for (unsigned i = 0; i < places; i++) {
        nvml_device instance = NULL;

        if (NVML("nvmlDeviceGetMigDeviceHandleByIndex", (nvml_device, unsigned, nvml_device *),
                 board, i, &instance) == NVML_SUCCESS) {
            add_device(gpus, board, instance, details);
        }
    }
}

static const char *describe_status(int status)
{
    const char *(*describe)(int) = dlsym(library, "nvmlErrorString");

    return describe != NULL ? describe(status) : "an unknown error";
}

int gpus_discover(struct gpus *gpus, unsigned details, struct error *error)
{
    int status = NVML_SUCCESS;
    unsigned count = 0;

    if (library == NULL) {
        library = dlopen(LIBRARY, RTLD_NOW);
        status = library ? NVML("nvmlInit_v2", (void)) : NVML_DRIVER_NOT_LOADED;
    }
    if (status == NVML_DRIVER_NOT_LOADED) {
        return 0;
    }
    if (status == NVML_SUCCESS) {
        status = NVML("nvmlDeviceGetCount_v2", (unsigned *), &count);
    }
    if (status != NVML_SUCCESS) {
        return error_set(error, LIBRARY " cannot list the GPUs: %s; nvidia-smi may say more",
                         describe_status(status));
    }
    for (unsigned i = 0; i < count; i++) {
        nvml_device board = NULL;

        status = NVML("nvmlDeviceGetHandleByIndex_v2", (unsigned, nvml_device *), i, &board);
        if (status == NVML_SUCCESS) {
            add_board(gpus, board, details);
        } else if (details != DETAIL_USAGE) {
            tool_warn("GPU %u is left out: %s", i, describe_status(status));
        }
    }
    return 0;
}
