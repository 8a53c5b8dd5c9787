#include "daemons/shadow/shadow.h"

#include <string.h>

#include "daemons/shadow/nfs.h"
#include "daemons/shadow/porter.h"
#include "daemons/shadow/services.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/channel.h"
#include "lib/daemon/process.h"
#include "lib/job/run.h"
#include "lib/job/substitution.h"
#include "lib/job/usage.h"
#include "lib/wire/layers.h"

/* Anyone who knows the claim's id can connect. The oldest unproven caller makes room. */
enum {
    CALLER_LIMIT = 8
};

struct shadow {
    const struct forked *forked;
    struct channel *schedd;
    struct token *token;
    struct channel *starter; /* the last caller to prove the claim's secret */
    struct channel *callers[CALLER_LIMIT];
    size_t caller_count; /* of all time */
    struct timer *silence;
    struct timer *trim;
    int64_t heartbeat_ms;
    struct classad *slot;
    char *slot_text;     /* until a job needs it, and it becomes the slot's parent */
    struct classad *job; /* of the current run, as the schedd last sent it */
    struct layer_memory layers;
    struct porter *porter;
    struct services *services;
};

struct ending {
    const struct shadow *shadow;
    struct classad *result;
};

static _Noreturn void leave(const struct shadow *shadow)
{
    channel_free(shadow->starter);
    porter_abandon(shadow->porter);
    forked_exit(shadow->forked, EXIT_SUCCESS);
}

static void expect_heartbeat(const struct shadow *shadow)
{
    timer_after(shadow->silence, MISSED_HEARTBEATS * shadow->heartbeat_ms);
}

static void report_loss(struct shadow *shadow, const char *reason)
{
    AUTO(classad) *header = message_header("starter-lost");

    shadow->starter = NULL;
    services_set_starter(shadow->services, NULL);
    timer_cancel(shadow->silence);
    porter_reset(shadow->porter);
    classad_set_string(header, "Reason", reason);
    channel_send(shadow->schedd, header, NULL);
}

static void on_silence(void *context)
{
    struct shadow *shadow = context;

    channel_free(shadow->starter);
    report_loss(shadow, "the starter has gone silent");
}

static int handle_heartbeat(struct request *request, struct error *error)
{
    AUTO(classad) *echo = message_header("heartbeat");

    (void)error;
    expect_heartbeat(request->context);
    classad_set_integer(echo, "SentMs", classad_integer(request->header, "SentMs", 0));
    channel_send(request->channel, echo, NULL);
    return 0;
}

/* For a notice that carries nothing but the run and a number. */
static int handle_milestone(struct request *request, struct error *error)
{
    static const char *const numbers[] = { "AgeMs", "Count" };
    const struct shadow *shadow = request->context;
    AUTO(classad) *header = message_header(classad_string(request->header, "Command", ""));

    (void)error;
    run_id_put(run_id_of(request->header), header);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (classad_lookup(request->header, numbers[i]) != NULL) {
            classad_set_integer(header, numbers[i],
                                classad_integer(request->header, numbers[i], 0));
        }
    }
    channel_send(shadow->schedd, header, NULL);
    return 0;
}

static int handle_transfer_news(struct request *request, struct error *error)
{
    const struct shadow *shadow = request->context;
    AUTO(classad) *news = run_transfer_vetted(request->header, error);

    if (news == NULL) {
        return -1;
    }
    porter_end_turn(shadow->porter, classad_lookup(news, "Failure") != NULL);
    classad_set_string(news, "Command", classad_string(request->header, "Command", ""));
    channel_send(shadow->schedd, news, NULL);
    return 0;
}

static void report_end(void *context)
{
    AUTO_FREE struct ending *ending = context;

    channel_send(ending->shadow->schedd, ending->result, NULL);
    classad_unref(ending->result);
}

static int handle_run_usage(struct request *request, struct error *error)
{
    const struct shadow *shadow = request->context;
    AUTO(classad) *usage = usage_report_vetted(request->header);

    (void)error;
    classad_set_string(usage, "Command", "run-usage");
    channel_send(shadow->schedd, usage, NULL);
    return 0;
}

static int handle_run_ended(struct request *request, struct error *error)
{
    const struct shadow *shadow = request->context;
    struct classad *result = run_result_vetted(request->header, error);

    if (result == NULL) {
        return -1;
    }

    struct ending *ending = NEW(struct ending);

    *ending = (struct ending){ shadow, result };
    classad_set_string(result, "Command", "run-ended");
    nfs_refresh_for(shadow->job, report_end, ending);
    return 0;
}

static const struct command starter_commands[] = {
    { .name = "heartbeat", .access = ACCESS_PARTNER, .handle = handle_heartbeat },
    { .name = "run-started", .access = ACCESS_PARTNER, .handle = handle_milestone },
    { .name = "run-checkpointed", .access = ACCESS_PARTNER, .handle = handle_milestone },
    { .name = "transfer-wanted", .access = ACCESS_PARTNER, .handle = handle_transfer_news },
    { .name = "transfer-ended", .access = ACCESS_PARTNER, .handle = handle_transfer_news },
    { .name = "run-usage", .access = ACCESS_PARTNER, .handle = handle_run_usage },
    { .name = "run-ended", .access = ACCESS_PARTNER, .handle = handle_run_ended },
    { 0 },
};

static void forget_caller(struct shadow *shadow, const struct channel *channel)
{
    for (size_t i = 0; i < CALLER_LIMIT; i++) {
        if (shadow->callers[i] == channel) {
            shadow->callers[i] = NULL;
        }
    }
}

static void on_caller_proven(struct channel *channel, void *context)
{
    struct shadow *shadow = context;

    forget_caller(shadow, channel);
    channel_free(shadow->starter);
    porter_reset(shadow->porter);
    shadow->starter = channel;
    channel_admit(channel, peer_new_partner());
    services_set_starter(shadow->services, channel);
    channel_say(shadow->schedd, "starter-attached");
    expect_heartbeat(shadow);
}

static void on_caller_closed(struct channel *channel, const struct error *why, void *context)
{
    struct shadow *shadow = context;

    forget_caller(shadow, channel);
    if (channel == shadow->starter) {
        report_loss(shadow, why->message);
    }
}

static struct token *claim_token(const char *identity, void *context, struct error *error)
{
    const struct shadow *shadow = context;

    if (shadow->token == NULL || !text_equal(identity, token_identity(shadow->token))) {
        error_set(error, "the token is not this claim's");
        return NULL;
    }
    return token_copy(shadow->token);
}

static int handle_take_connection(struct request *request, struct error *error)
{
    struct shadow *shadow = request->context;
    const struct channel_owner owner = { .commands = starter_commands,
                                         .context = shadow,
                                         .secured = on_caller_proven,
                                         .closed = on_caller_closed,
                                         .next = services_for_starter(shadow->services) };
    struct channel **place = &shadow->callers[shadow->caller_count++ % CALLER_LIMIT];
    const int fd = channel_take_fd(request->channel);

    if (fd < 0) {
        return error_set(error, "a connection did not arrive; descriptors may have run out");
    }
    channel_free(*place);
    *place = channel_new(fd, tls_server_new(fd, claim_token, shadow), &owner);
    return 0;
}

static int handle_take_line(struct request *request, struct error *error)
{
    const struct shadow *shadow = request->context;
    const int fd = channel_take_fd(request->channel);

    if (fd < 0) {
        return error_set(error, "a connection did not arrive; descriptors may have run out");
    }
    porter_take_connection(shadow->porter, fd);
    return 0;
}

static int handle_serve_claim(struct request *request, struct error *error)
{
    struct shadow *shadow = request->context;
    const struct message *message = request->message;

    shadow->token = token_parse(classad_string(request->header, "Token", ""), error);
    if (shadow->token == NULL) {
        return -1;
    }
    shadow->slot_text = xstrndup(message->body, message->end - message->body);
    shadow->slot = classad_new();
    /* Only the starter knows it, and it has no part in the names of files here. */
    classad_set_string(shadow->slot, "CondorScratchDir", "");
    return 0;
}

/* If no starter is there, the schedd says it again when one is. */
static int pass_to_starter(struct request *request, struct error *error)
{
    const struct shadow *shadow = request->context;

    (void)error;
    if (shadow->starter != NULL) {
        channel_forward(shadow->starter, request);
    }
    return 0;
}

/* Only $$() reads the slot here, and its ad would be a tenth of a shadow's memory. */
static int read_slot_if_needed(struct shadow *shadow, const struct message *job,
                               struct error *error)
{
    if (shadow->slot_text == NULL || !substitution_may_be_in(job->body, job->end - job->body)) {
        return 0;
    }

    AUTO_FREE char *text = TAKE(shadow->slot_text);
    struct message message = { .body = text, .end = text + strlen(text) };
    AUTO(classad) *slot = layers_next_ad(&message, &shadow->layers, error);

    classad_set_parent(shadow->slot, slot);
    return slot ? 0 : -1;
}

/* Leaves the body unread, so that it can be passed on. */
static int keep_job(const struct request *request, struct error *error)
{
    struct shadow *shadow = request->context;
    struct message unread = *request->message;
    struct classad *job = read_slot_if_needed(shadow, &unread, error) < 0
                              ? NULL
                              : layers_next_ad(&unread, &shadow->layers, error);

    if (job == NULL) {
        return -1;
    }
    classad_unref(shadow->job);
    shadow->job = job;
    services_set_job(shadow->services, job, shadow->slot);
    return 0;
}

static int handle_transfer_go(struct request *request, struct error *error)
{
    const struct shadow *shadow = request->context;
    AUTO(classad) *order = classad_copy(request->header);

    if (keep_job(request, error) < 0) {
        return -1;
    }
    porter_begin_turn(shadow->porter, order, shadow->job, shadow->slot);
    if (shadow->starter != NULL) {
        channel_forward_as(shadow->starter, order, request->message);
    }
    return 0;
}

static int handle_run_order(struct request *request, struct error *error)
{
    struct shadow *shadow = request->context;
    const int64_t heartbeat_ms = run_heartbeat_ms(run_lease_ms(request->header));

    if (heartbeat_ms != shadow->heartbeat_ms && shadow->starter != NULL) {
        shadow->heartbeat_ms = heartbeat_ms;
        expect_heartbeat(shadow);
    }
    timer_after(shadow->trim, SETTLED_RUN_MS);
    return keep_job(request, error) < 0 ? -1 : pass_to_starter(request, error);
}

static int handle_release(struct request *request, struct error *error)
{
    (void)pass_to_starter(request, error);
    leave(request->context);
}

static const struct command schedd_commands[] = {
    { .name = "serve-claim", .access = ACCESS_PARTNER, .handle = handle_serve_claim },
    { .name = "take-connection", .access = ACCESS_PARTNER, .handle = handle_take_connection },
    { .name = "take-line", .access = ACCESS_PARTNER, .handle = handle_take_line },
    { .name = "transfer-go", .access = ACCESS_PARTNER, .handle = handle_transfer_go },
    { .name = "start-run", .access = ACCESS_PARTNER, .handle = handle_run_order },
    { .name = "stop-run", .access = ACCESS_PARTNER, .handle = handle_run_order },
    { .name = "run-recorded", .access = ACCESS_PARTNER, .handle = pass_to_starter },
    { .name = "release", .access = ACCESS_PARTNER, .handle = handle_release },
    { 0 },
};

static void on_schedd_closed(struct channel *channel, const struct error *why, void *context)
{
    (void)channel;
    (void)why;
    leave(context);
}

void shadow_start(const struct forked *forked)
{
    struct shadow *shadow = NEW(struct shadow);
    struct services *services = services_new(forked->site);
    const struct channel_owner owner = { .commands = schedd_commands,
                                         .context = shadow,
                                         .closed = on_schedd_closed,
                                         .next = services_for_schedd(services) };

    shadow->forked = forked;
    shadow->services = services;
    shadow->porter = porter_new(forked->site, claim_token, shadow);
    shadow->silence = timer_new(on_silence, shadow);
    shadow->trim = timer_new(process_trim, NULL);
    shadow->heartbeat_ms = run_heartbeat_ms(run_lease_ms(NULL));
    shadow->schedd = channel_new_pair(forked->fd, &owner);
    services_set_schedd(services, shadow->schedd);
}
