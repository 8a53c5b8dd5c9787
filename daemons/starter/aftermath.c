#include "daemons/starter/aftermath.h"

#include <errno.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/run.h"

static bool has_exited(const struct classad *result)
{
    return classad_integer(result, "Outcome", 0) == RUN_EXITED;
}

bool aftermath_is_checkpoint(const struct classad *job, const struct classad *result,
                             const struct stop *stop)
{
    const int64_t code = classad_integer(result, "ExitCode", -1);

    return stop->kind <= STOP_VACATE && has_exited(result) && code >= 0 &&
           code == classad_integer(job, "SuccessCheckpointExitCode", -1);
}

static bool transfers_on(const struct classad *job, const char *occasion)
{
    return text_equal_nocase(classad_string(job, "WhenToTransferOutput", ""), occasion);
}

bool aftermath_task(const struct classad *job, const struct classad *result,
                    const struct stop *stop, enum staging_task *task)
{
    const enum run_outcome outcome = classad_integer(result, "Outcome", 0);

    if (aftermath_is_checkpoint(job, result, stop)) {
        *task = STAGE_CHECKPOINT;
    } else if (stop->kind == STOP_VACATE) {
        *task = STAGE_PROGRESS;
        return transfers_on(job, "ON_EXIT_OR_EVICT") && !stop->is_hard;
    } else if (stop->kind == STOP_POLICY_HOLD ||
               (stop->kind == STOP_NONE && outcome == RUN_FAILED)) {
        *task = STAGE_REMAINS;
    } else if (stop->kind == STOP_NONE && outcome == RUN_EXITED) {
        const bool is_success = classad_integer(result, "ExitCode", -1) ==
                                classad_integer(job, "JobSuccessExitCode", 0);

        *task = is_success || !transfers_on(job, "ON_SUCCESS") ? STAGE_OUTPUTS : STAGE_STREAMS;
    } else {
        *task = STAGE_STREAMS;
        return stop->kind == STOP_USER_HOLD;
    }
    return true;
}

/* A job that has finished is not made to run again for a vacate. */
bool aftermath_is_overruled(enum staging_task task, const struct stop *stop)
{
    switch (task) {
    case STAGE_INPUTS:
        return true;
    case STAGE_OUTPUTS:
        return stop->kind > STOP_VACATE;
    case STAGE_CHECKPOINT:
    case STAGE_PROGRESS:
        return stop->kind > STOP_VACATE || stop->is_hard;
    default:
        return stop->kind == STOP_REMOVAL;
    }
}

static void make_hold(struct classad *result, const char *reason, int64_t code, int64_t subcode)
{
    classad_set_integer(result, "Outcome", RUN_FAILED);
    classad_set_string(result, "Reason", reason);
    classad_set_integer(result, "HoldReasonCode", code);
    classad_set_integer(result, "HoldReasonSubCode", subcode);
}

void aftermath_apply_stop(struct classad *result, const struct stop *stop)
{
    if (stop->kind == STOP_POLICY_HOLD) {
        make_hold(result, stop->reason, stop->hold_code, stop->hold_subcode);
    } else if (stop->kind != STOP_NONE) {
        classad_set_integer(result, "Outcome", RUN_EVICTED);
        classad_set_string(result, "Reason", stop->reason);
    }
}

void aftermath_apply_failure(struct classad *result, enum staging_task task,
                             const struct error *failure)
{
    const bool is_input = task == STAGE_INPUTS;
    const bool by_signal = classad_boolean(result, "ExitBySignal", false);
    const int64_t status = classad_integer(result, by_signal ? "ExitSignal" : "ExitCode", 0);
    const enum hold_code codes[][2] = { { HOLD_OUTPUT_FAILED, HOLD_INPUT_FAILED },
                                        { HOLD_OUTPUT_TOO_LARGE, HOLD_INPUT_TOO_LARGE } };
    AUTO_FREE char *reason = xasprintf("Transfer %s files failure %s",
                                       is_input                   ? "input"
                                       : task == STAGE_CHECKPOINT ? "checkpoint"
                                                                  : "output",
                                       failure->message);
    AUTO_FREE char *ending = xasprintf(
        "The job had %s %d.", by_signal ? "died of signal" : "exited with status", (int)status);

    make_hold(result, reason, codes[failure->number == EMSGSIZE][is_input], failure->number);
    if (status != 0 && task != STAGE_CHECKPOINT) {
        aftermath_add_sentence(result, ending);
    }
}

void aftermath_add_sentence(struct classad *result, const char *sentence)
{
    const char *reason = classad_string(result, "Reason", "");
    const int room = LONGEST_REASON / 2 - 1;
    const bool has_stop = *reason != '\0' && reason[strlen(reason) - 1] == '.';
    AUTO_FREE char *longer =
        xasprintf("%.*s%s %.*s", room, reason, has_stop ? "" : ".", room, sentence);

    if (*sentence != '\0') {
        classad_set_string(result, "Reason", longer);
    }
}
