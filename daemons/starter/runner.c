#include "daemons/starter/runner.h"

#include <signal.h>
#include <string.h>

#include "daemons/starter/keeper.h"
#include "daemons/starter/sandbox.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/base/tree.h"
#include "lib/classad/evaluate.h"
#include "lib/job/substitution.h"
#include "lib/wire/message.h"

struct run {
    enum run_phase phase;
    struct run_id id;
    struct classad *job;
    struct classad *slot;
    bool has_started;
    char *stop_reason; /* once it has been told to stop */
    struct classad *result;
};

struct runner {
    struct runner_owner owner;
    struct sandbox sandbox;
    struct launcher *launcher;
    struct timer *deferral;
    struct timer *kill;
    struct run run;
};

static void report(const struct runner *runner, const char *command, const struct classad *details)
{
    AUTO(classad) *header = message_header(command);

    if (details != NULL) {
        classad_update(header, details);
    }
    run_id_put(runner->run.id, header);
    runner->owner.report(header, runner->owner.context);
}

static void on_started(void *context)
{
    struct runner *runner = context;

    runner->run.has_started = true;
    report(runner, "run-started", NULL);
}

static void on_ended(struct classad *result, void *context)
{
    struct runner *runner = context;
    struct run *run = &runner->run;

    if (run->stop_reason != NULL) {
        classad_set_integer(result, "Outcome", RUN_EVICTED);
        classad_set_string(result, "Reason", run->stop_reason);
    } else if (classad_lookup(result, "Reason") != NULL && run->slot != NULL) {
        AUTO_FREE char *reason =
            xasprintf("Error from %s: %s", classad_string(run->slot, "Name", ""),
                      classad_string(result, "Reason", ""));

        classad_set_string(result, "Reason", reason);
    }
    run->phase = PHASE_ENDED;
    run->result = classad_ref(result);
    timer_cancel(runner->kill);
    runner->owner.ended(result, runner->owner.context);
    report(runner, "run-ended", result);
}

static void on_broken(const struct error *why, void *context)
{
    const struct runner *runner = context;

    runner->owner.broken(why, runner->owner.context);
}

static void end_unstarted(struct runner *runner, int hold_code, const struct error *why)
{
    AUTO(classad) *result = result_of_failure(hold_code, why);

    on_ended(result, runner);
}

static void launch(struct runner *runner)
{
    struct run *run = &runner->run;
    struct error error;

    classad_set_string(run->slot, "CondorScratchDir", runner->sandbox.path);

    AUTO(classad) *job = job_substitute(run->job, run->slot, &error);

    if (job == NULL) {
        end_unstarted(runner, HOLD_CANNOT_EXECUTE, &error);
    } else if (sandbox_put_ad(&runner->sandbox, JOB_AD_FILE, job, &error) < 0 ||
               sandbox_put_ad(&runner->sandbox, MACHINE_AD_FILE, run->slot, &error) < 0) {
        end_unstarted(runner, 0, &error);
    } else {
        run->phase = PHASE_RUNNING;
        launcher_launch(runner->launcher, job, run->slot);
    }
}

static void launch_when_due(void *context)
{
    struct runner *runner = context;
    struct run *run = &runner->run;
    const int64_t wait_ms = run_deferral_ms(run->job, clock_wall_ms());
    struct error error;

    run->phase = PHASE_DEFERRED;
    if (run->stop_reason != NULL) {
        error_set(&error, "%s", run->stop_reason);
        end_unstarted(runner, 0, &error);
    } else if (wait_ms > 0) {
        timer_after(runner->deferral, wait_ms);
    } else {
        launch(runner);
    }
}

void runner_begin(struct runner *runner, struct run_id id, struct classad *job)
{
    ASSERT(runner->run.phase == PHASE_IDLE);
    runner->run = (struct run){ .phase = PHASE_CHECKING, .id = id, .job = job };
}

void runner_proceed(struct runner *runner, struct classad *slot, const char *refusal)
{
    struct error error;

    ASSERT(runner->run.phase == PHASE_CHECKING);
    runner->run.slot = slot;
    if (refusal != NULL) {
        error_set(&error, "%s", refusal);
        end_unstarted(runner, 0, &error);
    } else {
        launch_when_due(runner);
    }
}

/* One that is being checked ends when the startd has answered. A repeat does nothing, unless it
 * kills. */
static void stop(struct runner *runner, const char *reason, int signal_number)
{
    struct run *run = &runner->run;

    if (run->phase == PHASE_RUNNING && (run->stop_reason == NULL || signal_number == SIGKILL)) {
        launcher_signal(runner->launcher, signal_number);
        launcher_signal(runner->launcher, SIGCONT);
        timer_within(runner->kill, run_vacate_ms(run->job, run->slot));
    }
    if (run->stop_reason == NULL) {
        run->stop_reason = xstrndup(reason, LONGEST_REASON);
    }
    if (run->phase == PHASE_DEFERRED) {
        timer_soon(runner->deferral);
    }
}

void runner_stop(struct runner *runner, const struct classad *order)
{
    stop(runner, classad_string(order, "PendingStopReason", "the schedd has stopped the job"),
         run_signal(order, "PendingStopSignal"));
}

void runner_vacate(struct runner *runner, const char *reason)
{
    stop(runner, reason, run_signal(runner->run.job, "KillSig"));
}

static void on_time_to_kill(void *context)
{
    launcher_signal(((struct runner *)context)->launcher, SIGKILL);
}

void runner_repeat(struct runner *runner)
{
    if (runner->run.has_started) {
        report(runner, "run-started", NULL);
    }
    if (runner->run.phase == PHASE_ENDED) {
        report(runner, "run-ended", runner->run.result);
    }
}

int runner_forget(struct runner *runner, struct error *error)
{
    struct run *run = &runner->run;

    classad_unref(run->job);
    classad_unref(run->slot);
    classad_unref(run->result);
    free(run->stop_reason);
    *run = (struct run){ 0 };
    if (tree_empty(runner->sandbox.fd, error) < 0) {
        return error_prefix(error, "cannot empty %s", runner->sandbox.path);
    }
    return 0;
}

bool runner_abandon(struct runner *runner)
{
    struct error ignored;

    if (runner->run.phase == PHASE_RUNNING) {
        launcher_signal(runner->launcher, SIGKILL);
        return true;
    }
    if (runner->run.phase != PHASE_IDLE) {
        (void)tree_empty(runner->sandbox.fd, &ignored);
    }
    return false;
}

enum run_phase runner_phase(const struct runner *runner)
{
    return runner->run.phase;
}

bool runner_has(const struct runner *runner, struct run_id id)
{
    return runner->run.phase != PHASE_IDLE && run_id_equal(id, runner->run.id);
}

struct runner *runner_new(const struct forked *forked, const struct runner_owner *owner,
                          struct error *error)
{
    struct sandbox sandbox;

    if (sandbox_open(forked->site, &sandbox, error) < 0) {
        free(sandbox.path);
        return NULL;
    }

    struct runner *runner = NEW(struct runner);

    runner->owner = *owner;
    runner->sandbox = sandbox;
    runner->deferral = timer_new(launch_when_due, runner);
    runner->kill = timer_new(on_time_to_kill, runner);
    runner->launcher =
        launcher_new(forked, &(struct family_owner){ runner, on_started, on_ended }, on_broken);
    return runner;
}
