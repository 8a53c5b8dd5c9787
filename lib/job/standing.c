#include "lib/job/standing.h"

#include "lib/classad/evaluate.h"

const char *const news_attributes[] = {
    "ClusterId",
    "TotalSubmitProcs",
    "JobBatchName",
    "UserLog",
    "QDate",
    "JobStatus",
    "NumJobStarts",
    "EnteredCurrentStatus",
    "HoldReason",
    "HoldReasonCode",
    "RemoveReason",
    "DAGManJobId",
    "DAG_NodesTotal",
    "DAG_NodesDone",
    "DAG_NodesFailed",
    "DAG_NodesFutile",
    "DAG_NodesQueued",
    "DAG_NodesPrerun",
    "DAG_NodesPostrun",
    "DAG_JobsRunning",
    "DAG_JobsHeld",
    NULL,
};

const char *standing_name(enum standing standing)
{
    static const char *const names[STANDING_COUNT] = {
        [STANDING_SUCCEEDED] = "Succeeded",
        [STANDING_FAILED] = "Failed",
        [STANDING_REMOVED] = "Removed",
        [STANDING_SKIPPED] = "Skipped",
        [STANDING_HELD] = "Held",
        [STANDING_SUSPENDED] = "Suspended",
        [STANDING_TRANSFERRING] = "Transferring",
        [STANDING_RUNNING] = "Running",
        [STANDING_IDLE] = "Idle",
        [STANDING_WAITING] = "Waiting",
    };

    return names[standing];
}

enum standing job_standing(const struct classad *job, int64_t status)
{
    switch (status) {
    case JOB_IDLE:
        return STANDING_IDLE;
    case JOB_RUNNING:
        return classad_boolean(job, "TransferringInput", false) ||
                       classad_boolean(job, "TransferringOutput", false)
                   ? STANDING_TRANSFERRING
                   : STANDING_RUNNING;
    case JOB_TRANSFERRING_OUTPUT:
        return STANDING_TRANSFERRING;
    case JOB_SUSPENDED:
        return STANDING_SUSPENDED;
    case JOB_REMOVED:
        return STANDING_REMOVED;
    case JOB_COMPLETED:
        return job_has_failed(job) ? STANDING_FAILED : STANDING_SUCCEEDED;
    default:
        return STANDING_HELD;
    }
}

bool job_has_failed(const struct classad *job)
{
    return classad_boolean(job, "ExitBySignal", false) ||
           classad_integer(job, "ExitCode", 0) != classad_integer(job, "JobSuccessExitCode", 0);
}

int job_ending(const struct classad *job)
{
    return classad_boolean(job, "ExitBySignal", false)
               ? -(uint8_t)classad_integer(job, "ExitSignal", 0)
               : (uint8_t)classad_integer(job, "ExitCode", 0);
}
