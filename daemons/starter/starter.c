#include "daemons/starter/starter.h"

#include <sys/param.h>

#include "daemons/starter/lease.h"
#include "daemons/starter/runner.h"
#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/dialer.h"
#include "lib/daemon/inheritance.h"
#include "lib/daemon/log.h"
#include "lib/wire/layers.h"

enum {
    /* How long a shadow is waited for with no job to lose, and once the startd wants the slot. */
    IDLE_PATIENCE_MS = 60 * 1000,
    CLOSING_PATIENCE_MS = 5 * 1000,
};

struct starter {
    const struct forked *forked;
    struct claim_links links;
    struct runner *runner;
    struct layer_memory cluster;
    struct layer_memory machine;
    bool is_closing;  /* it takes no more jobs */
    bool is_vacating; /* nor does it wait long for the end of the last to be recorded */
    struct timer *closing;
    int64_t retires_ms; /* from then on, it asks for no more */

    struct timer *heartbeat;
    struct lease lease;
    int64_t heard_ms; /* from a shadow, or else when the wait for one began */
    bool is_doubtful; /* of an order, which a new connection will have repeated if it stands */
};

/* After a failure, the warm parent kills whatever is left of the job. */
static _Noreturn void leave(struct starter *starter, const char *reason)
{
    const bool is_running = starter->runner != NULL && runner_abandon(starter->runner);

    if (reason != NULL && starter->links.startd != NULL) {
        struct error why;

        error_format(&why, 0, "%s", reason);
        channel_say_goodbye(starter->links.startd, &why);
    }
    channel_free(TAKE(starter->links.startd));
    dialer_free(TAKE(starter->links.shadow));
    forked_exit(starter->forked, is_running || reason != NULL ? EXIT_FAILURE : EXIT_SUCCESS);
}

static void on_broken(const struct error *why, void *context)
{
    leave(context, why->message);
}

static void report(const struct classad *header, void *context)
{
    const struct starter *starter = context;

    channel_send_ad(dialer_channel(starter->links.shadow), header, NULL);
}

static void on_ended(struct classad *result, void *context)
{
    struct starter *starter = context;
    AUTO(classad) *notice = message_header("run-over");

    starter->lease.reported_ms = clock_steady_ms();
    classad_set_boolean(result, "IsLast",
                        starter->is_closing || clock_steady_ms() >= starter->retires_ms);
    classad_set_parent(notice, result);
    channel_send(starter->links.startd, notice, NULL);
    if (starter->is_vacating) {
        timer_after(starter->closing, CLOSING_PATIENCE_MS);
    }
}

/* The startd knows what it has suspended itself. */
static void on_measured(struct classad *usage, void *context)
{
    const struct starter *starter = context;

    classad_set_string(usage, "Command", "run-usage");
    classad_set_boolean(usage, "Suspended", classad_boolean(usage, "SuspendedByUser", false));
    channel_send_ad(starter->links.startd, usage, NULL);
}

static void forget_run(struct starter *starter)
{
    struct error error;

    if (runner_forget(starter->runner, &error) < 0) {
        log_warning("%s", error.message);
        starter->is_closing = true;
    }
    if (starter->is_closing) {
        leave(starter, NULL);
    }
}

static void on_closed_for_long(void *context)
{
    leave(context, "the startd stopped before the schedd had recorded the job's end");
}

/* Orders from the shadow. */

static void note_order(struct starter *starter)
{
    starter->heard_ms = clock_steady_ms();
    lease_note_order(&starter->lease);
}

static int handle_heartbeat(struct request *request, struct error *error)
{
    struct starter *starter = request->context;

    (void)error;
    starter->heard_ms = clock_steady_ms();
    lease_note_echo(&starter->lease, classad_integer(request->header, "SentMs", 0),
                    starter->heard_ms);
    return 0;
}

static void heed_user(const struct starter *starter, const struct classad *order)
{
    launcher_suspend(runner_launcher(starter->runner), SUSPENDER_USER,
                     classad_boolean(order, "SuspendedByUser", false));
}

static int handle_start_run(struct request *request, struct error *error)
{
    struct starter *starter = request->context;
    const struct run_id id = run_id_of(request->header);

    note_order(starter);
    if (runner_has(starter->runner, id)) {
        heed_user(starter, request->header);
        return 0;
    }
    /* The schedd gives a claim its next run only when it has recorded the last. */
    if (runner_phase(starter->runner) == PHASE_ENDED) {
        forget_run(starter);
    }
    if (runner_phase(starter->runner) != PHASE_IDLE) {
        return error_set(error, "the schedd sent a job while another was running");
    }

    struct message unread = *request->message;
    AUTO(classad) *job = layers_next_ad(&unread, &starter->cluster, error);

    if (job == NULL) {
        return -1;
    }
    if (!lease_begin_run(&starter->lease, run_lease_ms(job), clock_steady_ms())) {
        starter->is_doubtful = true;
        timer_soon(starter->heartbeat);
        return 0;
    }
    runner_begin(starter->runner, id, TAKE(job));
    heed_user(starter, request->header);
    timer_within(starter->heartbeat, run_heartbeat_ms(starter->lease.length_ms));
    channel_forward(starter->links.startd, request);
    return 0;
}

/* It may be the first that is heard of the run. */
static int handle_stop_run(struct request *request, struct error *error)
{
    struct starter *starter = request->context;
    AUTO(classad) *job = handle_start_run(request, error) < 0
                             ? NULL
                             : layers_next_ad(request->message, &starter->cluster, error);

    if (job == NULL) {
        return -1;
    }
    if (runner_has(starter->runner, run_id_of(request->header))) {
        runner_stop(starter->runner, job);
    }
    return 0;
}

static int handle_run_recorded(struct request *request, struct error *error)
{
    struct starter *starter = request->context;

    (void)error;
    note_order(starter);
    if (runner_phase(starter->runner) == PHASE_ENDED &&
        runner_has(starter->runner, run_id_of(request->header))) {
        forget_run(starter);
    }
    return 0;
}

static int handle_transfer_go(struct request *request, struct error *error)
{
    struct starter *starter = request->context;
    AUTO(classad) *job = layers_next_ad(request->message, &starter->cluster, error);

    if (job == NULL) {
        return -1;
    }
    if (runner_has(starter->runner, run_id_of(request->header))) {
        stager_take_turn(runner_stager(starter->runner), request->header, job);
    }
    return 0;
}

static int handle_release(struct request *request, struct error *error)
{
    (void)error;
    leave(request->context, NULL);
}

static void send_heartbeat(const struct starter *starter)
{
    AUTO(classad) *header = message_header("heartbeat");

    classad_set_integer(header, "SentMs", clock_steady_ms());
    channel_send_ad(dialer_channel(starter->links.shadow), header, NULL);
}

/* The handshake's last message may yet be lost, so this is no word from a shadow. */
static void on_connected(void *context)
{
    struct starter *starter = context;

    starter->heard_ms = starter->lease.connected_ms = clock_steady_ms();
    if (runner_phase(starter->runner) != PHASE_IDLE) {
        send_heartbeat(starter);
    }
    runner_repeat(starter->runner);
}

static void dial_shadow(struct starter *starter)
{
    static const struct command commands[] = {
        { .name = "heartbeat", .access = ACCESS_PARTNER, .handle = handle_heartbeat },
        { .name = "start-run", .access = ACCESS_PARTNER, .handle = handle_start_run },
        { .name = "stop-run", .access = ACCESS_PARTNER, .handle = handle_stop_run },
        { .name = "run-recorded", .access = ACCESS_PARTNER, .handle = handle_run_recorded },
        { .name = "transfer-go", .access = ACCESS_PARTNER, .handle = handle_transfer_go },
        { .name = "release", .access = ACCESS_PARTNER, .handle = handle_release },
        { 0 },
    };
    AUTO_FREE char *name =
        xasprintf(CLAIM_NAME_PREFIX "%s", token_get(starter->links.token, "jti", ""));

    dialer_free(starter->links.shadow);
    starter->heard_ms = clock_steady_ms();
    starter->is_doubtful = false;
    starter->links.shadow = dialer_new(&(struct dial_plan){
        .address = starter->links.schedd_address,
        .server_name = name,
        .token = starter->links.token,
        .has_heartbeat = true,
        .commands = commands,
        .commands_context = starter,
        .more_commands = runner_commands(starter->runner),
        .context = starter,
        .connected = on_connected,
    });
}

static void on_heartbeat(void *context)
{
    struct starter *starter = context;
    const bool is_idle = runner_phase(starter->runner) == PHASE_IDLE;
    const int64_t interval_ms = run_heartbeat_ms(starter->lease.length_ms);
    const bool is_alone = is_idle && dialer_channel(starter->links.shadow) == NULL;
    const int64_t patience_ms = is_alone ? IDLE_PATIENCE_MS : starter->lease.length_ms;
    const int64_t now_ms = clock_steady_ms();
    const int64_t left_ms = starter->lease.start_ms + patience_ms - now_ms;

    if (left_ms <= 0) {
        leave(starter, is_idle ? "the schedd could not be reached" : "the job's lease ran out");
    }
    if (starter->is_doubtful || now_ms - starter->heard_ms > MISSED_HEARTBEATS * interval_ms) {
        dial_shadow(starter);
    } else {
        send_heartbeat(starter);
    }
    timer_after(starter->heartbeat, MIN(interval_ms, left_ms));
}

/* Orders from the startd. */

static int handle_serve_claim(struct request *request, struct error *error)
{
    struct starter *starter = request->context;
    const int64_t worklife_s = classad_integer(request->header, "WorkLife", -1);

    starter->links.token = token_parse(classad_string(request->header, "Token", ""), error);
    if (starter->links.token == NULL) {
        return -1;
    }
    starter->links.schedd_address = xstrdup(classad_string(request->header, "ScheddAddress", ""));
    starter->lease =
        (struct lease){ .length_ms = run_lease_ms(NULL), .start_ms = clock_steady_ms() };
    starter->retires_ms = worklife_s < 0 ? INT64_MAX : clock_steady_ms() + 1000 * worklife_s;
    dial_shadow(starter);
    timer_after(starter->heartbeat, run_heartbeat_ms(starter->lease.length_ms));
    return 0;
}

static int handle_run_checked(struct request *request, struct error *error)
{
    struct starter *starter = request->context;
    struct classad *slot = layers_next_ad(request->message, &starter->machine, error);

    if (slot == NULL) {
        return -1;
    }
    runner_proceed(starter->runner, slot, classad_string(request->header, "Refusal", NULL));
    return 0;
}

static int handle_retire(struct request *request, struct error *error)
{
    struct starter *starter = request->context;

    (void)error;
    starter->is_closing = true;
    if (runner_phase(starter->runner) == PHASE_IDLE) {
        leave(starter, NULL);
    }
    return 0;
}

static int handle_vacate(struct request *request, struct error *error)
{
    struct starter *starter = request->context;

    (void)handle_retire(request, error);
    starter->is_vacating = true;
    if (runner_phase(starter->runner) == PHASE_ENDED) {
        timer_after(starter->closing, CLOSING_PATIENCE_MS);
    }
    runner_vacate(starter->runner, request->header);
    return 0;
}

static int handle_cache_answer(struct request *request, struct error *error)
{
    const struct starter *starter = request->context;

    (void)error;
    stager_hear_cache(runner_stager(starter->runner), request);
    return 0;
}

static int handle_image_found(struct request *request, struct error *error)
{
    const struct starter *starter = request->context;
    AUTO(classad) *answer = message_next_ad(request->message, error);

    if (answer == NULL) {
        return -1;
    }
    outfitter_hear(runner_outfitter(starter->runner), answer);
    return 0;
}

static int heed_machine(const struct starter *starter, bool is_suspended)
{
    if (runner_phase(starter->runner) != PHASE_IDLE) {
        launcher_suspend(runner_launcher(starter->runner), SUSPENDER_MACHINE, is_suspended);
    }
    return 0;
}

static int handle_suspend(struct request *request, struct error *error)
{
    (void)error;
    return heed_machine(request->context, true);
}

static int handle_continue(struct request *request, struct error *error)
{
    (void)error;
    return heed_machine(request->context, false);
}

static int handle_run_figures(struct request *request, struct error *error)
{
    const struct starter *starter = request->context;

    (void)error;
    if (runner_phase(starter->runner) != PHASE_IDLE) {
        launcher_add_figures(runner_launcher(starter->runner), request->header);
    }
    return 0;
}

static void on_startd_gone(struct channel *channel, const struct error *why, void *context)
{
    struct starter *starter = context;

    (void)channel;
    starter->links.startd = NULL;
    leave(starter, why->message);
}

void starter_main(const struct forked *forked)
{
    static const struct command commands[] = {
        { .name = "serve-claim", .access = ACCESS_PARTNER, .handle = handle_serve_claim },
        { .name = "run-checked", .access = ACCESS_PARTNER, .handle = handle_run_checked },
        { .name = "suspend", .access = ACCESS_PARTNER, .handle = handle_suspend },
        { .name = "continue", .access = ACCESS_PARTNER, .handle = handle_continue },
        { .name = "run-figures", .access = ACCESS_PARTNER, .handle = handle_run_figures },
        { .name = "retire", .access = ACCESS_PARTNER, .handle = handle_retire },
        { .name = "vacate", .access = ACCESS_PARTNER, .handle = handle_vacate },
        { .name = "input-found", .access = ACCESS_PARTNER, .handle = handle_cache_answer },
        { .name = "input-missing", .access = ACCESS_PARTNER, .handle = handle_cache_answer },
        { .name = "image-found", .access = ACCESS_PARTNER, .handle = handle_image_found },
        { .name = "release", .access = ACCESS_PARTNER, .handle = handle_release },
        { 0 },
    };
    struct starter starter = { .forked = forked };
    const struct channel_owner owner = { .commands = commands,
                                         .context = &starter,
                                         .closed = on_startd_gone };
    struct error error;

    loop_open();
    starter.links.startd = channel_new_pair(forked->fd, &owner);
    starter.closing = timer_new(on_closed_for_long, &starter);
    starter.heartbeat = timer_new(on_heartbeat, &starter);
    starter.runner = runner_new(forked,
                                &(struct runner_owner){ &starter, &starter.links, report, on_ended,
                                                        on_broken, on_measured },
                                &error);
    if (starter.runner == NULL) {
        leave(&starter, error.message);
    }
    loop_run();
}
