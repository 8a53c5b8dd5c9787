/* Other programs find these words, tabs and blanks by position, so none of them may change. */
#include "lib/eventlog/layout.h"

#include <string.h>

#include "lib/classad/evaluate.h"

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
#define CPU_TIMES "Usr %t, Sys %t"
#define CPU_LINE(span, side)                                                                       \
    LINE("\t\t" CPU_TIMES "  -  " span " " side " Usage", span side "UserCpu", span side "SysCpu")
#define RUN_BYTES_LINES                                                                            \
    LINE("\t%d  -  Run Bytes Sent By Job", "SentBytes"),                                           \
        LINE("\t%d  -  Run Bytes Received By Job", "ReceivedBytes")

/* clang-format off */
static const struct event_layout layouts[] = {
    [EVENT_SUBMIT] = { "SubmitEvent", "ULOG_SUBMIT", LINES(
        LINE("Job submitted from host: %s", "SubmitHost"),
        OPTIONAL("    %s", "LogNotes"),
        OPTIONAL("    %s", "UserNotes")) },
    [EVENT_EXECUTE] = { "ExecuteEvent", "ULOG_EXECUTE", LINES(
        LINE("Job executing on host: %s", "ExecuteHost"),
        OPTIONAL("\tSlotName: %s", "SlotName")),
        .tail = TAIL_PROPERTIES },
    [EVENT_EVICTED] = { "JobEvictedEvent", "ULOG_JOB_EVICTED", LINES(
        LINE("Job was evicted.", NULL),
        LINE("\t(0) CPU times", NULL),
        CPU_LINE("Run", "Remote"),
        CPU_LINE("Run", "Local"),
        RUN_BYTES_LINES,
        OPTIONAL("\tReason: %s", "Reason")),
        .tail = TAIL_RESOURCES,
        .fixed = "[Checkpointed=false; TerminatedAndRequeued=false; TerminatedNormally=false]" },
    [EVENT_TERMINATED] = { "JobTerminatedEvent", "ULOG_JOB_TERMINATED", LINES(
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
        .tail = TAIL_RESOURCES },
    [EVENT_IMAGE_SIZE] = { "JobImageSizeEvent", "ULOG_IMAGE_SIZE", LINES(
        LINE("Image size of job updated: %d", "Size"),
        OPTIONAL("\t%d  -  MemoryUsage of job (MB)", "MemoryUsage"),
        OPTIONAL("\t%d  -  ResidentSetSize of job (KB)", "ResidentSetSize"),
        OPTIONAL("\t%d  -  ProportionalSetSize of job (KB)", "ProportionalSetSize")) },
    [EVENT_SHADOW_EXCEPTION] = { "ShadowExceptionEvent", "ULOG_SHADOW_EXCEPTION", LINES(
        LINE("Shadow exception!", NULL),
        LINE("\t%s", "Message"),
        RUN_BYTES_LINES) },
    [EVENT_GENERIC] = { "GenericEvent", "ULOG_GENERIC", LINES(
        LINE("%s", "Info")) },
    [EVENT_ABORTED] = { "JobAbortedEvent", "ULOG_JOB_ABORTED", LINES(
        LINE("Job was aborted.", NULL),
        OPTIONAL("\t%s", "Reason")) },
    [EVENT_SUSPENDED] = { "JobSuspendedEvent", "ULOG_JOB_SUSPENDED", LINES(
        LINE("Job was suspended.", NULL),
        LINE("\tNumber of processes actually suspended: %d", "NumberOfPIDs")) },
    [EVENT_UNSUSPENDED] = { "JobUnsuspendedEvent", "ULOG_JOB_UNSUSPENDED", LINES(
        LINE("Job was unsuspended.", NULL)) },
    [EVENT_HELD] = { "JobHeldEvent", "ULOG_JOB_HELD", LINES(
        LINE("Job was held.", NULL),
        LINE("\t%s", "HoldReason"),
        LINE("\tCode %d Subcode %d", "HoldReasonCode", "HoldReasonSubCode")) },
    [EVENT_RELEASED] = { "JobReleaseEvent", "ULOG_JOB_RELEASED", LINES(
        LINE("Job was released.", NULL),
        OPTIONAL("\t%s", "Reason")) },
    [EVENT_POST_SCRIPT] = { "PostScriptTerminatedEvent", "ULOG_POST_SCRIPT_TERMINATED", LINES(
        LINE("POST Script terminated.", NULL),
        EXIT_LINES,
        OPTIONAL("    DAG Node: %s", "DAGNodeName")) },
    [EVENT_REMOTE_ERROR] = { "RemoteErrorEvent", "ULOG_REMOTE_ERROR", LINES(
        IF_EQUAL("CriticalError", 1, "Error from %s on %s:", "Daemon", "ExecuteHost"),
        IF_EQUAL("CriticalError", 0, "Message from %s on %s:", "Daemon", "ExecuteHost"),
        LINE("\t%s", "ErrorMsg"),
        IF_SET("HoldReasonCode", "\tCode %d Subcode %d", "HoldReasonCode", "HoldReasonSubCode")) },
    [EVENT_DISCONNECTED] = { "JobDisconnectedEvent", "ULOG_JOB_DISCONNECTED", LINES(
        LINE("Job disconnected, attempting to reconnect", NULL),
        LINE("    %s", "DisconnectReason"),
        LINE("    Trying to reconnect to %s %s", "StartdName", "StartdAddr")),
        .fixed = "[EventDescription=\"Job disconnected, attempting to reconnect\"]" },
    [EVENT_RECONNECTED] = { "JobReconnectedEvent", "ULOG_JOB_RECONNECTED", LINES(
        LINE("Job reconnected to %s", "StartdName"),
        LINE("    startd address: %s", "StartdAddr"),
        LINE("    starter address: %s", "StarterAddr")),
        .fixed = "[EventDescription=\"Job reconnected\"]" },
    [EVENT_RECONNECT_FAILED] = { "JobReconnectFailedEvent", "ULOG_JOB_RECONNECT_FAILED", LINES(
        LINE("Job reconnection failed", NULL),
        LINE("    %s", "Reason"),
        LINE("    Can not reconnect to %s, rescheduling job", "StartdName")),
        .fixed = "[EventDescription=\"Job reconnect impossible: rescheduling job\"]" },
    [EVENT_JOB_AD_INFORMATION] = { "JobAdInformationEvent", "ULOG_JOB_AD_INFORMATION", LINES(
        LINE("Job ad information event triggered.", NULL)),
        .tail = TAIL_ATTRIBUTES },
    [EVENT_ATTRIBUTE_UPDATE] = { "AttributeUpdateEvent", "ULOG_ATTRIBUTE_UPDATE", LINES(
        IF_SET("PriorValue", "Changing job attribute %s from %s to %s",
               "Attribute", "PriorValue", "Value"),
        IF_UNSET("PriorValue", "Setting job attribute %s to %s", "Attribute", "Value")) },
    [EVENT_PRE_SKIP] = { "PreSkipEvent", "ULOG_PRESKIP", LINES(
        LINE("PRE script return value is PRE_SKIP value", NULL),
        OPTIONAL("    %s", "SkipEventLogNotes")) },
    [EVENT_CLUSTER_SUBMIT] = { "ClusterSubmitEvent", "ULOG_CLUSTER_SUBMIT", LINES(
        LINE("Cluster submitted from host: %s", "SubmitHost"),
        OPTIONAL("    %s", "LogNotes"),
        OPTIONAL("    %s", "UserNotes")) },
    [EVENT_CLUSTER_REMOVE] = { "ClusterRemoveEvent", "ULOG_CLUSTER_REMOVE", LINES(
        LINE("Cluster removed", NULL),
        COMPLETION_LINE(COMPLETION_ERROR, "Error -1"),
        COMPLETION_LINE(COMPLETION_INCOMPLETE, "Incomplete"),
        COMPLETION_LINE(COMPLETION_COMPLETE, "Complete"),
        COMPLETION_LINE(COMPLETION_PAUSED, "Paused"),
        OPTIONAL("\t%s", "Notes")) },
    [EVENT_FACTORY_PAUSED] = { "FactoryPausedEvent", "ULOG_FACTORY_PAUSED", LINES(
        LINE("Job Materialization Paused", NULL),
        LINE("\t%s", "Reason"),
        OPTIONAL("\tPauseCode %d", "PauseCode"),
        OPTIONAL("\tHoldCode %d", "HoldCode")) },
    [EVENT_FACTORY_RESUMED] = { "FactoryResumedEvent", "ULOG_FACTORY_RESUMED", LINES(
        LINE("Job Materialization Resumed", NULL),
        OPTIONAL("\t%s", "Reason")) },
    [EVENT_FILE_TRANSFER] = { "FileTransferEvent", "ULOG_FILE_TRANSFER", LINES(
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

static bool is_set(const struct classad *details, const char *attribute)
{
    const struct value value = classad_evaluate(details, attribute, NULL);

    return value.type == VALUE_STRING ? *value.string != '\0'
                                      : value.type == VALUE_INTEGER || value.type == VALUE_REAL;
}

bool event_line_applies(const struct event_line *line, const struct classad *details)
{
    if (line->condition == LINE_ALWAYS) {
        return true;
    }
    if (line->condition == LINE_IF_SET || line->condition == LINE_IF_UNSET) {
        return is_set(details, line->selector) == (line->condition == LINE_IF_SET);
    }
    if (line->condition == LINE_IF_EQUAL) {
        return classad_integer(details, line->selector, 0) == line->selected;
    }
    if (classad_boolean(details, "TerminatedNormally", false)) {
        return line->condition == LINE_IF_EXITED;
    }
    return line->condition == LINE_IF_SIGNALLED ||
           line->condition == (is_set(details, "CoreFile") ? LINE_IF_CORE : LINE_IF_NO_CORE);
}

char *event_usage_name(const struct event_line *line)
{
    const char *user = line->attributes[0];

    if (strstr(line->pattern, CPU_TIMES) == NULL) {
        return NULL;
    }
    return xasprintf("%.*sUsage", (int)(strlen(user) - strlen("UserCpu")), user);
}

struct event_line event_usage_line(const struct event_line *line)
{
    return (struct event_line){ .pattern = CPU_TIMES,
                                .attributes = { line->attributes[0], line->attributes[1] } };
}
