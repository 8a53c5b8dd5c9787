#include "daemons/starter/runner.h"

#include <errno.h>
#include <signal.h>

#include "daemons/starter/aftermath.h"
#include "daemons/starter/localize.h"
#include "daemons/starter/services.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/tree.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/process.h"
#include "lib/job/chirp.h"
#include "lib/job/substitution.h"

/* A job that exits for a checkpoint as soon as it is launched would otherwise spin. */
enum {
    BRIEF_LAUNCH_MS = 1000,
    FREE_BRIEF_LAUNCHES = 10,
};

enum {
    INSTANT_RUN_MS = 15
};

struct run {
    enum run_phase phase;
    struct run_id id;
    struct classad *job;
    struct classad *slot;
    struct classad *local; /* the job as it is launched here */
    bool has_transfers;
    bool has_looked_again; /* for a file that seemed to be missing */
    int64_t start_ms;      /* 0 until it has started */
    bool is_start_untold;
    int64_t launch_ms;          /* of the last launch, which may follow a checkpoint */
    int64_t brief_launch_count; /* in a row */
    int64_t checkpoint_count;
    struct stop stop;
    enum staging_task task;
    bool is_task_overruled;
    struct classad *result; /* once its processes have ended */
};

struct runner {
    struct runner_owner owner;
    struct sandbox sandbox;
    struct launcher *launcher;
    struct stager *stager;
    struct outfitter *outfitter;
    struct services *services;
    struct timer *launch;
    struct timer *kill;
    struct timer *start_news;
    struct timer *trim;
    bool was_instant; /* the last job */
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

static void tell_of_start(void *context)
{
    struct runner *runner = context;

    if (runner->run.is_start_untold) {
        AUTO(classad) *details = classad_new();

        runner->run.is_start_untold = false;
        timer_cancel(runner->start_news);
        classad_set_integer(details, "AgeMs", clock_steady_ms() - runner->run.start_ms);
        report(runner, "run-started", details);
    }
}

static void report_transfer(const char *command, const struct classad *details, void *context)
{
    report(context, command, details);
}

static void on_measured(struct classad *usage, void *context)
{
    struct runner *runner = context;

    tell_of_start(runner);
    report(runner, "run-usage", usage);
    runner->owner.measured(usage, runner->owner.context);
}

static void on_services_finished(int hold_code, const struct error *why, void *context)
{
    struct runner *runner = context;
    struct run *run = &runner->run;

    if (hold_code != 0 && classad_integer(run->result, "Outcome", 0) == RUN_EXITED) {
        AUTO(classad) *failure = result_of_failure(hold_code, why);

        classad_update(run->result, failure);
    } else if (hold_code != 0) {
        aftermath_add_sentence(run->result, why->message);
    }
    run->phase = PHASE_ENDED;
    runner->owner.ended(run->result, runner->owner.context);
    report(runner, "run-ended", run->result);
}

static void conclude(struct runner *runner)
{
    const bool has_exited = classad_integer(runner->run.result, "Outcome", 0) == RUN_EXITED;
    const int64_t ran_ms = clock_steady_ms() - runner->run.start_ms;

    runner->run.phase = PHASE_FINISHING;
    services_set_patience(runner->services,
                          has_exited ? stager_patience_ms(runner->stager, ran_ms) : 0);
    if (runner->run.stop.kind > STOP_VACATE) {
        remote_files_hurry(services_remote_files(runner->services));
    }
    timer_cancel(runner->launch);
    outfitter_cancel(runner->outfitter);
    services_finish(runner->services, on_services_finished);
}

/* Keeps a reference to the result. */
static void take_result(struct run *run, struct classad *result)
{
    if (classad_lookup(result, "Reason") != NULL && run->slot != NULL) {
        AUTO_FREE char *reason =
            xasprintf("Error from %s: %s", classad_string(run->slot, "Name", ""),
                      classad_string(result, "Reason", ""));

        classad_set_string(result, "Reason", reason);
    }
    classad_unref(run->result);
    run->result = classad_ref(result);
}

static void end_unstarted(struct runner *runner, int hold_code, const struct error *why)
{
    AUTO(classad) *result = result_of_failure(hold_code, why);

    take_result(&runner->run, result);
    aftermath_apply_stop(result, &runner->run.stop);
    conclude(runner);
}

static void stage(struct runner *runner, enum staging_task task)
{
    struct run *run = &runner->run;

    run->phase = PHASE_STAGING;
    run->task = task;
    run->is_task_overruled = false;
    stager_begin(runner->stager, task, run->slot,
                 run->start_ms > 0 ? clock_steady_ms() - run->start_ms : 0);
}

static void launch_when_due(void *context)
{
    struct runner *runner = context;
    struct run *run = &runner->run;
    const int64_t wait_ms = run_deferral_ms(run->job, clock_wall_ms());
    struct error error;

    run->phase = PHASE_DEFERRED;
    if (run->stop.kind != STOP_NONE && run->result != NULL) {
        aftermath_apply_stop(run->result, &run->stop);
        conclude(runner);
    } else if (run->stop.kind != STOP_NONE) {
        end_unstarted(runner, 0, &(struct error){ 0 });
    } else if (wait_ms > 0) {
        timer_after(runner->launch, wait_ms);
    } else if (services_open(runner->services, runner->launcher, run->local, run->slot, &error) <
               0) {
        end_unstarted(runner, 0, &error);
    } else {
        run->phase = PHASE_RUNNING;
        run->launch_ms = clock_steady_ms();
        launcher_launch(runner->launcher, run->local, run->slot);
    }
}

static void on_outfitted(int hold_code, const struct error *why, void *context)
{
    if (why != NULL) {
        end_unstarted(context, hold_code, why);
    } else {
        launch_when_due(context);
    }
}

static void outfit(struct runner *runner)
{
    struct run *run = &runner->run;

    run->phase = PHASE_DEFERRED;
    if (run->stop.kind == STOP_NONE) {
        outfitter_begin(runner->outfitter, run->local, run->slot);
    } else {
        launch_when_due(runner);
    }
}

static void launch_after(struct runner *runner, int64_t wait_ms)
{
    runner->run.phase = PHASE_DEFERRED;
    timer_after(runner->launch, wait_ms);
}

static void report_checkpoints(const struct runner *runner)
{
    AUTO(classad) *details = classad_new();

    if (runner->run.checkpoint_count > 0) {
        classad_set_integer(details, "Count", runner->run.checkpoint_count);
        report(runner, "run-checkpointed", details);
    }
}

static void go_on_from_checkpoint(struct runner *runner)
{
    struct run *run = &runner->run;
    const int64_t short_by_ms = run->launch_ms + BRIEF_LAUNCH_MS - clock_steady_ms();

    run->brief_launch_count = short_by_ms > 0 ? run->brief_launch_count + 1 : 0;

    const bool rests = run->brief_launch_count > FREE_BRIEF_LAUNCHES && run->stop.kind == STOP_NONE;

    run->checkpoint_count++;
    report_checkpoints(runner);
    classad_set_boolean(run->local, "KeepsStreams", true);
    launch_after(runner, rests ? short_by_ms : 0);
}

static void send_back(struct runner *runner)
{
    struct run *run = &runner->run;
    const bool is_checkpoint = aftermath_is_checkpoint(run->job, run->result, &run->stop);
    enum staging_task task = STAGE_OUTPUTS;
    const bool has_task = run->has_transfers && run->start_ms > 0 &&
                          aftermath_task(run->job, run->result, &run->stop, &task);

    aftermath_apply_stop(run->result, &run->stop);
    if (has_task) {
        stage(runner, task);
    } else if (is_checkpoint) {
        go_on_from_checkpoint(runner);
    } else {
        conclude(runner);
    }
}

static void on_inputs_staged(struct runner *runner, const struct error *failure)
{
    struct run *run = &runner->run;

    if (failure == NULL || run->stop.kind != STOP_NONE) {
        outfit(runner);
    } else {
        run->result = classad_new();
        aftermath_apply_failure(run->result, STAGE_INPUTS, failure);
        conclude(runner);
    }
}

static void on_staged(const struct error *failure, const char *note, void *context)
{
    struct runner *runner = context;
    struct run *run = &runner->run;

    if (run->task == STAGE_INPUTS) {
        on_inputs_staged(runner, failure);
    } else if (run->is_task_overruled && (failure != NULL || run->task != STAGE_OUTPUTS)) {
        aftermath_apply_stop(run->result, &run->stop);
        send_back(runner);
    } else if (failure == NULL && run->task == STAGE_CHECKPOINT) {
        go_on_from_checkpoint(runner);
    } else if (failure != NULL && classad_integer(run->result, "Outcome", 0) == RUN_EXITED) {
        aftermath_apply_failure(run->result, run->task, failure);
        stage(runner, STAGE_REMAINS);
    } else {
        AUTO_FREE char *loss =
            failure ? xasprintf("Its files could not be saved %s", failure->message) : NULL;

        if (loss != NULL || run->task == STAGE_REMAINS) {
            aftermath_add_sentence(run->result, loss ? loss : note);
        }
        conclude(runner);
    }
}

/* In a stream of instant jobs, the news of a start waits to travel with that of the end. It cannot
 * for a job that may add events of its own. */
static void on_started(void *context)
{
    struct runner *runner = context;
    struct run *run = &runner->run;

    if (run->start_ms != 0) {
        return;
    }
    run->start_ms = clock_steady_ms();
    run->is_start_untold = true;
    timer_after(runner->trim, SETTLED_RUN_MS);
    if (runner->was_instant && !chirp_is_wanted(run->job, CHIRP_UPDATES)) {
        timer_after(runner->start_news, INSTANT_RUN_MS);
    } else {
        tell_of_start(runner);
    }
}

/* A job is here within milliseconds of its files' making, when this host may still remember from
 * the last job that they were missing. */
static bool looks_again(struct run *run)
{
    static const char *const attributes[] = { "Cmd", "In", "Out", "Err" };
    const int64_t number = classad_integer(run->result, "HoldReasonSubCode", 0);

    if (run->start_ms > 0 || run->has_looked_again || (number != ENOENT && number != ESTALE)) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        AUTO_FREE char *path = path_join(classad_string(run->local, "Iwd", "/"),
                                         classad_string(run->local, attributes[i], ""));

        path_refresh(path);
    }
    run->has_looked_again = true;
    return true;
}

static void on_ended(struct classad *result, void *context)
{
    struct runner *runner = context;

    timer_cancel(runner->kill);
    tell_of_start(runner);
    runner->was_instant = clock_steady_ms() - runner->run.start_ms < INSTANT_RUN_MS;
    take_result(&runner->run, result);
    if (looks_again(&runner->run)) {
        launch_after(runner, 0);
    } else {
        send_back(runner);
    }
}

static void on_broken(const struct error *why, void *context)
{
    const struct runner *runner = context;

    runner->owner.broken(why, runner->owner.context);
}

static void on_services_ready(int hold_code, const struct error *why, void *context)
{
    struct runner *runner = context;

    if (hold_code != 0) {
        end_unstarted(runner, hold_code, why);
    } else if (runner->run.has_transfers && runner->run.stop.kind == STOP_NONE) {
        stage(runner, STAGE_INPUTS);
    } else {
        outfit(runner);
    }
}

static void prepare(struct runner *runner)
{
    struct run *run = &runner->run;
    struct error error;

    classad_set_string(run->slot, "CondorScratchDir", runner->sandbox.path);
    run->has_transfers = classad_boolean(run->job, "UsesFileTransfer", false);

    AUTO(classad) *job = job_substitute(run->job, run->slot, &error);

    run->local =
        job && run->has_transfers ? job_localize(job, runner->sandbox.path, &error) : TAKE(job);
    if (run->local == NULL) {
        end_unstarted(runner, HOLD_CANNOT_EXECUTE, &error);
    } else if (sandbox_put_ad(&runner->sandbox, JOB_AD_FILE, run->local, &error) < 0 ||
               sandbox_put_ad(&runner->sandbox, MACHINE_AD_FILE, run->slot, &error) < 0) {
        end_unstarted(runner, 0, &error);
    } else if (run->stop.kind != STOP_NONE) {
        launch_when_due(runner);
    } else {
        run->phase = PHASE_DEFERRED;
        services_prepare(runner->services, run->has_transfers ? run->job : run->local,
                         on_services_ready);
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
        prepare(runner);
    }
}

/* One that is being checked ends when the startd has answered. A repeat does nothing, unless it
 * kills. `stop` has no reason yet. A negative `grace_ms` leaves the time to exit to the job and its
 * slot. */
static void stop_run(struct runner *runner, struct stop stop, const char *reason, int signal_number,
                     int64_t grace_ms)
{
    struct run *run = &runner->run;

    if (run->phase == PHASE_RUNNING && (run->stop.kind == STOP_NONE || signal_number == SIGKILL)) {
        launcher_signal(runner->launcher, SIGCONT);
        launcher_signal(runner->launcher, signal_number);
        timer_within(runner->kill, grace_ms >= 0 ? grace_ms : run_vacate_ms(run->job, run->slot));
    }
    stop.is_hard = run->stop.is_hard |= signal_number == SIGKILL;
    if (stop.kind > run->stop.kind) {
        free(run->stop.reason);
        run->stop = stop;
        run->stop.reason = xstrndup(reason, LONGEST_REASON);
    }
    if (run->phase == PHASE_RUNNING ? run->stop.is_hard : run->stop.kind > STOP_VACATE) {
        remote_files_hurry(services_remote_files(runner->services));
    }
    if (run->phase == PHASE_DEFERRED) {
        timer_soon(runner->launch);
    } else if (run->phase == PHASE_STAGING && aftermath_is_overruled(run->task, &run->stop)) {
        run->is_task_overruled = true;
        stager_cancel(runner->stager);
    } else if (run->phase == PHASE_FINISHING && run->stop.kind > STOP_VACATE) {
        services_set_patience(runner->services, 0);
    }
}

static struct stop stop_in(const struct classad *ad, const char *code, const char *subcode)
{
    const int64_t hold_code = classad_integer(ad, code, 0);

    return (struct stop){ .kind = hold_code > 0 ? STOP_POLICY_HOLD : STOP_VACATE,
                          .hold_code = hold_code,
                          .hold_subcode = classad_integer(ad, subcode, 0) & INT32_MAX };
}

void runner_stop(struct runner *runner, const struct classad *order)
{
    const enum job_status status = classad_integer(order, "JobStatus", 0);
    struct stop stop = stop_in(order, "PendingHoldCode", "PendingHoldSubCode");

    if (status == JOB_REMOVED || status == JOB_HELD) {
        stop.kind = status == JOB_REMOVED ? STOP_REMOVAL : STOP_USER_HOLD;
    }
    stop_run(runner, stop,
             classad_string(order, "PendingStopReason", "the schedd has stopped the job"),
             run_signal(order, "PendingStopSignal"), -1);
}

void runner_vacate(struct runner *runner, const struct classad *order)
{
    /* A hold that crosses the start of the next run was not meant for that. */
    const struct stop stop = runner->run.phase == PHASE_CHECKING
                                 ? (struct stop){ .kind = STOP_VACATE }
                                 : stop_in(order, "HoldReasonCode", "HoldReasonSubCode");

    stop_run(runner, stop, classad_string(order, "Reason", "the startd wants the slot back"),
             classad_boolean(order, "Fast", false) ? SIGKILL
                                                   : run_signal(runner->run.job, "KillSig"),
             classad_integer(order, "GraceMs", -1));
}

struct launcher *runner_launcher(const struct runner *runner)
{
    return runner->launcher;
}

static void on_time_to_kill(void *context)
{
    struct runner *runner = context;

    runner->run.stop.is_hard = true;
    remote_files_hurry(services_remote_files(runner->services));
    launcher_signal(runner->launcher, SIGKILL);
}

void runner_repeat(struct runner *runner)
{
    stager_repeat(runner->stager, false);
    if (runner->run.start_ms > 0) {
        runner->run.is_start_untold = true;
        tell_of_start(runner);
        report_checkpoints(runner);
        launcher_repeat(runner->launcher);
    }
    stager_repeat(runner->stager, true);
    stager_reconnect(runner->stager);
    services_reconnect(runner->services);
    if (runner->run.phase == PHASE_ENDED) {
        report(runner, "run-ended", runner->run.result);
    }
}

int runner_forget(struct runner *runner, struct error *error)
{
    struct run *run = &runner->run;

    stager_forget(runner->stager);
    services_close(runner->services);
    classad_unref(run->job);
    classad_unref(run->slot);
    classad_unref(run->local);
    classad_unref(run->result);
    free(run->stop.reason);
    launcher_forget(runner->launcher);
    *run = (struct run){ 0 };
    return sandbox_clear(&runner->sandbox, error);
}

bool runner_abandon(struct runner *runner)
{
    const enum run_phase phase = runner->run.phase;
    struct error ignored;

    stager_abandon(runner->stager);
    outfitter_cancel(runner->outfitter);
    if (phase == PHASE_RUNNING) {
        launcher_signal(runner->launcher, SIGKILL);
    } else {
        (void)tree_empty(runner->sandbox.fd, &ignored);
    }
    return phase == PHASE_RUNNING || phase == PHASE_STAGING;
}

struct stager *runner_stager(const struct runner *runner)
{
    return runner->stager;
}

struct outfitter *runner_outfitter(const struct runner *runner)
{
    return runner->outfitter;
}

const struct channel_owner *runner_commands(const struct runner *runner)
{
    return services_commands(runner->services);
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
    runner->launch = timer_new(launch_when_due, runner);
    runner->kill = timer_new(on_time_to_kill, runner);
    runner->start_news = timer_new(tell_of_start, runner);
    runner->trim = timer_new(process_trim, NULL);
    runner->stager = stager_new(forked->site, &runner->sandbox, owner->links,
                                &(struct stager_owner){ runner, report_transfer, on_staged });
    runner->outfitter = outfitter_new(forked->site, owner->links, on_outfitted, runner);
    runner->services =
        services_new(forked->site, &runner->sandbox, owner->links, on_time_to_kill, runner);
    runner->launcher = launcher_new(
        forked, services_remote_files(runner->services),
        &(struct family_owner){ runner, on_started, on_ended, on_measured }, on_broken);
    return runner;
}
