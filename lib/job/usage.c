#include "lib/job/usage.h"

#include <string.h>

#include "lib/classad/evaluate.h"
#include "lib/job/run.h"

#define LARGEST_FIGURE 1e15

enum kind {
    LATEST,
    PEAK,
    TOTAL,
};

static const struct figure {
    const char *name;
    enum value_type type;
    enum kind kind;
} figures[] = {
    { "ImageSize", VALUE_INTEGER, PEAK },
    { "ResidentSetSize", VALUE_INTEGER, PEAK },
    { "MemoryUsage", VALUE_INTEGER, PEAK },
    { "CurrentMemoryUsage", VALUE_INTEGER, LATEST },
    { "DiskUsage", VALUE_INTEGER, PEAK },
    { "ScratchDirFileCount", VALUE_INTEGER, LATEST },
    { "RemoteUserCpu", VALUE_REAL, TOTAL },
    { "RemoteSysCpu", VALUE_REAL, TOTAL },
    { "CpusUsage", VALUE_REAL, LATEST },
    { "BlockReadKbytes", VALUE_INTEGER, TOTAL },
    { "BlockWriteKbytes", VALUE_INTEGER, TOTAL },
    { "GPUsAverageUsage", VALUE_REAL, LATEST },
    { "GPUsMemoryUsage", VALUE_INTEGER, PEAK },
    { "JobPid", VALUE_INTEGER, LATEST },
    { "NumPids", VALUE_INTEGER, LATEST },
    { "LargestProcesses", VALUE_STRING, LATEST },
    { "SecondsOnCpu", VALUE_REAL, TOTAL },
    { "SecondsWaitingForCpu", VALUE_REAL, TOTAL },
    { "SecondsWaitingForDisk", VALUE_REAL, TOTAL },
    { "SecondsWaitingForRemoteFiles", VALUE_REAL, TOTAL },
    { "SecondsStalledOnMemory", VALUE_REAL, TOTAL },
    { "SecondsSuspended", VALUE_REAL, TOTAL },
    { "SecondsAsleep", VALUE_REAL, TOTAL },
    { "ThreadSecondsWaitingForCpu", VALUE_REAL, TOTAL },
    { "BoundToCpus", VALUE_STRING, LATEST },
    { "RemoteFilesMount", VALUE_STRING, LATEST },
    { "MinorPageFaults", VALUE_INTEGER, TOTAL },
    { "MajorPageFaults", VALUE_INTEGER, TOTAL },
    { "RemoteCalls", VALUE_INTEGER, TOTAL },
    { "RemoteCallBytesRead", VALUE_INTEGER, TOTAL },
    { "RemoteCallBytesWritten", VALUE_INTEGER, TOTAL },
    { "RemoteCallSeconds", VALUE_REAL, TOTAL },
};

static void set_number(struct classad *ad, const struct figure *figure, double number)
{
    if (figure->type == VALUE_INTEGER) {
        classad_set_integer(ad, figure->name, (int64_t)number);
    } else {
        classad_set_real(ad, figure->name, number);
    }
}

void usage_copy(const struct classad *from, struct classad *to)
{
    for (const struct figure *figure = figures; figure < figures + COUNT_OF(figures); figure++) {
        const struct expr *expr = classad_lookup(from, figure->name);
        struct value value;
        double number = 0;

        if (expr == NULL || !expr_is_literal(expr, &value)) {
            continue;
        }
        if (figure->type != VALUE_STRING) {
            if (value_to_real(value, &number) && number >= 0 && number <= LARGEST_FIGURE) {
                set_number(to, figure, number);
            }
        } else if (value.type == VALUE_STRING && strlen(value.string) <= LONGEST_REASON) {
            classad_set(to, figure->name, expr);
        }
    }
}

void usage_clear(struct classad *ad)
{
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (figures[i].kind != PEAK) {
            classad_inherit(ad, figures[i].name);
        }
    }
}

void usage_include(struct classad *usage, const struct classad *earlier)
{
    for (const struct figure *figure = figures; figure < figures + COUNT_OF(figures); figure++) {
        const double now = classad_real(usage, figure->name, 0);
        const double before = classad_real(earlier, figure->name, -1);

        if (figure->kind == TOTAL && before >= 0) {
            set_number(usage, figure, now + before);
        } else if (figure->kind == PEAK && before > now) {
            set_number(usage, figure, before);
        }
    }
}

struct classad *usage_report_vetted(const struct classad *header)
{
    struct classad *report = classad_new();

    run_id_put(run_id_of(header), report);
    usage_copy(header, report);
    classad_set_boolean(report, "Suspended", classad_boolean(header, "Suspended", false));
    return report;
}
