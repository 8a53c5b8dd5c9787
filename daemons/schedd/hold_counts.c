#include "daemons/schedd/hold_counts.h"

#include <sys/param.h>

#include "lib/classad/evaluate.h"
#include "lib/job/run.h"

static const char *name_of(int64_t code)
{
    static const char *const names[] = {
        [HOLD_BY_USER] = "UserRequest",
        [HOLD_BY_JOB_POLICY] = "JobPolicy",
        [HOLD_BAD_CREDENTIAL] = "CorruptedCredential",
        [HOLD_CANNOT_EXECUTE] = "FailedToCreateProcess",
        [HOLD_CANNOT_OPEN_OUTPUT] = "UnableToOpenOutput",
        [HOLD_CANNOT_OPEN_INPUT] = "UnableToOpenInput",
        [HOLD_CANNOT_STREAM] = "UnableToOpenOutputStream",
        [HOLD_OUTPUT_FAILED] = "TransferOutputError",
        [HOLD_INPUT_FAILED] = "TransferInputError",
        [HOLD_BAD_INITIAL_FOLDER] = "IwdError",
        [HOLD_AT_SUBMIT] = "SubmittedOnHold",
        [HOLD_FOR_SPOOLING] = "SpoolingInput",
        [HOLD_MISSED_START] = "MissedDeferredExecutionTime",
        [HOLD_BY_MACHINE_POLICY] = "StartdHeldJob",
        [HOLD_BAD_CRON] = "InvalidCronSettings",
        [HOLD_BY_SITE_POLICY] = "SystemPolicy",
        [HOLD_INPUT_TOO_LARGE] = "MaxTransferInputSizeExceeded",
        [HOLD_OUTPUT_TOO_LARGE] = "MaxTransferOutputSizeExceeded",
        [HOLD_OUT_OF_RESOURCES] = "JobOutOfResources",
        [HOLD_BAD_IMAGE] = "InvalidDockerImage",
        [HOLD_RUNTIME_FAILED] = "SingularityTestFailed",
        [HOLD_JOB_DURATION] = "JobDurationExceeded",
        [HOLD_EXECUTE_DURATION] = "JobExecuteExceeded",
    };

    return (uint64_t)code < COUNT_OF(names) && names[code] != NULL ? names[code] : "Unspecified";
}

void hold_counts_add(struct classad *job)
{
    const char *name = name_of(classad_integer(job, "HoldReasonCode", 0));
    const struct expr *nested = classad_lookup(job, "NumHoldsByReason");
    const struct classad *before = nested ? expr_ad(nested) : NULL;
    AUTO(classad) *counts = before ? classad_copy(before) : classad_new();

    classad_set_integer(counts, name, MIN(classad_integer(counts, name, 0), INT64_MAX - 1) + 1);

    AUTO(expr) *after = expr_from_value(classad_value(counts));

    classad_set(job, "NumHoldsByReason", after);
}
