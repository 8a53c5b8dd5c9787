#include "daemons/schedd/life.h"

#include <math.h>
#include <sys/param.h>
#include <time.h>

#include "daemons/schedd/hold_counts.h"
#include "daemons/schedd/machine_attrs.h"
#include "daemons/schedd/policy.h"
#include "daemons/schedd/regrowth.h"
#include "daemons/schedd/run_figures.h"
#include "daemons/schedd/schedule.h"
#include "daemons/schedd/transfer_book.h"
#include "lib/classad/evaluate.h"
#include "lib/job/provision.h"
#include "lib/job/run.h"

struct step {
    struct classad *job;
    const struct classad *details;
    int64_t now_s;
    struct job_events *events;
    struct classad *event; /* the details of the next event */
};

static void copy(struct classad *to, const char *name, const struct classad *from,
                 const char *source)
{
    const struct expr *expr = classad_lookup(from, source);

    if (expr != NULL) {
        classad_set(to, name, expr);
    }
}

static void count_one(struct classad *job, const char *name)
{
    const int64_t count = classad_integer(job, name, 0);

    classad_set_integer(job, name, count < INT64_MAX ? count + 1 : count);
}

static void accumulate(struct classad *job, const char *name, double more)
{
    classad_set_real(job, name, classad_real(job, name, 0) + more);
}

static void log_event(const struct step *step, enum event_kind kind)
{
    if (step->events != NULL) {
        job_events_add(step->events, kind, step->event);
    }
}

static enum job_status status_of(const struct classad *job)
{
    return classad_integer(job, "JobStatus", 0);
}

static bool has_run(const struct classad *job)
{
    return classad_lookup(job, "PublicClaimId") != NULL;
}

bool life_has_started(const struct classad *job)
{
    return has_run(job) && classad_lookup(job, "JobCurrentStartExecutingDate") != NULL;
}

/* After a hold, the log has told the end of the run already. */
static bool is_run_logged(const struct classad *job)
{
    const int64_t status =
        status_of(job) == JOB_REMOVED ? classad_integer(job, "LastJobStatus", 0) : status_of(job);

    return status == JOB_RUNNING || status == JOB_SUSPENDED;
}

static void enter(const struct step *step, enum job_status status)
{
    classad_set_integer(step->job, "LastJobStatus", status_of(step->job));
    classad_set_integer(step->job, "JobStatus", status);
    classad_set_integer(step->job, "EnteredCurrentStatus", step->now_s);
    if (status == JOB_IDLE && schedule_is_cron(step->job)) {
        classad_remove(step->job, "DeferralTime");
    }
}

static void submitted(const struct step *step)
{
    copy(step->event, "SubmitHost", step->details, "SubmitHost");
    copy(step->event, "LogNotes", step->job, "SubmitEventNotes");
    copy(step->event, "UserNotes", step->job, "SubmitEventUserNotes");
    log_event(step, EVENT_SUBMIT);
}

static void assigned(const struct step *step)
{
    struct classad *job = step->job;

    enter(step, JOB_RUNNING);
    count_one(job, "NumShadowStarts");
    classad_set_integer(job, "CurrentHosts", 1);
    copy(job, "JobLastStartDate", job, "JobCurrentStartDate");
    figures_begin_run(job, step->now_s);
    copy(job, "PublicClaimId", step->details, "PublicClaimId");
    copy(job, "RemoteHost", step->details, "Name");
    copy(job, "StartdIpAddr", step->details, "MyAddress");
    provision_record(step->details, job);
    if (!job_is_local(job)) {
        transfer_book_open(job, step->details);
    }
    classad_set_integer(job, "ShadowBday", step->now_s);
    classad_set_integer(job, "JobCurrentStartDate", step->now_s);
    classad_remove(job, "JobCurrentStartExecutingDate");
    if (classad_lookup(job, "JobStartDate") == NULL) {
        classad_set_integer(job, "JobStartDate", step->now_s);
    }
}

static void describe_slot(const struct step *step)
{
    if (!job_is_local(step->job)) {
        provision_describe(step->job, step->event);
    }
}

static void started(const struct step *step)
{
    if (life_has_started(step->job) || !is_run_logged(step->job)) {
        return;
    }
    classad_set_integer(step->job, "JobCurrentStartExecutingDate", step->now_s);
    count_one(step->job, "NumJobStarts");
    classad_remove(step->job, "LastStartFailure");
    copy(step->job, "LastDeferralTime", step->job, "DeferralTime");
    /* It was on time, so no later run of it can be late. */
    if (classad_lookup(step->job, "DeferralTime") != NULL && !schedule_is_cron(step->job)) {
        classad_set_integer(step->job, "DeferralWindow", INT32_MAX);
    }
    copy(step->event, "ExecuteHost", step->job, "StartdIpAddr");
    copy(step->event, "SlotName", step->job, "RemoteHost");
    log_event(step, EVENT_EXECUTE);
}

static void log_connection(const struct step *step, enum event_kind kind)
{
    if (life_has_started(step->job) && is_run_logged(step->job)) {
        copy(step->event, "StartdName", step->job, "RemoteHost");
        copy(step->event, "StartdAddr", step->job, "StartdIpAddr");
        copy(step->event, "StarterAddr", step->job, "StartdIpAddr");
        log_event(step, kind);
    }
}

static void disconnected(const struct step *step)
{
    copy(step->event, "DisconnectReason", step->details, "Reason");
    log_connection(step, EVENT_DISCONNECTED);
}

static void reconnected(const struct step *step)
{
    count_one(step->job, "NumJobReconnects");
    log_connection(step, EVENT_RECONNECTED);
}

static void transferred(const struct step *step)
{
    if (transfer_book(step->job, step->details, step->event) && is_run_logged(step->job)) {
        log_event(step, EVENT_FILE_TRANSFER);
    }
}

/* A starter counts its run's checkpoints, and repeats the count to a new shadow. */
static void checkpointed(const struct step *step)
{
    const int64_t known = classad_integer(step->job, "RunCheckpointCount", 0);
    const int64_t count = classad_integer(step->details, "Count", known + 1);

    if (count > known && count <= INT32_MAX) {
        const int64_t last = MIN(classad_integer(step->job, "CheckpointNumber", -1), INT32_MAX);

        classad_set_integer(step->job, "RunCheckpointCount", count);
        classad_set_integer(step->job, "CheckpointNumber", last + (count - known));
        classad_set_integer(step->job, "JobLastCheckpointTime", step->now_s);
    }
}

static bool has_turned(const struct classad *job, const struct classad *usage)
{
    return status_of(job) ==
           (classad_boolean(usage, "Suspended", false) ? JOB_RUNNING : JOB_SUSPENDED);
}

bool life_is_news(const struct classad *job, const struct classad *usage)
{
    return has_turned(job, usage) || figures_have_new_peak(job, usage);
}

static void resume(const struct step *step)
{
    figures_end_suspension(step->job, step->now_s);
    enter(step, JOB_RUNNING);
}

static void measured(const struct step *step)
{
    const bool has_new_peak = figures_have_new_peak(step->job, step->details);

    figures_book(step->job, step->details);
    if (has_new_peak && is_run_logged(step->job)) {
        copy(step->event, "Size", step->job, "ImageSize");
        copy(step->event, "MemoryUsage", step->job, "MemoryUsage");
        copy(step->event, "ResidentSetSize", step->job, "ResidentSetSize");
        log_event(step, EVENT_IMAGE_SIZE);
    }
    if (!has_turned(step->job, step->details)) {
        return;
    }
    if (status_of(step->job) == JOB_SUSPENDED) {
        resume(step);
        log_event(step, EVENT_UNSUSPENDED);
    } else {
        figures_begin_suspension(step->job, step->now_s);
        enter(step, JOB_SUSPENDED);
        copy(step->event, "NumberOfPIDs", step->job, "NumPids");
        log_event(step, EVENT_SUSPENDED);
    }
}

static void paused(const struct step *step)
{
    const bool is_suspended = classad_boolean(step->details, "SuspendedByUser", false);

    classad_set_boolean(step->job, "SuspendedByUser", is_suspended);
    copy(step->job, is_suspended ? "SuspendReason" : "ContinueReason", step->details, "Reason");
}

static void remarked(const struct step *step)
{
    copy(step->event, "Info", step->details, "Info");
    log_event(step, EVENT_GENERIC);
}

/* Books what the run used, for the job and for the event that tells its end. Returns its seconds.
 */
static double book_usage(const struct step *step)
{
    struct classad *job = step->job;
    const double on_clock_s = (double)step->now_s - classad_real(job, "JobCurrentStartDate", 0);
    const double seconds = fmax(classad_real(step->details, "Seconds", on_clock_s), 0);

    figures_book(job, step->details);
    figures_describe(job, step->event);
    accumulate(job, "CumulativeRemoteUserCpu", classad_real(job, "RemoteUserCpu", 0));
    accumulate(job, "CumulativeRemoteSysCpu", classad_real(job, "RemoteSysCpu", 0));
    accumulate(job, "RemoteWallClockTime", seconds);
    accumulate(job, "CumulativeSlotTime", figures_slot_time(job, seconds));
    classad_set_real(job, "LastRemoteWallClockTime", seconds);

    copy(step->event, "RunRemoteUserCpu", job, "RemoteUserCpu");
    copy(step->event, "RunRemoteSysCpu", job, "RemoteSysCpu");
    copy(step->event, "TotalRemoteUserCpu", job, "CumulativeRemoteUserCpu");
    copy(step->event, "TotalRemoteSysCpu", job, "CumulativeRemoteSysCpu");
    transfer_book_totals(job, step->event);
    describe_slot(step);
    return seconds;
}

static void log_abort(const struct step *step)
{
    copy(step->event, "Reason", step->job, "RemoveReason");
    log_event(step, EVENT_ABORTED);
}

/* A job that is no longer Running keeps its status. A removal is logged now that nothing runs. */
static void end_run(const struct step *step, enum job_status next)
{
    static const char *const names[] = { "RemoteHost",        "StartdIpAddr",
                                         "ShadowBday",        "PublicClaimId",
                                         "PendingStopReason", "PendingStopSignal",
                                         "PendingHoldCode",   "PendingHoldSubCode",
                                         "RunCheckpointCount" };
    struct classad *job = step->job;

    transfer_book_close(job);
    copy(job, "LastRemoteHost", job, "RemoteHost");
    figures_end_run(job);
    classad_set_integer(job, "CurrentHosts", 0);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        classad_remove(job, names[i]);
    }
    if (status_of(job) == JOB_REMOVED) {
        log_abort(step);
    } else if (status_of(job) == JOB_RUNNING) {
        enter(step, next);
    }
    if (status_of(job) == JOB_IDLE || status_of(job) == JOB_HELD) {
        machine_attrs_shift(job);
    }
}

static void log_eviction(const struct step *step, const struct classad *details)
{
    classad_set_integer(step->job, "LastVacateTime", step->now_s);
    copy(step->job, "VacateReason", details, "Reason");
    copy(step->event, "Reason", details, "Reason");
    log_event(step, EVENT_EVICTED);
}

static void log_hold(const struct step *step, const struct classad *details)
{
    static const char *const names[] = { "HoldReason", "HoldReasonCode", "HoldReasonSubCode" };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        copy(step->job, names[i], details, i == 0 ? "Reason" : names[i]);
        copy(step->event, names[i], step->job, names[i]);
    }
    count_one(step->job, "NumHolds");
    hold_counts_add(step->job);
    log_event(step, EVENT_HELD);
}

static void end_in_hold(const struct step *step, const struct classad *why)
{
    if (life_has_started(step->job)) {
        (void)book_usage(step);
    }
    if (status_of(step->job) == JOB_RUNNING) {
        log_hold(step, why);
    }
    end_run(step, JOB_HELD);
}

static bool has_pending_hold(const struct classad *job)
{
    return status_of(job) == JOB_RUNNING && classad_lookup(job, "PendingHoldCode") != NULL;
}

static void interrupted(const struct step *step)
{
    if (has_pending_hold(step->job)) {
        AUTO(classad) *why = classad_new();

        copy(why, "Reason", step->job, "PendingStopReason");
        copy(why, "HoldReasonCode", step->job, "PendingHoldCode");
        copy(why, "HoldReasonSubCode", step->job, "PendingHoldSubCode");
        end_in_hold(step, why);
        return;
    }
    if (life_has_started(step->job)) {
        (void)book_usage(step);
        if (is_run_logged(step->job)) {
            log_eviction(step, step->details);
        }
    } else if (classad_lookup(step->job, "PendingStopReason") == NULL) {
        copy(step->job, "LastStartFailure", step->details, "Reason");
    }
    if (status_of(step->job) == JOB_RUNNING) {
        figures_count_vacate(step->job);
    }
    end_run(step, JOB_IDLE);
}

static void note_status(const struct step *step)
{
    struct classad *job = step->job;
    const bool by_signal = classad_boolean(step->details, "ExitBySignal", false);
    const char *name = by_signal ? "ExitSignal" : "ExitCode";

    classad_set_boolean(job, "ExitBySignal", by_signal);
    classad_remove(job, by_signal ? "ExitCode" : "ExitSignal");
    copy(job, name, step->details, name);
    classad_set_boolean(step->event, "TerminatedNormally", !by_signal);
    copy(step->event, by_signal ? "TerminatedBySignal" : "ReturnValue", job, name);
    classad_inherit(job, "JobCoreDumped");
    if (classad_boolean(step->details, "JobCoreDumped", false)) {
        classad_set_boolean(job, "JobCoreDumped", true);
        classad_set_string(step->event, "CoreFile", "where the execute host's core_pattern says");
    }
}

static void skipped(const struct step *step)
{
    note_status(step);
    classad_set_integer(step->job, "CompletionDate", step->now_s);
    log_event(step, EVENT_TERMINATED);
    enter(step, JOB_COMPLETED);
}

static void note_exit(const struct step *step)
{
    struct classad *job = step->job;
    const double seconds = book_usage(step);

    classad_set_integer(job, "CommittedTime", llround(seconds));
    classad_set_real(job, "CommittedSlotTime", figures_slot_time(job, seconds));
    count_one(job, "NumJobCompletions");
    if (classad_real(job, "SecondsSuspended", 0) > 0) {
        classad_set_integer(job, "CommittedSuspensionTime",
                            llround(classad_real(job, "SecondsSuspended", 0)));
    }
    note_status(step);
}

/* The next run will overwrite the exit in the ad, so the log has to tell it. */
static void log_retry(const struct step *step, struct classad *why)
{
    const bool by_signal = classad_boolean(step->job, "ExitBySignal", false);
    AUTO_FREE char *reason = xasprintf(
        "It %s %d, and will run again. %s", by_signal ? "died of signal" : "exited with status",
        (int)classad_integer(step->job, by_signal ? "ExitSignal" : "ExitCode", 0),
        classad_string(why, "Reason", ""));

    classad_set_string(why, "Reason", reason);
    log_eviction(step, why);
}

static void exited(const struct step *step)
{
    started(step);
    if (status_of(step->job) != JOB_RUNNING) {
        interrupted(step);
        return;
    }
    note_exit(step);

    const struct ruling ruling = policy_on_exit(step->job);
    AUTO(classad) *why = ruling.details;

    if (why == NULL) {
        classad_set_integer(step->job, "CompletionDate", step->now_s);
        log_event(step, EVENT_TERMINATED);
        end_run(step, JOB_COMPLETED);
    } else if (ruling.kind == HAPPENED_HELD) {
        log_hold(step, why);
        end_run(step, JOB_HELD);
    } else {
        log_retry(step, why);
        end_run(step, JOB_IDLE);
    }
}

static void lost(const struct step *step)
{
    copy(step->event, "Reason", step->details, "Reason");
    log_connection(step, EVENT_RECONNECT_FAILED);
    interrupted(step);
}

static void failed(const struct step *step)
{
    const bool may_rerun = status_of(step->job) == JOB_RUNNING && life_has_started(step->job);
    AUTO_FREE char *retry = may_rerun ? regrowth_raise_request(step->job, step->details) : NULL;
    AUTO(classad) *why = classad_new();

    if (retry == NULL) {
        end_in_hold(step, step->details);
        return;
    }
    classad_set_string(why, "Reason", retry);
    (void)book_usage(step);
    log_eviction(step, why);
    end_run(step, JOB_IDLE);
}

/* `signal_name` is the attribute that takes the place of KillSig for this kind of stop. */
static void stop_run(const struct step *step, const char *signal_name)
{
    if (has_run(step->job)) {
        copy(step->job, "PendingStopReason", step->details, "Reason");
        copy(step->job, "PendingStopSignal", step->job, "KillSig");
        copy(step->job, "PendingStopSignal", step->job, signal_name);
    }
}

static void held(const struct step *step)
{
    const bool awaits_files = classad_boolean(step->job, "UsesFileTransfer", false) &&
                              life_has_started(step->job) &&
                              classad_integer(step->details, "HoldReasonCode", 0) != HOLD_BY_USER;

    if (!awaits_files) {
        stop_run(step, "HoldKillSig");
        log_hold(step, step->details);
        enter(step, JOB_HELD);
    } else if (!has_pending_hold(step->job)) {
        stop_run(step, "HoldKillSig");
        copy(step->job, "PendingHoldCode", step->details, "HoldReasonCode");
        copy(step->job, "PendingHoldSubCode", step->details, "HoldReasonSubCode");
    }
}

static void released(const struct step *step)
{
    static const char *const names[][2] = { { "LastHoldReason", "HoldReason" },
                                            { "LastHoldReasonCode", "HoldReasonCode" },
                                            { "LastHoldReasonSubCode", "HoldReasonSubCode" } };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        copy(step->job, names[i][0], step->job, names[i][1]);
        classad_remove(step->job, names[i][1]);
    }
    copy(step->job, "ReleaseReason", step->details, "Reason");
    copy(step->event, "Reason", step->details, "Reason");
    log_event(step, EVENT_RELEASED);
    enter(step, JOB_IDLE);
}

static void vacated(const struct step *step)
{
    if (!has_pending_hold(step->job)) {
        stop_run(step, "KillSig");
    }
    if (classad_boolean(step->details, "Fast", false)) {
        classad_set_string(step->job, "PendingStopSignal", "SIGKILL");
    }
}

static void edited(const struct step *step)
{
    const bool has_new_time = classad_lookup(step->details, "DeferralTime") != NULL;
    const bool has_new_crontab = schedule_is_cron(step->details);

    classad_update(step->job, step->details);
    if (has_new_crontab && !has_new_time) {
        classad_remove(step->job, "DeferralTime");
    }
    if ((has_new_time || has_new_crontab) && has_run(step->job) && !life_has_started(step->job)) {
        classad_set_string(step->job, "PendingStopReason", "its time to start was changed");
    }
}

static void missed(const struct step *step)
{
    const time_t due = classad_integer(step->job, "DeferralTime", 0);
    struct tm local;
    char info[128] = "It missed a time to start";

    if (localtime_r(&due, &local) != NULL) {
        (void)strftime(info, sizeof(info),
                       "It missed its start at %F %T; cron_window allows a late one", &local);
    }
    count_one(step->job, "NumMissedStarts");
    copy(step->job, "LastMissedStartTime", step->job, "DeferralTime");
    copy(step->job, "DeferralTime", step->details, "DeferralTime");
    classad_set_string(step->event, "Info", info);
    log_event(step, EVENT_GENERIC);
}

static void removed(const struct step *step)
{
    /* A job that completed, and was left in the queue, has had its last event. */
    const bool is_logged_now = !has_run(step->job) && status_of(step->job) != JOB_COMPLETED;

    stop_run(step, "RemoveKillSig");
    enter(step, JOB_REMOVED);
    copy(step->job, "RemoveReason", step->details, "Reason");
    if (is_logged_now) {
        log_abort(step);
    }
}

static void forced(const struct step *step)
{
    classad_set_boolean(step->job, "LeaveJobInQueue", false);
}

enum happening_kind life_happening_of(const struct classad *result)
{
    static const enum happening_kind happenings[] = {
        [RUN_EXITED] = HAPPENED_EXITED,
        [RUN_EVICTED] = HAPPENED_INTERRUPTED,
        [RUN_FAILED] = HAPPENED_FAILED,
        [RUN_REFUSED] = HAPPENED_INTERRUPTED,
    };

    return happenings[classad_integer(result, "Outcome", 0)];
}

bool life_allows(const struct classad *job, enum happening_kind kind)
{
    const enum job_status status = status_of(job) == JOB_SUSPENDED ? JOB_RUNNING : status_of(job);

    switch (kind) {
    case HAPPENED_SUBMITTED:
        return true;
    case HAPPENED_ASSIGNED:
    case HAPPENED_SKIPPED:
    case HAPPENED_MISSED:
        return status == JOB_IDLE && !has_run(job);
    case HAPPENED_HELD:
        return status == JOB_IDLE || status == JOB_RUNNING;
    case HAPPENED_RELEASED:
        return status == JOB_HELD;
    case HAPPENED_VACATED:
        return status == JOB_RUNNING;
    case HAPPENED_PAUSED:
        return status == JOB_RUNNING && !job_is_local(job);
    case HAPPENED_EDITED:
        return !life_is_over(job);
    case HAPPENED_REMOVED:
        return status != JOB_REMOVED && !life_is_over(job);
    case HAPPENED_FORCED:
        return (status == JOB_REMOVED && !has_run(job)) || life_is_over(job);
    default:
        return has_run(job);
    }
}

static bool ends_suspension(enum happening_kind kind)
{
    return (kind >= HAPPENED_EXITED && kind <= HAPPENED_FAILED) || kind == HAPPENED_HELD ||
           kind == HAPPENED_REMOVED;
}

void life_apply(struct classad *job, const struct happening *happening, struct job_events *events)
{
    static void (*const transitions[])(const struct step *) = {
        [HAPPENED_SUBMITTED] = submitted,
        [HAPPENED_ASSIGNED] = assigned,
        [HAPPENED_STARTED] = started,
        [HAPPENED_DISCONNECTED] = disconnected,
        [HAPPENED_RECONNECTED] = reconnected,
        [HAPPENED_EXITED] = exited,
        [HAPPENED_INTERRUPTED] = interrupted,
        [HAPPENED_LOST] = lost,
        [HAPPENED_FAILED] = failed,
        [HAPPENED_REMOVED] = removed,
        [HAPPENED_FORCED] = forced,
        [HAPPENED_HELD] = held,
        [HAPPENED_RELEASED] = released,
        [HAPPENED_VACATED] = vacated,
        [HAPPENED_EDITED] = edited,
        [HAPPENED_SKIPPED] = skipped,
        [HAPPENED_MISSED] = missed,
        [HAPPENED_TRANSFER] = transferred,
        [HAPPENED_CHECKPOINTED] = checkpointed,
        [HAPPENED_MEASURED] = measured,
        [HAPPENED_PAUSED] = paused,
        [HAPPENED_REMARKED] = remarked,
    };
    AUTO(classad) *event = classad_new();
    const struct step step = {
        job, happening->details ? happening->details : event, happening->now_s, events, event,
    };

    if (status_of(job) == JOB_SUSPENDED && ends_suspension(happening->kind)) {
        resume(&step);
    }
    transitions[happening->kind](&step);
}

bool life_is_over(const struct classad *job)
{
    const enum job_status status = status_of(job);

    return (status == JOB_COMPLETED || status == JOB_REMOVED) && !has_run(job) &&
           !classad_boolean(job, "LeaveJobInQueue", false);
}
