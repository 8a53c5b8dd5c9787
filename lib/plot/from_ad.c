/* from_ad.c - the phases that a job's ad records. */
#include <sys/param.h>

#include "lib/classad/evaluate.h"
#include "lib/plot/sources.h"

const char chronicle_projection[] =
    "ClusterId,ProcId,JobStatus,JobUniverse,JobBatchName,DAGNodeName,UserLog,DAGManNodesLog,"
    "ServerTime,QDate,QDateMs,JobStartDate,JobCurrentStartDate,JobCurrentStartDateMs,"
    "JobCurrentStartExecutingDate,JobCurrentStartExecutingDateMs,JobCurrentEndDateMs,"
    "JobCurrentStartTransferOutputDate,JobCurrentStartTransferOutputDateMs,TransferringOutput,"
    "EnteredCurrentStatus,LastSuspensionTime,TotalSuspensions,NumShadowStarts,NumHolds,"
    "RemoteHost,LastRemoteHost,ExitCode,ExitBySignal,SuccessExitCode";

/* 0 if the ad lacks it. Jobs that were imported from HTCondor have only whole seconds. */
static int64_t time_of(const struct classad *ad, const char *name)
{
    AUTO_FREE char *exact = xasprintf("%sMs", name);
    const int64_t time_s = MIN(classad_integer(ad, name, 0), INT64_MAX / 1000);

    return classad_integer(ad, exact, MAX(time_s, 0) * 1000);
}

static void take_run(struct chronicle *chronicle, struct plot_job *job, const struct classad *ad)
{
    const int64_t placed_ms = time_of(ad, "JobCurrentStartDate");
    const int64_t started_ms = time_of(ad, "JobCurrentStartExecutingDate");
    const int64_t output_ms = time_of(ad, "JobCurrentStartTransferOutputDate");
    const int64_t status = classad_integer(ad, "JobStatus", JOB_IDLE);
    const char *slot = classad_string(ad, "RemoteHost", classad_string(ad, "LastRemoteHost", ""));

    if (classad_integer(ad, "NumShadowStarts", 0) > 1) {
        chronicle_enter(chronicle, job, PHASE_UNTOLD, time_of(ad, "JobStartDate"));
    }
    chronicle_enter(chronicle, job, PHASE_INPUT, placed_ms);
    chronicle_place(chronicle, job, job_is_local(ad) ? "access point" : slot);
    if (started_ms > 0 || status == JOB_COMPLETED) {
        chronicle_enter(chronicle, job, PHASE_RUNNING, started_ms);
    }
    /* That time may be of an earlier run, or of a checkpoint. */
    if (started_ms > 0 && output_ms >= started_ms &&
        (status == JOB_COMPLETED || classad_boolean(ad, "TransferringOutput", false))) {
        chronicle_enter(chronicle, job, PHASE_OUTPUT, output_ms);
    }
}

static bool has_succeeded(const struct classad *ad)
{
    return !classad_boolean(ad, "ExitBySignal", false) &&
           classad_integer(ad, "ExitCode", 0) == classad_integer(ad, "SuccessExitCode", 0);
}

bool chronicle_take_ad(struct chronicle *chronicle, const struct classad *ad)
{
    struct plot_job *job = chronicle_add(chronicle, job_id_of(ad));
    const char *node = classad_string(ad, "DAGNodeName", NULL);
    const int64_t status = classad_integer(ad, "JobStatus", JOB_IDLE);
    const int64_t since_ms = time_of(ad, "EnteredCurrentStatus");
    const int64_t left_ms = time_of(ad, "JobCurrentEndDate");

    job->name = node ? xstrdup(node) : NULL;
    chronicle_enter(chronicle, job, PHASE_QUEUED, time_of(ad, "QDate") ?: since_ms);
    if (time_of(ad, "JobCurrentStartDate") > 0) {
        take_run(chronicle, job, ad);
    }
    if (status == JOB_COMPLETED) {
        chronicle_end(chronicle, job, has_succeeded(ad) ? FATE_SUCCEEDED : FATE_FAILED,
                      left_ms ?: since_ms);
    } else if (status == JOB_REMOVED) {
        if (left_ms > 0 && left_ms < since_ms) {
            chronicle_enter(chronicle, job, PHASE_QUEUED, left_ms);
        }
        chronicle_end(chronicle, job, FATE_REMOVED, MAX(left_ms, since_ms));
    } else {
        if (status == JOB_IDLE || (status == JOB_HELD && left_ms > 0 && left_ms < since_ms)) {
            chronicle_enter(chronicle, job, PHASE_QUEUED, left_ms);
        }
        if (status == JOB_HELD) {
            chronicle_enter(chronicle, job, PHASE_HELD, MAX(left_ms, since_ms));
        } else if (status == JOB_SUSPENDED) {
            chronicle_enter(chronicle, job, PHASE_SUSPENDED, time_of(ad, "LastSuspensionTime"));
        }
        chronicle_reach(chronicle, time_of(ad, "ServerTime"));
    }
    return classad_integer(ad, "NumShadowStarts", 0) <= 1 &&
           classad_integer(ad, "NumHolds", 0) <= (status == JOB_HELD) &&
           classad_integer(ad, "TotalSuspensions", 0) <= (status == JOB_SUSPENDED);
}
