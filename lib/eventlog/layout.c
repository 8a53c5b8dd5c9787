/* Other programs find these words, tabs and blanks by position, so none of them may change. */
#include "lib/eventlog/layout.h"

#define LINES(...) .lines = ((const struct event_line[]){ __VA_ARGS__, { 0 } })
#define LINE(text, ...) ONLY(LINE_ALWAYS, text, __VA_ARGS__)
#define OPTIONAL(text, attribute) IF_SET(attribute, text, attribute)
#define IF_SET(name, text, ...) ROW(LINE_IF_SET, name, 0, text, __VA_ARGS__)
#define IF_UNSET(name, text, ...) ROW(LINE_IF_UNSET, name, 0, text, __VA_ARGS__)
#define IF_EQUAL(name, value, text, ...) ROW(LINE_IF_EQUAL, name, value, text, __VA_ARGS__)
#define ONLY(when, text, ...) ROW(when, NULL, 0, text, __VA_ARGS__)
#define ROW(when, name, value, text, ...)                                                          \
    {                                                                                              \
        (text), { __VA_ARGS__ }, (when), (name), (value)                                           \
    }
#define EXIT_LINES                                                                                 \
    ONLY(LINE_IF_EXITED, "\t(1) Normal termination (return value %d)", "ReturnValue"),             \
        ONLY(LINE_IF_SIGNALLED, "\t(0) Abnormal termination (signal %d)", "TerminatedBySignal")
#define COMPLETION_LINE(value, text)                                                               \
    IF_EQUAL("Completion", value, "\tMaterialized %d jobs from %d items.\t" text, "NextProcId",    \
             "NextRow")
#define TRANSFER_LINE(type, text) IF_EQUAL("Type", TRANSFER_EVENT_##type, text, NULL)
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
        EXIT_LINES,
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
    [EVENT_GENERIC] = { LINES(
        LINE("%s", "Info")) },
    [EVENT_ABORTED] = { LINES(
        LINE("Job was aborted.", NULL),
        OPTIONAL("\t%s", "Reason")) },
    [EVENT_SUSPENDED] = { LINES(
        LINE("Job was suspended.", NULL),
        LINE("\tNumber of processes actually suspended: %d", "NumberOfPIDs")) },
    [EVENT_UNSUSPENDED] = { LINES(
        LINE("Job was unsuspended.", NULL)) },
    [EVENT_HELD] = { LINES(
        LINE("Job was held.", NULL),
        LINE("\t%s", "HoldReason"),
        LINE("\tCode %d Subcode %d", "HoldReasonCode", "HoldReasonSubCode")) },
    [EVENT_RELEASED] = { LINES(
        LINE("Job was released.", NULL),
        OPTIONAL("\t%s", "Reason")) },
    [EVENT_POST_SCRIPT] = { LINES(
        LINE("POST Script terminated.", NULL),
        EXIT_LINES,
        OPTIONAL("    DAG Node: %s", "DAGNodeName")) },
    [EVENT_REMOTE_ERROR] = { LINES(
        IF_EQUAL("CriticalError", 1, "Error from %s on %s:", "Daemon", "ExecuteHost"),
        IF_EQUAL("CriticalError", 0, "Message from %s on %s:", "Daemon", "ExecuteHost"),
        LINE("\t%s", "ErrorMsg"),
        IF_SET("HoldReasonCode", "\tCode %d Subcode %d", "HoldReasonCode", "HoldReasonSubCode")) },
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
    [EVENT_ATTRIBUTE_UPDATE] = { LINES(
        IF_SET("PriorValue", "Changing job attribute %s from %s to %s",
               "Attribute", "PriorValue", "Value"),
        IF_UNSET("PriorValue", "Setting job attribute %s to %s", "Attribute", "Value")) },
    [EVENT_PRE_SKIP] = { LINES(
        LINE("PRE script return value is PRE_SKIP value", NULL),
        OPTIONAL("    %s", "SkipEventLogNotes")) },
    [EVENT_CLUSTER_SUBMIT] = { LINES(
        LINE("Cluster submitted from host: %s", "SubmitHost"),
        OPTIONAL("    %s", "LogNotes"),
        OPTIONAL("    %s", "UserNotes")) },
    [EVENT_CLUSTER_REMOVE] = { LINES(
        LINE("Cluster removed", NULL),
        COMPLETION_LINE(COMPLETION_ERROR, "Error -1"),
        COMPLETION_LINE(COMPLETION_INCOMPLETE, "Incomplete"),
        COMPLETION_LINE(COMPLETION_COMPLETE, "Complete"),
        COMPLETION_LINE(COMPLETION_PAUSED, "Paused"),
        OPTIONAL("\t%s", "Notes")) },
    [EVENT_FACTORY_PAUSED] = { LINES(
        LINE("Job Materialization Paused", NULL),
        LINE("\t%s", "Reason"),
        OPTIONAL("\tPauseCode %d", "PauseCode"),
        OPTIONAL("\tHoldCode %d", "HoldCode")) },
    [EVENT_FACTORY_RESUMED] = { LINES(
        LINE("Job Materialization Resumed", NULL),
        OPTIONAL("\t%s", "Reason")) },
    [EVENT_FILE_TRANSFER] = { LINES(
        TRANSFER_LINE(INPUT_QUEUED, "Entered queue to transfer input files"),
        TRANSFER_LINE(INPUT_STARTED, "Started transferring input files"),
        TRANSFER_LINE(INPUT_FINISHED, "Finished transferring input files"),
        TRANSFER_LINE(OUTPUT_QUEUED, "Entered queue to transfer output files"),
        TRANSFER_LINE(OUTPUT_STARTED, "Started transferring output files"),
        TRANSFER_LINE(OUTPUT_FINISHED, "Finished transferring output files"),
        OPTIONAL("\tSeconds spent in queue: %d", "QueueingDelay"),
        OPTIONAL("\tTransferring to host: %s", "Host"),
        OPTIONAL("\t%s", "Note")) },
};
/* clang-format on */

const struct event_layout *event_layout_of(int kind)
{
    if (kind < 0 || (size_t)kind >= COUNT_OF(layouts) || layouts[kind].lines == NULL) {
        return NULL;
    }
    return &layouts[kind];
}
