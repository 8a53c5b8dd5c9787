#include "daemons/starter/overrun.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "daemons/starter/meter.h"
#include "lib/classad/evaluate.h"
#include "lib/job/run.h"
#include "lib/job/usage.h"

static double request_of(const struct classad *job, const struct classad *slot, const char *name)
{
    double amount = 0;

    (void)value_to_real(classad_evaluate(job, name, slot), &amount);
    return ceil(amount);
}

static void hold(struct classad *result, enum outgrown what, const char *reason)
{
    classad_set_integer(result, "Outcome", RUN_FAILED);
    classad_set_integer(result, "HoldReasonCode", HOLD_OUT_OF_RESOURCES);
    classad_set_integer(result, "HoldReasonSubCode", what);
    classad_set_string(result, "Reason", reason);
}

/* The first sentence is HTCondor's, which release scripts look for. */
void overrun_of_memory(struct classad *result, const struct classad *job,
                       const struct classad *slot, enum shortage shortage, int64_t limit_mib)
{
    const int64_t slot_mib = classad_integer(slot, "Memory", 0);
    int64_t peak_mib = classad_integer(result, "MemoryUsage", 0);

    if (shortage == SHORTAGE_MACHINE && peak_mib <= slot_mib) {
        classad_set_integer(result, "Outcome", RUN_EVICTED);
        classad_set_string(result, "Reason",
                           "the machine ran out of memory while the job was within its request");
        return;
    }
    /* It was refused a page beyond its limit, so a request that follows its size has to grow. */
    if (shortage == SHORTAGE_OWN && peak_mib <= limit_mib) {
        meter_describe_peak(1024 * limit_mib + 1, result);
        peak_mib = limit_mib + 1;
    }

    AUTO_FREE char *what =
        shortage == SHORTAGE_OWN
            ? xasprintf("Job has gone over cgroup memory limit of %" PRId64 " megabytes", limit_mib)
            : xasprintf("Job has gone over its slot's %" PRId64 " megabytes, and the machine ran "
                        "out of memory",
                        slot_mib);
    AUTO_FREE char *reason = xasprintf(
        "%s. It asked for %.0f MB, and was stopped at a peak of %" PRId64 " MB; it may need more. "
        "In the submit file, try request_memory = %" PRId64 "MB, or add retry_request_memory.",
        what, request_of(job, slot, "RequestMemory"), peak_mib, 2 * (peak_mib - 1));

    hold(result, OUTGREW_MEMORY, reason);
}

void overrun_of_disk(struct classad *result, const struct classad *job, const struct classad *slot)
{
    const int64_t peak_kib = classad_integer(result, "DiskUsage", 0);
    AUTO_FREE char *reason = xasprintf(
        "Job has exceeded allocated disk of %" PRId64 " KB. It asked for %.0f KB, and was stopped "
        "with %" PRId64 " KB in its scratch folder; it may need more. In the submit file, try "
        "request_disk = %" PRId64 "MB, or add retry_request_disk.",
        classad_integer(slot, "Disk", 0), request_of(job, slot, "RequestDisk"), peak_kib,
        2 * howmany(peak_kib, 1024));

    hold(result, OUTGREW_DISK, reason);
}
