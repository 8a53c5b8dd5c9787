/* aftermath.h - what is sent back when a job's processes have ended. It is pure. */
#pragma once

#include "daemons/starter/stager.h"

/* Why a run is being stopped. A later one overrules an earlier. */
enum stop_kind {
    STOP_NONE,
    STOP_VACATE,
    STOP_POLICY_HOLD,
    STOP_USER_HOLD,
    STOP_REMOVAL,
};

struct stop {
    enum stop_kind kind;
    char *reason;
    int64_t hold_code;
    int64_t hold_subcode;
    bool is_hard; /* the job gets no time to put its files in order */
};

/* True if the job has exited so as to have a checkpoint taken. */
bool aftermath_is_checkpoint(const struct classad *job, const struct classad *result,
                             const struct stop *stop);

/* False if nothing is sent. */
bool aftermath_task(const struct classad *job, const struct classad *result,
                    const struct stop *stop, enum staging_task *task);

/* True if a stop that comes while that is being sent puts an end to it. */
bool aftermath_is_overruled(enum staging_task task, const struct stop *stop);

/* Each rewrites the result of a run. */
void aftermath_apply_stop(struct classad *result, const struct stop *stop);
void aftermath_apply_failure(struct classad *result, enum staging_task task,
                             const struct error *failure);
void aftermath_add_sentence(struct classad *result, const char *sentence);
