#include "lib/client/client.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/client/locate.h"
#include "lib/client/patience.h"
#include "lib/client/transport.h"
#include "lib/client/wallet.h"
#include "lib/wire/local.h"

enum {
    TOKENS_TRIED_LIMIT = 16,
    /* A request that a daemon keeps dying under may be what kills it. */
    BREAK_LIMIT = 5,
};

enum loss {
    LOSS_NONE,
    LOSS_BUSY,   /* the daemon has asked us to come back */
    LOSS_BROKEN, /* it has died, or the network has */
    LOSS_FINAL,  /* it has said why it will not serve us, or has been silent for too long */
};

struct client {
    struct config *config;
    enum service service;
    struct location location;
    char *token;
    bool never_repeats;
    bool is_adopted;
    char *description; /* "the schedd on this host" */

    struct transport *transport;
    struct buffer input;
    size_t consumed; /* of `input` */
    struct buffer output;
    int64_t last_id;
    bool is_greeted;
    enum loss loss;

    char *key; /* of its receipts, once there is one */
    int64_t serial;
    int64_t keyed_ms; /* when the request of that serial was first sent */
    bool has_reconnected;
};

/* One request, through all its tries. */
struct errand {
    struct classad *header;
    bool may_repeat;
    bool is_in_doubt; /* it changes something, and a daemon may have acted on it */
    int breaks;
    struct patience patience;
};

/* Requests that can be sent any number of times. */
static const char *const harmless_commands[] = {
    "query-accounts", "query-ads",    "query-config", "query-history", "query-jobs", "query-usage",
    "reschedule",     "submit-begin", "tail-job",     "visit-job",     NULL,
};

/* Those whose repeats the schedd knows by their receipts. */
static const char *const keyed_commands[] = {
    "continue-jobs",  "edit-jobs",    "hold-jobs",   "release-jobs", "remove-jobs",
    "shift-priority", "suspend-jobs", "vacate-jobs", NULL,
};

static bool is_among(const struct classad *header, const char *const *commands)
{
    while (*commands != NULL && !text_equal(*commands, classad_string(header, "Command", ""))) {
        commands++;
    }
    return *commands != NULL;
}

static void add_advice(const struct location *location, struct error *error)
{
    const struct error cause = *error;

    if (location->is_local && (cause.number == ENOENT || cause.number == ECONNREFUSED)) {
        error_set(error,
                  "%s. Start the pool with condor_master or its daemons with condor_on, check "
                  "DAEMON_LIST, or set CONDOR_CONFIG to the pool that you mean",
                  cause.message);
    } else if (!location->is_local) {
        error_set(error,
                  "%s. Check the address (COLLECTOR_HOST or -pool), that condor_master runs "
                  "there, and that you hold a token of that pool",
                  cause.message);
    }
    error->number = cause.number;
}

/* A client cannot tell which pool a host belongs to, so it tries its tokens in turn. */
static struct transport *open_remote(const struct client *client, struct error *error)
{
    AUTO_STRINGS tokens = { 0 };

    if (client->token != NULL) {
        strings_add(&tokens, client->token);
    } else if (wallet_gather(client->config, &tokens, error) < 0) {
        return NULL;
    }
    for (size_t i = 0; i < tokens.count && i < TOKENS_TRIED_LIMIT; i++) {
        struct transport *transport = transport_open_remote(
            client->config, client->service, &client->location.address, tokens.items[i], error);

        if (transport != NULL || error->number != EKEYREJECTED) {
            return transport;
        }
    }
    return NULL;
}

static int connect_once(struct client *client, struct error *error)
{
    AUTO(classad) *hello = message_hello();

    transport_free(TAKE(client->transport));
    buffer_truncate(&client->input, 0);
    buffer_truncate(&client->output, 0);
    client->consumed = 0;
    client->is_greeted = false;
    client->transport = client->location.is_local
                            ? transport_open_local(client->config, client->service, error)
                            : open_remote(client, error);
    client->loss = client->transport ? LOSS_NONE : LOSS_FINAL;
    if (client->transport == NULL) {
        add_advice(&client->location, error);
        return error_prefix(error, "cannot reach %s", client->description);
    }
    /* The greeting leaves with the first request. */
    return message_frame(hello, NULL, &client->output, error);
}

static bool master_is_restarting(const struct client *client)
{
    AUTO_FREE char *path = local_restart_mark_path(client->config);

    return client->location.is_local && client->service != SERVICE_MASTER &&
           access(path, F_OK) == 0;
}

/* A daemon that is off is waited for only by a request that has to learn what became of it. */
static int connect_patiently(struct client *client, struct errand *errand, struct error *error)
{
    while (true) {
        const bool was_restarting = master_is_restarting(client);

        if (connect_once(client, error) == 0) {
            return 0;
        }
        if (client->never_repeats ||
            !(errand->is_in_doubt || was_restarting || master_is_restarting(client)) ||
            !patience_wait(&errand->patience, client->config, error)) {
            return -1;
        }
    }
}

struct client *client_open(struct config *config, const struct destination *destination,
                           struct error *error)
{
    const char *name = service_names[destination->service].name;
    AUTO(client) *client = NEW(struct client);

    *client = (struct client){
        .config = config,
        .service = destination->service,
        .token = destination->token ? xstrdup(destination->token) : NULL,
        .never_repeats = destination->never_repeats,
    };
    if (locate(config, destination, &client->location, error) < 0) {
        error_prefix(error, "cannot find the %s", name);
        return NULL;
    }

    AUTO_FREE char *place = address_format(&client->location.address, NULL);

    client->description = client->location.is_local ? xasprintf("the %s on this host", name)
                                                    : xasprintf("the %s at %s", name, place);
    return connect_patiently(client, &(struct errand){ 0 }, error) < 0 ? NULL : TAKE(client);
}

struct client *client_adopt(struct config *config, enum service service, int fd)
{
    struct client *client = NEW(struct client);
    AUTO(classad) *hello = message_hello();
    struct error impossible;

    *client = (struct client){
        .config = config,
        .service = service,
        .never_repeats = true,
        .is_adopted = true,
        .description = xasprintf("the %s", service_names[service].name),
        .transport = transport_adopt(config, fd),
    };
    ASSERT(message_frame(hello, NULL, &client->output, &impossible) == 0);
    return client;
}

/* After a lost connection the receipt has to stay, in case a first copy is still on its way. */
static void let_receipt_go(struct client *client)
{
    AUTO(classad) *notice = message_header("answer-taken");
    struct error unimportant;

    classad_set_string(notice, "Key", client->key);
    if (client->loss == LOSS_NONE && !client->has_reconnected &&
        message_frame(notice, NULL, &client->output, &unimportant) == 0) {
        (void)transport_write(client->transport, &client->output, &unimportant);
    }
}

void client_free(struct client *client)
{
    if (client == NULL) {
        return;
    }
    if (client->key != NULL) {
        let_receipt_go(client);
    }
    transport_free(client->transport);
    buffer_release(&client->input);
    buffer_release(&client->output);
    free(client->description);
    free(client->token);
    free(client->key);
    free(client);
}

static int lost(struct client *client, struct error *error)
{
    client->loss = error->number == ETIMEDOUT || error->number == EPROTO ? LOSS_FINAL : LOSS_BROKEN;
    return error_prefix(error, "lost %s (its log may say why)", client->description);
}

static int hung_up_on(struct client *client, const struct classad *header, const char *reason,
                      struct error *error)
{
    client->loss = classad_boolean(header, "TryAgain", false) ? LOSS_BUSY : LOSS_FINAL;
    return error_set(error, "%s %s: %s", client->description,
                     client->loss == LOSS_BUSY ? "is busy" : "hung up", reason);
}

/* A daemon that has hung up may have said why, behind any replies that are still unread. */
static int fail_to_write(struct client *client, struct error *error)
{
    while (error->number != ETIMEDOUT && client->loss == LOSS_NONE) {
        AUTO_MESSAGE unwanted = { 0 };

        if (client_receive(client, &unwanted, error) < 0) {
            return -1;
        }
    }
    return lost(client, error);
}

int client_send(struct client *client, struct classad *header, const struct buffer *body,
                struct error *error)
{
    if (client->transport == NULL) {
        return error_set(error, "lost %s", client->description);
    }
    classad_set_integer(header, "Id", ++client->last_id);
    if (message_frame(header, body, &client->output, error) < 0) {
        return -1;
    }

    const int status = transport_write(client->transport, &client->output, error);

    buffer_truncate(&client->output, 0);
    return status < 0 ? fail_to_write(client, error) : 0;
}

static int receive_frame(struct client *client, struct message *message, struct error *error)
{
    while (true) {
        const ptrdiff_t size = message_parse(buffer_text(&client->input) + client->consumed,
                                             client->input.length - client->consumed,
                                             FRAME_LIMIT_BYTES, message, error);

        if (size < 0 ||
            (size > 0 && !client->is_greeted && message_check_hello(message->header, error) < 0)) {
            error->number = EPROTO;
            return -1;
        }
        if (size > 0) {
            client->consumed += size;
            client->is_greeted = true;
            return 0;
        }
        buffer_drop(&client->input, client->consumed);
        client->consumed = 0;
        if (transport_read(client->transport, &client->input, error) < 0) {
            return -1;
        }
    }
}

int client_receive(struct client *client, struct message *reply, struct error *error)
{
    AUTO_MESSAGE message = { 0 };

    while (message.header == NULL || classad_lookup(message.header, "ReplyTo") == NULL) {
        message_release(&message);
        if (receive_frame(client, &message, error) < 0) {
            return lost(client, error);
        }
        if (text_equal(classad_string(message.header, "Command", ""), "goodbye")) {
            return hung_up_on(client, message.header,
                              classad_string(message.header, "Reason", "it gave no reason"), error);
        }
    }
    if (classad_lookup(message.header, "Error") != NULL) {
        const char *refusal = classad_string(message.header, "Error", "refused");

        return classad_boolean(message.header, "TryAgain", false)
                   ? hung_up_on(client, message.header, refusal, error)
                   : error_set(error, "%s", refusal);
    }
    *reply = message;
    message.header = NULL;
    return 0;
}

void client_put_key(struct client *client, struct classad *header)
{
    uint64_t random[2];

    if (client->key == NULL) {
        ASSERT(getrandom(random, sizeof(random), 0) == sizeof(random));
        client->key = xasprintf("%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    }
    client->keyed_ms = clock_steady_ms();
    classad_set_string(header, "Key", client->key);
    classad_set_integer(header, "Serial", ++client->serial);
}

static int reconnect(struct client *client, struct errand *errand, struct error *error)
{
    ASSERT(!client->is_adopted);
    client->has_reconnected = true;
    if (connect_patiently(client, errand, error) < 0) {
        return -1;
    }
    if (classad_lookup(errand->header, "Key") != NULL) {
        classad_set_integer(errand->header, "AgeMs", clock_steady_ms() - client->keyed_ms);
    }
    return 0;
}

/* After a failure: true if there is a new connection, on which the request is to be sent again. */
static bool try_again(struct client *client, struct errand *errand, struct error *error)
{
    /* A daemon greets before it reads, and on this host that greeting cannot get lost. */
    errand->is_in_doubt |= client_is_lost(client) &&
                           classad_lookup(errand->header, "Key") != NULL &&
                           (client->is_greeted || !client->location.is_local);
    return errand->may_repeat && !client->never_repeats &&
           (client->loss == LOSS_BUSY ||
            (client->loss == LOSS_BROKEN && ++errand->breaks <= BREAK_LIMIT)) &&
           patience_wait(&errand->patience, client->config, error) &&
           reconnect(client, errand, error) == 0;
}

static int call(struct client *client, struct errand *errand, const struct buffer *body,
                struct message *reply, struct error *error)
{
    while (client_send(client, errand->header, body, error) < 0 ||
           client_receive(client, reply, error) < 0) {
        if (!try_again(client, errand, error)) {
            return -1;
        }
    }
    return 0;
}

int client_call(struct client *client, struct classad *header, const struct buffer *body,
                struct message *reply, struct error *error)
{
    const bool is_keyed = is_among(header, keyed_commands);
    struct errand errand = { header,
                             .may_repeat = is_keyed || is_among(header, harmless_commands) };

    if (is_keyed) {
        client_put_key(client, header);
    }
    if (call(client, &errand, body, reply, error) == 0) {
        return 0;
    }
    return errand.is_in_doubt
               ? error_prefix(error, "the request may have been carried out; condor_q will show")
               : -1;
}

int client_call_anew(struct client *client, struct classad *header, struct message *reply,
                     struct error *error)
{
    struct errand errand = { header, .may_repeat = true, .is_in_doubt = true };

    return reconnect(client, &errand, error) < 0 ? -1 : call(client, &errand, NULL, reply, error);
}

bool client_is_lost(const struct client *client)
{
    return client->loss != LOSS_NONE;
}

int client_fd(const struct client *client)
{
    return transport_fd(client->transport);
}

int client_next_notice(struct client *client, struct message *notice, struct error *error)
{
    while (client->consumed < client->input.length ||
           poll(&(struct pollfd){ client_fd(client), POLLIN, 0 }, 1, 0) > 0) {
        message_release(notice);
        if (receive_frame(client, notice, error) < 0) {
            return lost(client, error);
        }
        if (classad_lookup(notice->header, "ReplyTo") == NULL) {
            return 1;
        }
    }
    return 0;
}

int client_drop_notices(struct client *client, struct error *error)
{
    AUTO_MESSAGE notice = { 0 };
    int status = 1;

    while (status > 0) {
        status = client_next_notice(client, &notice, error);
    }
    return status;
}

/* Once ads have been handed on, a query can be repeated only from where its daemon has said. */
static void note_part(struct errand *errand, const struct message *part)
{
    bool can_resume = false;

    CLASSAD_FOREACH(attribute, part->header, CLASSAD_WHOLE) {
        if (text_after(attribute.name, "Resume") != NULL) {
            classad_set(errand->header, attribute.name, attribute.expr);
            can_resume = true;
        }
    }
    errand->may_repeat &= can_resume || !message_has_more(part);
}

static int query_once(struct client *client, struct errand *errand, client_ad_fn *each,
                      void *context, struct classad **summary, struct error *error)
{
    if (client_send(client, errand->header, NULL, error) < 0) {
        return -1;
    }
    while (true) {
        AUTO_MESSAGE reply = { 0 };

        if (client_receive(client, &reply, error) < 0) {
            return -1;
        }
        note_part(errand, &reply);
        while (message_has_more(&reply)) {
            AUTO(classad) *ad = message_next_ad(&reply, error);

            if (ad == NULL || each(ad, context, error) < 0) {
                return -1;
            }
        }
        if (!classad_boolean(reply.header, "More", false)) {
            if (summary != NULL) {
                *summary = TAKE(reply.header);
            }
            return 0;
        }
    }
}

int client_query(struct client *client, struct classad *header, client_ad_fn *each, void *context,
                 struct classad **summary, struct error *error)
{
    AUTO(classad) *request = classad_copy(header);
    struct errand errand = { request, .may_repeat = is_among(header, harmless_commands) };

    while (query_once(client, &errand, each, context, summary, error) < 0) {
        if (!try_again(client, &errand, error)) {
            return -1;
        }
    }
    return 0;
}
