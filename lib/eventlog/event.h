/* event.h - what happened to a job, as its owner's log tells it. See docs/event-log.md.
 *
 * An event's details are an ad with the attribute names of HTCondor's JSON logs. The exception is
 * CPU time, which is held as numbers of seconds (RunRemoteUserCpu and RunRemoteSysCpu) where those
 * logs show one string (RunRemoteUsage). */
#pragma once

#include "lib/base/array.h"
#include "lib/job/job_id.h"

/* Each comment lists the details of its kind. One in brackets leaves its line out when it is
 * absent; the others are then written as 0 or as nothing.
 *
 *   run usage    RunRemoteUserCpu, RunRemoteSysCpu, RunLocalUserCpu, RunLocalSysCpu (seconds),
 *                SentBytes (by the job), ReceivedBytes
 *   total usage  TotalRemoteUserCpu, TotalRemoteSysCpu, TotalLocalUserCpu, TotalLocalSysCpu,
 *                TotalSentBytes, TotalReceivedBytes
 *   resources    [XUsage, RequestX, X, AssignedX] for any X, such as Cpus, Disk (KiB), Memory
 * (MiB), Gpus, GpusMemory (MiB) or TimeExecute (seconds)
 *
 * An event about a whole cluster has -1 as its proc. */
enum event_kind {
    /* SubmitHost ("<address>"), [LogNotes], [UserNotes] */
    EVENT_SUBMIT = 0,
    /* ExecuteHost ("<address>"), [SlotName], [ExecuteProps] (an ad) */
    EVENT_EXECUTE = 1,
    /* run usage, [Reason], resources */
    EVENT_EVICTED = 4,
    /* TerminatedNormally, and if it is true ReturnValue, else TerminatedBySignal (the number) and
     * [CoreFile]; run usage, total usage, resources */
    EVENT_TERMINATED = 5,
    /* Size (KiB), [MemoryUsage] (MiB), [ResidentSetSize] (KiB), [ProportionalSetSize] (KiB) */
    EVENT_IMAGE_SIZE = 6,
    /* Message, SentBytes, ReceivedBytes */
    EVENT_SHADOW_EXCEPTION = 7,
    /* Info */
    EVENT_GENERIC = 8,
    /* [Reason] */
    EVENT_ABORTED = 9,
    /* NumberOfPIDs */
    EVENT_SUSPENDED = 10,
    EVENT_UNSUSPENDED = 11,
    /* HoldReason, HoldReasonCode, HoldReasonSubCode */
    EVENT_HELD = 12,
    /* [Reason] */
    EVENT_RELEASED = 13,
    /* TerminatedNormally, and ReturnValue or TerminatedBySignal; [DAGNodeName] */
    EVENT_POST_SCRIPT = 16,
    /* CriticalError (1 or 0), Daemon, ExecuteHost, ErrorMsg, [HoldReasonCode, HoldReasonSubCode] */
    EVENT_REMOTE_ERROR = 21,
    /* DisconnectReason, StartdName, StartdAddr */
    EVENT_DISCONNECTED = 22,
    /* StartdName, StartdAddr, StarterAddr */
    EVENT_RECONNECTED = 23,
    /* Reason, StartdName */
    EVENT_RECONNECT_FAILED = 24,
    /* any attributes */
    EVENT_JOB_AD_INFORMATION = 28,
    /* Attribute, Value and [PriorValue], the last two as the text of an expression */
    EVENT_ATTRIBUTE_UPDATE = 33,
    /* [SkipEventLogNotes] */
    EVENT_PRE_SKIP = 34,
    /* SubmitHost, [LogNotes], [UserNotes] */
    EVENT_CLUSTER_SUBMIT = 35,
    /* NextProcId, NextRow, Completion (an enum factory_completion), [Notes] */
    EVENT_CLUSTER_REMOVE = 36,
    /* Reason, [PauseCode], [HoldCode] */
    EVENT_FACTORY_PAUSED = 37,
    /* [Reason] */
    EVENT_FACTORY_RESUMED = 38,
    /* Type (an enum transfer_event_type), [QueueingDelay] (seconds), [Host], [Note] */
    EVENT_FILE_TRANSFER = 40,
};

enum factory_completion {
    COMPLETION_ERROR = -1,
    COMPLETION_INCOMPLETE = 0,
    COMPLETION_COMPLETE = 1,
    COMPLETION_PAUSED = 2,
};

enum transfer_event_type {
    TRANSFER_EVENT_INPUT_QUEUED = 1,
    TRANSFER_EVENT_INPUT_STARTED = 2,
    TRANSFER_EVENT_INPUT_FINISHED = 3,
    TRANSFER_EVENT_OUTPUT_QUEUED = 4,
    TRANSFER_EVENT_OUTPUT_STARTED = 5,
    TRANSFER_EVENT_OUTPUT_FINISHED = 6,
};

enum {
    /* A longer text is cut, and ends in " [cut]". */
    EVENT_LONGEST_TEXT = 8000
};

/* An event whose job and time are known from elsewhere. */
struct job_event {
    enum event_kind kind;
    struct classad *details;
};

struct job_events {
    ARRAY_FIELDS(struct job_event);
};

#define AUTO_JOB_EVENTS __attribute__((cleanup(job_events_release))) struct job_events

/* Adds a copy of the details. */
void job_events_add(struct job_events *events, enum event_kind kind, const struct classad *details);
void job_events_release(struct job_events *events);

/* Adds one whole event as text, closing line included, with `time_s` (since 1970) shown as local
 * time. Control characters in the details are escaped, so no text can add a line. */
void event_write(enum event_kind kind, struct job_id id, int64_t time_s,
                 const struct classad *details, struct buffer *out);
