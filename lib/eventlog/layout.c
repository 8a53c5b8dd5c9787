/* Other programs find these words, tabs and blanks by position, so none of them may change. */
#include "lib/eventlog/layout.h"

#define LINES(...) .lines = ((const struct event_line[]){ __VA_ARGS__, { 0 } })
#define LINE(text, ...) ONLY(LINE_ALWAYS, text, __VA_ARGS__)
#define OPTIONAL(text, attribute) ONLY(LINE_IF_SET, text, attribute)
#define ONLY(when, text, ...)                                                                      \
    {                                                                                              \
        .pattern = (text), .attributes = { __VA_ARGS__ }, .condition = (when)                      \
    }
#define CPU_LINE(span, side)                                                                       \
    LINE("\t\tUsr %t, Sys %t  -  " span " " side " Usage", span side "UserCpu", span side "SysCpu")
#define RUN_BYTES_LINES                                                                            \
    LINE("\t%d  -  Run Bytes Sent By Job", "SentBytes"),                                           \
        LINE("\t%d  -  Run Bytes Received By Job", "ReceivedBytes")

/* clang-format off */
static const struct event_layout layouts[] = {
    [EVENT_SUBMIT] = { LINES(
        LINE("Job submitted from host: %s", "SubmitHost"),
        OPTIONAL("    %s", "LogNotes"),
        OPTIONAL("    %s", "UserNotes")) },
    [EVENT_EXECUTE] = { LINES(
        LINE("Job executing on host: %s", "ExecuteHost"),
        OPTIONAL("\tSlotName: %s", "SlotName"),
        OPTIONAL("\tCpus = %d", "Cpus"),
        OPTIONAL("\tDisk = %d", "Disk"),
        OPTIONAL("\tMemory = %d", "Memory")) },
    [EVENT_EVICTED] = { LINES(
        LINE("Job was evicted.", NULL),
        LINE("\t(0) CPU times", NULL),
        CPU_LINE("Run", "Remote"),
        CPU_LINE("Run", "Local"),
        RUN_BYTES_LINES,
        OPTIONAL("\tReason: %s", "Reason")),
        .has_resources = true },
    [EVENT_TERMINATED] = { LINES(
        LINE("Job terminated.", NULL),
        ONLY(LINE_IF_EXITED, "\t(1) Normal termination (return value %d)", "ReturnValue"),
        ONLY(LINE_IF_SIGNALLED, "\t(0) Abnormal termination (signal %d)", "TerminatedBySignal"),
        ONLY(LINE_IF_CORE, "\t(1) Corefile in: %s", "CoreFile"),
        ONLY(LINE_IF_NO_CORE, "\t(0) No core file", NULL),
        CPU_LINE("Run", "Remote"),
        CPU_LINE("Run", "Local"),
        CPU_LINE("Total", "Remote"),
        CPU_LINE("Total", "Local"),
        RUN_BYTES_LINES,
        LINE("\t%d  -  Total Bytes Sent By Job", "TotalSentBytes"),
        LINE("\t%d  -  Total Bytes Received By Job", "TotalReceivedBytes")),
        .has_resources = true },
    [EVENT_IMAGE_SIZE] = { LINES(
        LINE("Image size of job updated: %d", "Size"),
        OPTIONAL("\t%d  -  MemoryUsage of job (MB)", "MemoryUsage"),
        OPTIONAL("\t%d  -  ResidentSetSize of job (KB)", "ResidentSetSize"),
        OPTIONAL("\t%d  -  ProportionalSetSize of job (KB)", "ProportionalSetSize")) },
    [EVENT_SHADOW_EXCEPTION] = { LINES(
        LINE("Shadow exception!", NULL),
        LINE("\t%s", "Message"),
        RUN_BYTES_LINES) },
    [EVENT_ABORTED] = { LINES(
        LINE("Job was aborted.", NULL),
        OPTIONAL("\t%s", "Reason")) },
    [EVENT_HELD] = { LINES(
        LINE("Job was held.", NULL),
        LINE("\t%s", "HoldReason"),
        LINE("\tCode %d Subcode %d", "HoldReasonCode", "HoldReasonSubCode")) },
    [EVENT_RELEASED] = { LINES(
        LINE("Job was released.", NULL),
        OPTIONAL("\t%s", "Reason")) },
    [EVENT_DISCONNECTED] = { LINES(
        LINE("Job disconnected, attempting to reconnect", NULL),
        LINE("    %s", "DisconnectReason"),
        LINE("    Trying to reconnect to %s %s", "StartdName", "StartdAddr")) },
    [EVENT_RECONNECTED] = { LINES(
        LINE("Job reconnected to %s", "StartdName"),
        LINE("    startd address: %s", "StartdAddr"),
        LINE("    starter address: %s", "StarterAddr")) },
    [EVENT_RECONNECT_FAILED] = { LINES(
        LINE("Job reconnection failed", NULL),
        LINE("    %s", "Reason"),
        LINE("    Can not reconnect to %s, rescheduling job", "StartdName")) },
};
/* clang-format on */

const char *const event_resource_headings[RESOURCE_COLUMNS] = { "Usage", "Request", "Allocated" };

const struct event_resource event_resources[] = {
    { "Cpus", { "CpusUsage", "RequestCpus", "Cpus" } },
    { "Disk (KB)", { "DiskUsage", "RequestDisk", "Disk" } },
    { "Memory (MB)", { "MemoryUsage", "RequestMemory", "Memory" } },
    { 0 },
};

const struct event_layout *event_layout_of(int kind)
{
    if (kind < 0 || (size_t)kind >= COUNT_OF(layouts) || layouts[kind].lines == NULL) {
        return NULL;
    }
    return &layouts[kind];
}
