/* runner.h - takes one run at a time through its phases, in the claim's sandbox.
 *
 *     idle -> checking -> [staging] -> deferred -> running -> [staging] -> [finishing] -> ended
 *                                         ^                       |
 *                                         +------ checkpoint -----+
 *
 * It knows nothing of connections: what it has to tell the shadow goes through its owner, and it
 * says all of that again when asked. */
#pragma once

#include "daemons/starter/launcher.h"
#include "daemons/starter/outfitter.h"
#include "daemons/starter/stager.h"
#include "lib/daemon/warm_parent.h"
#include "lib/job/run.h"

struct runner;

enum run_phase {
    PHASE_IDLE,
    PHASE_CHECKING, /* the startd is judging the job */
    PHASE_STAGING,  /* files are on their way in or out */
    PHASE_DEFERRED, /* until its services, then its image, are ready, and its DeferralTime */
    PHASE_RUNNING,
    PHASE_FINISHING, /* the last of what the job has streamed or asked is on its way */
    PHASE_ENDED,     /* until the schedd has recorded that */
};

struct runner_owner {
    void *context;
    const struct claim_links *links;
    /* Sends a notice to the shadow, if there is one. */
    void (*report)(const struct classad *header, void *context);
    /* The run has ended. The owner may add to the result, which is then reported. */
    void (*ended)(struct classad *result, void *context);
    /* The job may be running, out of the runner's reach. */
    void (*broken)(const struct error *why, void *context);
    /* The header of a `run-usage`, which the shadow has been sent. */
    void (*measured)(struct classad *usage, void *context);
};

/* A process has at most one. */
struct runner *runner_new(const struct forked *forked, const struct runner_owner *owner,
                          struct error *error);

enum run_phase runner_phase(const struct runner *runner);
struct stager *runner_stager(const struct runner *runner);
struct outfitter *runner_outfitter(const struct runner *runner);
/* The commands that the shadow has for a run's services. */
const struct channel_owner *runner_commands(const struct runner *runner);
bool runner_has(const struct runner *runner, struct run_id id);

/* Each takes ownership of its ad. `refusal` is NULL if the startd allows the run. */
void runner_begin(struct runner *runner, struct run_id id, struct classad *job);
void runner_proceed(struct runner *runner, struct classad *slot, const char *refusal);

/* Stops the run as the schedd orders, in the job's ad as it now is. */
void runner_stop(struct runner *runner, const struct classad *order);
/* Stops it as the header of the startd's `vacate` orders. */
void runner_vacate(struct runner *runner, const struct classad *order);

/* For suspending the run, and adding to its usage. */
struct launcher *runner_launcher(const struct runner *runner);

/* Tells a new shadow how far the run has come. */
void runner_repeat(struct runner *runner);

/* For a run that has ended. Fails if the sandbox is not fit for another. */
int runner_forget(struct runner *runner, struct error *error);

/* For a process that is about to exit. True if it leaves processes for the warm parent to kill. */
bool runner_abandon(struct runner *runner);
