#include "daemons/starter/starter.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "daemons/starter/keeper.h"
#include "daemons/starter/sandbox.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/base/tree.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/dialer.h"
#include "lib/daemon/inheritance.h"
#include "lib/daemon/log.h"
#include "lib/job/run.h"
#include "lib/job/substitution.h"

enum {
    /* How long a shadow is waited for with no job to lose, and once the startd wants the slot. */
    IDLE_PATIENCE_MS = 60 * 1000,
    CLOSING_PATIENCE_MS = 5 * 1000,
};

enum phase {
    PHASE_IDLE,
    PHASE_CHECKING,
    PHASE_DEFERRED,
    PHASE_RUNNING,
    PHASE_ENDED,
};

struct run {
    enum phase phase;
    struct run_id id;
    struct classad *job;
    struct classad *slot;
    bool has_started;
    char *stop_reason; /* once it has been told to stop */
    struct classad *result;
};

struct starter {
    const struct forked *forked;
    struct channel *startd;
    struct sandbox sandbox;
    struct launcher *launcher;
    struct run run;
    struct timer *deferral;
    struct timer *kill;
    bool is_closing; /* it takes no more jobs */
    struct timer *closing;
    int64_t retires_ms; /* from then on, it asks for no more */

    struct token *token;
    char *schedd_address;
    struct dialer *shadow;
    struct timer *heartbeat;
    int64_t lease_ms;
    int64_t heard_ms;  /* from a shadow */
    int64_t dialed_ms; /* afresh, for silence */
};

/* After a failure, the warm parent kills whatever is left of the job. */
static _Noreturn void leave(struct starter *starter, const char *reason)
{
    const bool is_running = starter->run.phase == PHASE_RUNNING;
    struct error ignored;

    if (is_running) {
        launcher_signal(starter->launcher, SIGKILL);
    } else if (starter->run.phase != PHASE_IDLE) {
        (void)tree_empty(starter->sandbox.fd, &ignored);
    }
    if (reason != NULL && starter->startd != NULL) {
        channel_say_goodbye(starter->startd, reason);
    }
    channel_free(TAKE(starter->startd));
    dialer_free(TAKE(starter->shadow));
    forked_exit(starter->forked, is_running || reason != NULL ? EXIT_FAILURE : EXIT_SUCCESS);
}

static void on_broken(const struct error *why, void *context)
{
    leave(context, why->message);
}

static void report(const struct starter *starter, const char *command,
                   const struct classad *details)
{
    AUTO(classad) *header = message_header(command);

    if (details != NULL) {
        classad_update(header, details);
    }
    run_id_put(starter->run.id, header);
    channel_send_ad(dialer_channel(starter->shadow), header, NULL);
}

static void on_started(void *context)
{
    struct starter *starter = context;

    starter->run.has_started = true;
    report(starter, "run-started", NULL);
}

static void on_ended(struct classad *result, void *context)
{
    struct starter *starter = context;
    struct run *run = &starter->run;
    AUTO(classad) *notice = classad_new();

    classad_set_parent(notice, result);
    if (run->stop_reason != NULL) {
        classad_set_integer(result, "Outcome", RUN_EVICTED);
        classad_set_string(result, "Reason", run->stop_reason);
    } else if (classad_lookup(result, "Reason") != NULL && run->slot != NULL) {
        AUTO_FREE char *reason =
            xasprintf("Error from %s: %s", classad_string(run->slot, "Name", ""),
                      classad_string(result, "Reason", ""));

        classad_set_string(result, "Reason", reason);
    }
    classad_set_boolean(result, "IsLast",
                        starter->is_closing || clock_steady_ms() >= starter->retires_ms);
    run->phase = PHASE_ENDED;
    run->result = classad_ref(result);
    timer_cancel(starter->kill);
    report(starter, "run-ended", result);
    classad_set_string(notice, "Command", "run-over");
    channel_send(starter->startd, notice, NULL);
    if (starter->is_closing) {
        timer_after(starter->closing, CLOSING_PATIENCE_MS);
    }
}

static void end_unstarted(struct starter *starter, int hold_code, const struct error *why)
{
    AUTO(classad) *result = result_of_failure(hold_code, why);

    on_ended(result, starter);
}

static void forget_run(struct starter *starter)
{
    struct run *run = &starter->run;
    struct error error;

    if (tree_empty(starter->sandbox.fd, &error) < 0) {
        log_warning("cannot empty %s: %s", starter->sandbox.path, error.message);
        starter->is_closing = true;
    }
    classad_unref(run->job);
    classad_unref(run->slot);
    classad_unref(run->result);
    free(run->stop_reason);
    *run = (struct run){ 0 };
    if (starter->is_closing) {
        leave(starter, NULL);
    }
}

/* The attribute has a signal's name or number. */
static int signal_in(const struct classad *job, const char *attribute)
{
    const char *text = classad_string(job, attribute, "");
    const char *name = text_after_nocase(text, "SIG") ? text + strlen("SIG") : text;

    for (int number = 1; number < SIGRTMIN; number++) {
        if (number == classad_integer(job, attribute, 0) ||
            (sigabbrev_np(number) != NULL && text_equal_nocase(name, sigabbrev_np(number)))) {
            return number;
        }
    }
    return SIGTERM;
}

/* One that is being checked ends when the startd has answered. A repeat does nothing, unless it
 * kills. */
static void stop_run(struct starter *starter, const char *reason, int signal_number)
{
    struct run *run = &starter->run;

    if (run->phase == PHASE_RUNNING && (run->stop_reason == NULL || signal_number == SIGKILL)) {
        launcher_signal(starter->launcher, signal_number);
        launcher_signal(starter->launcher, SIGCONT);
        timer_within(starter->kill, run_vacate_ms(run->job, run->slot));
    }
    if (run->stop_reason == NULL) {
        run->stop_reason = xstrndup(reason, LONGEST_REASON);
    }
    if (run->phase == PHASE_DEFERRED) {
        timer_soon(starter->deferral);
    }
}

static void on_time_to_kill(void *context)
{
    launcher_signal(((struct starter *)context)->launcher, SIGKILL);
}

static void on_closed_for_long(void *context)
{
    leave(context, "the startd stopped before the schedd had recorded the job's end");
}

/* Orders from the shadow. */

static void note_word(struct starter *starter)
{
    starter->heard_ms = clock_steady_ms();
}

static int handle_heartbeat(struct request *request, struct error *error)
{
    (void)error;
    note_word(request->context);
    return 0;
}

static int handle_start_run(struct request *request, struct error *error)
{
    struct starter *starter = request->context;
    const struct run_id id = run_id_of(request->header);
    struct run *run = &starter->run;

    note_word(starter);
    if (run->phase != PHASE_IDLE && run_id_equal(id, run->id)) {
        return 0;
    }
    /* The schedd gives a claim its next run only when it has recorded the last. */
    if (run->phase == PHASE_ENDED) {
        forget_run(starter);
    }
    if (run->phase != PHASE_IDLE) {
        return error_set(error, "the schedd sent a job while another was running");
    }

    struct message unread = *request->message;

    run->job = message_next_ad(&unread, error);
    if (run->job == NULL) {
        return -1;
    }
    run->id = id;
    run->phase = PHASE_CHECKING;
    starter->lease_ms = run_lease_ms(run->job);
    timer_within(starter->heartbeat, run_heartbeat_ms(starter->lease_ms));
    channel_forward(starter->startd, request);
    return 0;
}

/* It may be the first that is heard of the run. */
static int handle_stop_run(struct request *request, struct error *error)
{
    AUTO(classad) *job =
        handle_start_run(request, error) < 0 ? NULL : message_next_ad(request->message, error);

    if (job == NULL) {
        return -1;
    }
    stop_run(request->context,
             classad_string(job, "PendingStopReason", "the schedd has stopped the job"),
             signal_in(job, "PendingStopSignal"));
    return 0;
}

static int handle_run_recorded(struct request *request, struct error *error)
{
    struct starter *starter = request->context;

    (void)error;
    note_word(starter);
    if (starter->run.phase == PHASE_ENDED &&
        run_id_equal(run_id_of(request->header), starter->run.id)) {
        forget_run(starter);
    }
    return 0;
}

static int handle_release(struct request *request, struct error *error)
{
    (void)error;
    leave(request->context, NULL);
}

static void on_connected(void *context)
{
    struct starter *starter = context;

    note_word(starter);
    if (starter->run.has_started) {
        report(starter, "run-started", NULL);
    }
    if (starter->run.phase == PHASE_ENDED) {
        report(starter, "run-ended", starter->run.result);
    }
}

static void dial_shadow(struct starter *starter)
{
    static const struct command commands[] = {
        { .name = "heartbeat", .access = ACCESS_PARTNER, .handle = handle_heartbeat },
        { .name = "start-run", .access = ACCESS_PARTNER, .handle = handle_start_run },
        { .name = "stop-run", .access = ACCESS_PARTNER, .handle = handle_stop_run },
        { .name = "run-recorded", .access = ACCESS_PARTNER, .handle = handle_run_recorded },
        { .name = "release", .access = ACCESS_PARTNER, .handle = handle_release },
        { 0 },
    };
    AUTO_FREE char *name = xasprintf(CLAIM_NAME_PREFIX "%s", token_get(starter->token, "jti", ""));

    dialer_free(starter->shadow);
    starter->dialed_ms = clock_steady_ms();
    starter->shadow = dialer_new(&(struct dial_plan){
        .address = starter->schedd_address,
        .server_name = name,
        .token = starter->token,
        .commands = commands,
        .commands_context = starter,
        .context = starter,
        .connected = on_connected,
    });
}

static void on_heartbeat(void *context)
{
    struct starter *starter = context;
    const bool is_idle = starter->run.phase == PHASE_IDLE;
    struct channel *shadow = dialer_channel(starter->shadow);
    const int64_t interval_ms = run_heartbeat_ms(starter->lease_ms);
    const int64_t patience_ms = is_idle && shadow == NULL ? IDLE_PATIENCE_MS : starter->lease_ms;
    const int64_t now_ms = clock_steady_ms();
    const int64_t left_ms = starter->heard_ms + patience_ms - now_ms;

    if (left_ms <= 0) {
        leave(starter, is_idle ? "the schedd could not be reached" : "the job's lease ran out");
    }
    if (now_ms - MAX(starter->heard_ms, starter->dialed_ms) > MISSED_HEARTBEATS * interval_ms) {
        dial_shadow(starter);
    } else if (shadow != NULL) {
        channel_say(shadow, "heartbeat");
    }
    timer_after(starter->heartbeat, MIN(interval_ms, left_ms));
}

/* Orders from the startd. */

static int handle_serve_claim(struct request *request, struct error *error)
{
    struct starter *starter = request->context;
    const int64_t worklife_s = classad_integer(request->header, "WorkLife", -1);

    starter->token = token_parse(classad_string(request->header, "Token", ""), error);
    if (starter->token == NULL) {
        return -1;
    }
    starter->schedd_address = xstrdup(classad_string(request->header, "ScheddAddress", ""));
    starter->lease_ms = run_lease_ms(NULL);
    starter->retires_ms = worklife_s < 0 ? INT64_MAX : clock_steady_ms() + 1000 * worklife_s;
    note_word(starter);
    dial_shadow(starter);
    timer_after(starter->heartbeat, run_heartbeat_ms(starter->lease_ms));
    return 0;
}

static void launch(struct starter *starter)
{
    struct run *run = &starter->run;
    struct error error;

    classad_set_string(run->slot, "CondorScratchDir", starter->sandbox.path);

    AUTO(classad) *job = job_substitute(run->job, run->slot, &error);

    if (job == NULL) {
        end_unstarted(starter, HOLD_CANNOT_EXECUTE, &error);
    } else if (sandbox_put_ad(&starter->sandbox, JOB_AD_FILE, job, &error) < 0 ||
               sandbox_put_ad(&starter->sandbox, MACHINE_AD_FILE, run->slot, &error) < 0) {
        end_unstarted(starter, 0, &error);
    } else {
        run->phase = PHASE_RUNNING;
        launcher_launch(starter->launcher, job, run->slot);
    }
}

/* DeferralTime is by the wall clock, which may step, so a long wait is made of short ones. */
static void launch_when_due(void *context)
{
    struct starter *starter = context;
    struct run *run = &starter->run;
    const double now_s = (double)clock_wall_ms() / 1000;
    const double due_s = classad_real(run->job, "DeferralTime", now_s);
    struct error error;

    run->phase = PHASE_DEFERRED;
    if (run->stop_reason != NULL) {
        error_set(&error, "%s", run->stop_reason);
        end_unstarted(starter, 0, &error);
    } else if (now_s < due_s) {
        timer_after(starter->deferral, (int64_t)ceil(1000 * fmin(due_s - now_s, 1)));
    } else {
        launch(starter);
    }
}

static int handle_run_checked(struct request *request, struct error *error)
{
    struct starter *starter = request->context;
    const char *refusal = classad_string(request->header, "Refusal", NULL);

    ASSERT(starter->run.phase == PHASE_CHECKING);
    starter->run.slot = message_next_ad(request->message, error);
    if (starter->run.slot == NULL) {
        return -1;
    }
    if (refusal != NULL) {
        error_set(error, "%s", refusal);
        end_unstarted(starter, 0, error);
    } else {
        launch_when_due(starter);
    }
    return 0;
}

static int handle_vacate(struct request *request, struct error *error)
{
    struct starter *starter = request->context;

    (void)error;
    starter->is_closing = true;
    if (starter->run.phase == PHASE_IDLE) {
        leave(starter, NULL);
    }
    if (starter->run.phase == PHASE_ENDED) {
        timer_after(starter->closing, CLOSING_PATIENCE_MS);
    }
    stop_run(starter, classad_string(request->header, "Reason", "the startd wants the slot back"),
             signal_in(starter->run.job, "KillSig"));
    return 0;
}

static void on_startd_gone(struct channel *channel, const struct error *why, void *context)
{
    struct starter *starter = context;

    (void)channel;
    starter->startd = NULL;
    leave(starter, why->message);
}

void starter_main(const struct forked *forked)
{
    static const struct command commands[] = {
        { .name = "serve-claim", .access = ACCESS_PARTNER, .handle = handle_serve_claim },
        { .name = "run-checked", .access = ACCESS_PARTNER, .handle = handle_run_checked },
        { .name = "vacate", .access = ACCESS_PARTNER, .handle = handle_vacate },
        { .name = "release", .access = ACCESS_PARTNER, .handle = handle_release },
        { 0 },
    };
    struct starter starter = { .forked = forked };
    const struct channel_owner owner = { .commands = commands,
                                         .context = &starter,
                                         .closed = on_startd_gone };
    struct error error;

    loop_open();
    starter.startd = channel_new_pair(forked->fd, &owner);
    starter.deferral = timer_new(launch_when_due, &starter);
    starter.kill = timer_new(on_time_to_kill, &starter);
    starter.closing = timer_new(on_closed_for_long, &starter);
    starter.heartbeat = timer_new(on_heartbeat, &starter);
    starter.launcher =
        launcher_new(forked, &(struct family_owner){ &starter, on_started, on_ended }, on_broken);
    if (sandbox_open(forked->site, &starter.sandbox, &error) < 0) {
        leave(&starter, error.message);
    }
    loop_run();
}
