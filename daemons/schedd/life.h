/* life.h - what each happening does to a job: a pure state machine over the job's ad.
 *
 *              released           assigned             exited
 *       Held ------------> Idle ------------> Running --------> Completed
 *        ^                  |   <------------    |
 *        |                  |    interrupted     |
 *        +------ held ------+------ held --------+
 *
 * A job is Suspended, in place of Running, while its starter says so.
 * Any job can become Removed. A job has a run for as long as it has a PublicClaimId, whatever its
 * status: one that is held, removed or vacated while it runs has a PendingStopReason until that run
 * has ended, and neither runs again nor leaves the queue before. A job that policy holds while it
 * runs in a sandbox stays Running, with a PendingHoldCode, until its files are back. */
#pragma once

#include "lib/eventlog/event.h"

/* Each comment lists the details that it reads. */
enum happening_kind {
    HAPPENED_SUBMITTED,    /* SubmitHost */
    HAPPENED_ASSIGNED,     /* the slot's ad, with PublicClaimId */
    HAPPENED_STARTED,      /* a repeat changes nothing */
    HAPPENED_DISCONNECTED, /* Reason */
    HAPPENED_RECONNECTED,
    HAPPENED_TRANSFER, /* see transfer_book.h */
    HAPPENED_CHECKPOINTED,
    HAPPENED_REMARKED, /* Info, from the job itself */
    HAPPENED_MEASURED, /* the figures of lib/job/usage.h, and Suspended */
    /* These end the run. All read Seconds and those figures, if they are known. */
    HAPPENED_EXITED,      /* ExitBySignal, and ExitCode or ExitSignal */
    HAPPENED_INTERRUPTED, /* Reason */
    HAPPENED_LOST,        /* Reason: its lease has run out */
    HAPPENED_FAILED,      /* Reason, HoldReasonCode, HoldReasonSubCode */

    HAPPENED_HELD,     /* Reason, HoldReasonCode, HoldReasonSubCode */
    HAPPENED_RELEASED, /* Reason */
    HAPPENED_VACATED,  /* Reason, Fast */
    HAPPENED_PAUSED,   /* Reason, and SuspendedByUser: a wish for the starter to carry out */
    HAPPENED_EDITED,   /* the attributes to set */
    HAPPENED_SKIPPED,  /* as for HAPPENED_EXITED: a noop job is done without a run */
    HAPPENED_MISSED,   /* DeferralTime: the next of a cron job that had no slot in time */
    HAPPENED_REMOVED,  /* Reason */
    HAPPENED_FORCED,   /* a job that is removed or over is to leave without waiting for anything */
};

struct happening {
    enum happening_kind kind;
    const struct classad *details;
    int64_t now_s;
};

/* The happening that ends a run with that result (lib/job/run.h). */
enum happening_kind life_happening_of(const struct classad *result);

/* False if that cannot happen to the job as it is. */
bool life_allows(const struct classad *job, enum happening_kind kind);

/* Changes the ad, and adds the events for the job's log to `events` unless that is NULL. */
void life_apply(struct classad *job, const struct happening *happening, struct job_events *events);

/* False for a report of usage that makes no event, and so need not be stored. */
bool life_is_news(const struct classad *job, const struct classad *usage);

bool life_has_started(const struct classad *job);

/* True if the job has nothing more to do in the queue. */
bool life_is_over(const struct classad *job);
