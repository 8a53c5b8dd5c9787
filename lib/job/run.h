/* run.h - one attempt to run a job, as the starter, the shadow and the schedd speak of it. */
#pragma once

#include "lib/job/job_id.h"

struct run_id {
    struct job_id job;
    int64_t number; /* the job's NumShadowStarts */
};

/* Both work on a job's ad and on a message's header. */
struct run_id run_id_of(const struct classad *ad);
void run_id_put(struct run_id id, struct classad *ad);
bool run_id_equal(struct run_id a, struct run_id b);

/* The values of Outcome in `run-ended`. */
enum run_outcome {
    RUN_EXITED,  /* by itself: ExitBySignal, and ExitCode or ExitSignal */
    RUN_EVICTED, /* it was stopped: Reason */
    RUN_FAILED,  /* it is to be held: Reason, HoldReasonCode, HoldReasonSubCode */
    RUN_REFUSED, /* it cannot be started here: Reason */
};

/* HTCondor's values of HoldReasonCode. */
enum hold_code {
    HOLD_BY_USER = 1,
    HOLD_BY_JOB_POLICY = 3,
    HOLD_BAD_CREDENTIAL = 4,
    HOLD_CANNOT_EXECUTE = 6,
    HOLD_CANNOT_OPEN_OUTPUT = 7,
    HOLD_CANNOT_OPEN_INPUT = 8,
    HOLD_CANNOT_STREAM = 9,
    HOLD_OUTPUT_FAILED = 12,
    HOLD_INPUT_FAILED = 13,
    HOLD_BAD_INITIAL_FOLDER = 14,
    HOLD_AT_SUBMIT = 15,
    HOLD_FOR_SPOOLING = 16,
    HOLD_MISSED_START = 20,
    HOLD_BY_MACHINE_POLICY = 21,
    HOLD_BAD_CRON = 25,
    HOLD_BY_SITE_POLICY = 26,
    HOLD_INPUT_TOO_LARGE = 32,
    HOLD_OUTPUT_TOO_LARGE = 33,
    HOLD_OUT_OF_RESOURCES = 34,
    HOLD_BAD_IMAGE = 35,
    HOLD_RUNTIME_FAILED = 45,
    HOLD_JOB_DURATION = 46,
    HOLD_EXECUTE_DURATION = 47,
};

enum {
    LONGEST_REASON = 4096
};

/* A new ad with just what a starter may say of a run's end, each value of its type and in its
 * range; or NULL. All outcomes may have Seconds, the figures of usage.h, and IsLast: the claim is
 * closing.
 */
struct classad *run_result_vetted(const struct classad *header, struct error *error);

/* The same for `transfer-wanted` and `transfer-ended`. Both have Step, which counts the run's
 * attempts, and IsOutput. An end has the run's Bytes, CachedBytes and Seconds so far in that
 * direction, and perhaps a Note, or Failure and WillRetry. */
struct classad *run_transfer_vetted(const struct classad *header, struct error *error);

/* How long the job has between the signal that asks it to exit and SIGKILL. */
int64_t run_vacate_ms(const struct classad *job, const struct classad *slot);

/* The signal whose name or number the attribute has, or else SIGTERM. */
int run_signal(const struct classad *job, const char *attribute);

/* 0 once the job's DeferralTime has come; before, how long to wait until asking again. */
int64_t run_deferral_ms(const struct classad *job, int64_t now_ms);

/* How long a run goes on without word from its shadow. */
int64_t run_lease_ms(const struct classad *job);

/* How often a starter shows that it is there. Three silent intervals break the connection. */
int64_t run_heartbeat_ms(int64_t lease_ms);
enum {
    MISSED_HEARTBEATS = 3
};
