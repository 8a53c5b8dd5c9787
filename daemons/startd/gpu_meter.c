/* gpu_meter.c - how busy the GPUs are, for the ads of the slots and the jobs that hold them.
 *
 * A child samples them, so that no vendor's library is loaded into the daemon. A device's use
 * counts for every job that has a share of it. */
#include <math.h>
#include <sys/param.h>

#include "daemons/startd/probe.h"
#include "daemons/startd/startd.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"

enum {
    RESTART_DELAY_MS = 300 * 1000,
    /* A sample says nothing of a time long before it. */
    LONGEST_SAMPLE_MS = 5000,
};

struct gpu_meter {
    struct startd *startd;
    const struct stock *gpus;
    struct timer *restart;
    int64_t began_ms;
    int64_t sampled_ms;
};

/* What some GPUs are doing, added up. Each is negative if no device has told it. */
struct gpu_sum {
    double utilization;
    int64_t memory_mib;
    double busy_s;
    int64_t peak_memory_mib;
};

static void take_sample(struct device *device, const struct classad *samples, double seconds)
{
    const char *uuid = classad_string(device->properties, "DeviceUuid", "");

    CLASSAD_FOREACH(attribute, samples, CLASSAD_OWN) {
        const struct classad *sample = expr_ad(attribute.expr);

        if (sample != NULL && text_equal(classad_string(sample, "DeviceUuid", "?"), uuid)) {
            device->utilization = classad_real(sample, "UtilizationPct", -100) / 100;
            device->memory_mib = classad_integer(sample, "MemoryUsedMb", -1);
            device->busy_s += fmax(device->utilization, 0) * seconds;
            device->peak_memory_mib = MAX(device->peak_memory_mib, device->memory_mib);
        }
    }
}

static struct gpu_sum sum_of(const struct units *units)
{
    struct gpu_sum sum = { .utilization = -1, .memory_mib = -1 };
    AUTO_MAP counted = { 0 };

    ARRAY_FOREACH(unit, units) {
        const struct device *device = *unit;

        if (map_put(&counted, device->id, *unit) != NULL) {
            continue;
        }
        if (device->utilization >= 0) {
            sum.utilization = fmax(sum.utilization, 0) + device->utilization;
        }
        if (device->memory_mib >= 0) {
            sum.memory_mib = MAX(sum.memory_mib, 0) + device->memory_mib;
        }
        sum.busy_s += device->busy_s;
        sum.peak_memory_mib += device->peak_memory_mib;
    }
    return sum;
}

static double hundredths(double number)
{
    return round(100 * number) / 100;
}

static void charge_job(struct slot *slot, const struct gpu_sum *sum, double seconds)
{
    struct tenancy *tenancy = &slot->tenancy;
    struct gpu_use *use = &tenancy->gpus;
    AUTO(classad) *figures = classad_new();

    if (sum->utilization >= 0) {
        use->seconds += seconds;
        use->busy_s += sum->utilization * seconds;
    }
    if (use->seconds > 0) {
        classad_set_real(figures, "GPUsAverageUsage", hundredths(use->busy_s / use->seconds));
    }
    if (sum->memory_mib >= 0) {
        use->peak_memory_mib = MAX(use->peak_memory_mib, sum->memory_mib);
        classad_set_integer(figures, "GPUsMemoryUsage", use->peak_memory_mib);
    }
    if (tenancy_note_figures(slot, figures)) {
        classad_set_string(figures, "Command", "run-figures");
        claim_tell(tenancy->claim, figures);
        slot_publish(slot, ADVERTISE_SOON);
    }
}

static void on_samples(const char *tag, struct classad *samples, void *context)
{
    struct gpu_meter *meter = context;
    const int64_t now_ms = clock_steady_ms();
    const double seconds = (double)MIN(now_ms - meter->sampled_ms, LONGEST_SAMPLE_MS) / 1000;

    (void)tag;
    meter->sampled_ms = now_ms;
    MAP_FOREACH(entry, &meter->gpus->devices) {
        take_sample(map_value(entry), samples, seconds);
    }
    MAP_FOREACH(entry, &meter->startd->slots->by_name) {
        struct slot *slot = map_value(entry);
        const struct gpu_sum sum = sum_of(&slot->owned.items[0].units);

        classad_set_real(slot->ad, "DeviceGPUsAverageUsage",
                         hundredths(1000 * sum.busy_s / (double)(now_ms - meter->began_ms + 1)));
        classad_set_integer(slot->ad, "DeviceGPUsMemoryPeakUsage", sum.peak_memory_mib);
        if (slot->tenancy.job != NULL) {
            charge_job(slot, &sum, seconds);
        }
    }
}

static void on_ended(void *context)
{
    timer_after(((struct gpu_meter *)context)->restart, RESTART_DELAY_MS);
}

static void start(void *context)
{
    struct gpu_meter *meter = context;
    AUTO_STRINGS arguments = { 0 };
    struct error error;

    ARRAY_PUSH(&arguments, path_beside_program("condor_gpu_discovery"));
    strings_add(&arguments, "-monitor");
    meter->sampled_ms = clock_steady_ms();
    if (probe_start(&(struct probe_plan){ .label = "the monitor of GPUs",
                                          .arguments = &arguments,
                                          .prefix = "",
                                          .context = meter,
                                          .take_ad = on_samples,
                                          .ended = on_ended },
                    &error) == NULL) {
        log_warning("%s", error.message);
        on_ended(meter);
    }
}

void gpu_meter_start(struct startd *startd)
{
    const struct stock *gpus = &startd->slots->inventory.items[0];

    if (gpus->units.count == 0 ||
        classad_lookup(gpus->units.items[0]->properties, "DeviceUuid") == NULL) {
        return;
    }

    struct gpu_meter *meter = NEW(struct gpu_meter);

    *meter = (struct gpu_meter){ startd, gpus, timer_new(start, meter), clock_steady_ms(), 0 };
    timer_after(meter->restart, 0);
}
