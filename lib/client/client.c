#include "lib/client/client.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/client/locate.h"
#include "lib/client/transport.h"
#include "lib/client/wallet.h"

enum {
    TOKENS_TRIED_LIMIT = 16
};

struct client {
    struct transport *transport;
    char *description; /* "the schedd on this host" */
    struct buffer input;
    size_t consumed; /* of `input` */
    struct buffer output;
    int64_t last_id;
    bool is_greeted;
    bool is_lost;
};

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
static struct transport *open_remote(struct config *config, const struct destination *destination,
                                     const struct address *address, struct error *error)
{
    AUTO_STRINGS tokens = { 0 };

    if (destination->token != NULL) {
        strings_add(&tokens, destination->token);
    } else if (wallet_gather(config, &tokens, error) < 0) {
        return NULL;
    }
    for (size_t i = 0; i < tokens.count && i < TOKENS_TRIED_LIMIT; i++) {
        struct transport *transport =
            transport_open_remote(config, destination->service, address, tokens.items[i], error);

        if (transport != NULL || error->number != EKEYREJECTED) {
            return transport;
        }
    }
    return NULL;
}

struct client *client_open(struct config *config, const struct destination *destination,
                           struct error *error)
{
    const enum service service = destination->service;
    AUTO(client) *client = NEW(struct client);
    AUTO(classad) *hello = message_hello();
    struct location location = { 0 };

    if (locate(config, destination, &location, error) < 0) {
        error_prefix(error, "cannot find the %s", service_names[service].name);
        return NULL;
    }
    if (location.is_local) {
        client->description = xasprintf("the %s on this host", service_names[service].name);
        client->transport = transport_open_local(config, service, error);
    } else {
        AUTO_FREE char *place = address_format(&location.address, NULL);

        client->description = xasprintf("the %s at %s", service_names[service].name, place);
        client->transport = open_remote(config, destination, &location.address, error);
    }
    if (client->transport == NULL) {
        add_advice(&location, error);
        error_prefix(error, "cannot reach %s", client->description);
        return NULL;
    }
    /* The greeting leaves with the first request. */
    return message_frame(hello, NULL, &client->output, error) < 0 ? NULL : TAKE(client);
}

void client_free(struct client *client)
{
    if (client != NULL) {
        transport_free(client->transport);
        buffer_release(&client->input);
        buffer_release(&client->output);
        free(client->description);
        free(client);
    }
}

static int lost(struct client *client, struct error *error)
{
    client->is_lost = true;
    return error_prefix(error, "lost %s (its log may say why)", client->description);
}

int client_send(struct client *client, struct classad *header, const struct buffer *body,
                struct error *error)
{
    classad_set_integer(header, "Id", ++client->last_id);
    if (message_frame(header, body, &client->output, error) < 0) {
        return -1;
    }

    const int status = transport_write(client->transport, &client->output, error);

    buffer_truncate(&client->output, 0);
    return status < 0 ? lost(client, error) : 0;
}

static int receive_frame(struct client *client, struct message *message, struct error *error)
{
    while (true) {
        const ptrdiff_t size = message_parse(buffer_text(&client->input) + client->consumed,
                                             client->input.length - client->consumed,
                                             FRAME_LIMIT_BYTES, message, error);

        if (size != 0) {
            client->consumed += size > 0 ? size : 0;
            return size > 0 ? 0 : -1;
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
        if (receive_frame(client, &message, error) < 0 ||
            (!client->is_greeted && message_check_hello(message.header, error) < 0)) {
            return lost(client, error);
        }
        client->is_greeted = true;
        if (text_equal(classad_string(message.header, "Command", ""), "goodbye")) {
            client->is_lost = true;
            return error_set(error, "%s hung up: %s", client->description,
                             classad_string(message.header, "Reason", "it gave no reason"));
        }
    }
    if (classad_lookup(message.header, "Error") != NULL) {
        return error_set(error, "%s", classad_string(message.header, "Error", "refused"));
    }
    *reply = message;
    message.header = NULL;
    return 0;
}

int client_call(struct client *client, struct classad *header, const struct buffer *body,
                struct message *reply, struct error *error)
{
    return client_send(client, header, body, error) < 0 ? -1 : client_receive(client, reply, error);
}

bool client_is_lost(const struct client *client)
{
    return client->is_lost;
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

int client_query(struct client *client, struct classad *header, client_ad_fn *each, void *context,
                 struct classad **summary, struct error *error)
{
    if (client_send(client, header, NULL, error) < 0) {
        return -1;
    }
    while (true) {
        AUTO_MESSAGE reply = { 0 };

        if (client_receive(client, &reply, error) < 0) {
            return -1;
        }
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
