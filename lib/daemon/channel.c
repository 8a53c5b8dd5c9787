#include "lib/daemon/channel.h"

#include <errno.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/link.h"
#include "lib/daemon/log.h"
#include "lib/wire/layers.h"
#include "lib/wire/local.h"

enum {
    /* Enough for someone with no rights to ask, and be told so. */
    STRANGER_FRAME_LIMIT_BYTES = 64 * 1024,
    /* A long search that finds nothing still sends a part this often. The asker then knows that it
     * is alive, and we learn if the asker is not. */
    LONGEST_SILENCE_MS = 2000,
};

struct channel {
    struct link *link; /* NULL once closed */
    struct channel_owner owner;
    struct peer *peer;
    struct token *token; /* unless its TLS has it */
    void *data;
    struct reply *reply; /* the one that is owed */
    struct timer *doom;  /* closes it after a notice that could not be sent */
    bool is_greeted;
    bool is_in_callback; /* so it is freed only when that returns */
};

struct reply {
    struct channel *channel; /* NULL once that is closed */
    struct classad *header;
    int64_t spoken_ms;
    loop_fn *next; /* while a part is on its way */
    void *next_context;
    struct timer *wake; /* calls `next` if the channel closes meanwhile */
};

static void part_has_left(void *context)
{
    struct reply *reply = context;

    TAKE(reply->next)(reply->next_context);
}

static void wake_abandoned(struct reply *reply)
{
    if (reply->wake == NULL) {
        reply->wake = timer_new(part_has_left, reply);
    }
    timer_after(reply->wake, 0);
}

static void disconnect(struct channel *channel)
{
    struct reply *reply = TAKE(channel->reply);

    link_free(TAKE(channel->link));
    timer_free(TAKE(channel->doom));
    if (reply != NULL) {
        reply->channel = NULL;
        if (reply->next != NULL) {
            wake_abandoned(reply);
        }
    }
}

void channel_free(struct channel *channel)
{
    if (channel == NULL) {
        return;
    }
    disconnect(channel);
    if (!channel->is_in_callback) {
        peer_free(channel->peer);
        token_free(channel->token);
        free(channel);
    }
}

static void close_and_tell(const struct error *why, void *context)
{
    struct channel *channel = context;

    disconnect(channel);
    channel->is_in_callback = true;
    channel->owner.closed(channel, why, channel->owner.context);
    channel->is_in_callback = false;
    channel_free(channel);
}

static void take_messages(void *context)
{
    const struct channel *channel = context;

    link_resume(channel->link,
                channel->peer->rights ? FRAME_LIMIT_BYTES : STRANGER_FRAME_LIMIT_BYTES);
}

static bool is_request(const struct classad *header)
{
    return classad_lookup(header, "Id") != NULL;
}

static int run_handler(struct request *request, const char *name, struct error *error)
{
    const struct peer *peer = request->peer;

    for (const struct channel_owner *owner = &request->channel->owner; owner; owner = owner->next) {
        for (const struct command *command = owner->commands; command && command->name; command++) {
            if (!text_equal(name, command->name)) {
                continue;
            }
            if (peer_require(peer, command->access, name, error) < 0 ||
                message_check_lists(request->header, error) < 0) {
                return -1;
            }
            request->context = owner->context;
            return command->handle(request, error);
        }
    }
    /* A later release may send notices that mean nothing to us. */
    if (!is_request(request->header) && peer->rights != 0) {
        return 0;
    }
    return error_set(error, "this daemon has no command named \"%s\"", name);
}

/* A notice gets a reply that goes nowhere, so that no handler needs to tell the two apart. */
static struct reply *owe_reply(struct channel *channel, const struct classad *header)
{
    struct reply *reply = NEW(struct reply);

    reply->header = classad_new();
    if (is_request(header)) {
        classad_set_integer(reply->header, "ReplyTo", classad_integer(header, "Id", 0));
        reply->channel = channel;
        reply->spoken_ms = clock_steady_ms();
        channel->reply = reply;
        link_pause(channel->link);
    }
    return reply;
}

static struct classad *goodbye_for(const struct error *why)
{
    struct classad *goodbye = message_header("goodbye");

    classad_set_string(goodbye, "Reason", why->message);
    if (why->number == EAGAIN) {
        classad_set_boolean(goodbye, "TryAgain", true);
    } else if (why->number == EKEYREVOKED) {
        classad_set_boolean(goodbye, "IsRevoked", true);
    }
    return goodbye;
}

/* Fails if the channel has to be closed. */
static int dispatch(struct channel *channel, struct message *message, struct error *error)
{
    const struct classad *header = message->header;
    const char *name =
        classad_string(header, "Command", classad_lookup(header, "ReplyTo") ? "reply" : NULL);

    if (!channel->is_greeted) {
        channel->is_greeted = true;
        return message_check_hello(header, error);
    }
    if (name == NULL) {
        return error_set(error, "a message names no command");
    }
    if (text_equal(name, "goodbye")) {
        error_format(error, classad_boolean(header, "IsRevoked", false) ? EKEYREVOKED : 0, "%s",
                     classad_string(header, "Reason", "it gave no reason"));
        return -1;
    }

    struct request request = {
        .channel = channel,
        .peer = channel->peer,
        .header = header,
        .message = message,
        .reply = owe_reply(channel, header),
    };
    const int status = run_handler(&request, name, error);

    if (status < 0 && error->number == EACCES) {
        if (is_request(header)) {
            log_warning("refused a request: %s", error->message);
        } else {
            error->number = channel->peer->is_revoked ? EKEYREVOKED : EACCES;
            channel_say_goodbye(channel, error);
        }
    }
    if (request.reply != NULL && status < 0) {
        reply_fail(request.reply, error);
    } else if (request.reply != NULL) {
        reply_finish(request.reply, NULL);
    }
    return is_request(header) && !message->is_malformed ? 0 : status;
}

static void on_message(struct message *message, void *context)
{
    struct channel *channel = context;
    struct error error;

    channel->is_in_callback = true;
    const int status = dispatch(channel, message, &error);
    channel->is_in_callback = false;

    if (channel->link == NULL) {
        channel_free(channel);
    } else if (status < 0) {
        log_warning("closing the connection with %s: %s", channel->peer->user, error.message);
        close_and_tell(&error, channel);
    }
}

static void on_secured(void *context)
{
    struct channel *channel = context;

    if (channel->owner.secured == NULL) {
        channel_admit(channel, peer_new_partner());
    } else {
        channel->owner.secured(channel, channel->owner.context);
    }
}

struct channel *channel_new(int fd, struct tls *tls, const struct channel_owner *owner)
{
    static const struct link_callbacks callbacks = { on_secured, on_message, close_and_tell };
    struct channel *channel = NEW(struct channel);
    AUTO(classad) *hello = message_hello();

    channel->owner = *owner;
    channel->link = link_new(fd, tls, &callbacks, channel);
    channel_send(channel, hello, NULL);
    return channel;
}

struct channel *channel_new_pair(int fd, const struct channel_owner *owner)
{
    struct channel *channel = channel_new(fd, NULL, owner);

    channel_admit(channel, peer_new_partner());
    return channel;
}

void channel_admit(struct channel *channel, struct peer *peer)
{
    channel->peer = peer;
    take_messages(channel);
}

static void on_doom(void *context)
{
    struct error error;

    error_set(&error, "a message was too large to send");
    close_and_tell(&error, context);
}

static void send_notice(struct channel *channel, const struct classad *header,
                        const struct buffer *body, int passed_fd)
{
    struct error error;

    if (channel->link == NULL || channel->doom != NULL) {
        close_at(&passed_fd);
    } else if (link_send(channel->link, header, body, passed_fd, &error) < 0) {
        log_warning("cannot send %s: %s", classad_string(header, "Command", "a reply"),
                    error.message);
        channel->doom = timer_new(on_doom, channel);
        timer_soon(channel->doom);
    }
}

void channel_send(struct channel *channel, const struct classad *header, const struct buffer *body)
{
    send_notice(channel, header, body, -1);
}

void channel_send_ad(struct channel *channel, const struct classad *header,
                     const struct classad *ad)
{
    AUTO_BUFFER body = { 0 };

    if (channel == NULL) {
        return;
    }
    if (ad != NULL) {
        classad_encode(ad, CLASSAD_WHOLE, &body);
    }
    send_notice(channel, header, &body, -1);
}

void channel_send_layers(struct channel *channel, const struct classad *header,
                         const struct classad *ad)
{
    AUTO_BUFFER body = { 0 };

    if (channel == NULL) {
        return;
    }
    if (ad != NULL) {
        layers_encode(ad, &body);
    }
    send_notice(channel, header, &body, -1);
}

void channel_forward_as(struct channel *channel, const struct classad *header,
                        const struct message *message)
{
    const struct buffer body = { .data = (char *)message->body,
                                 .length = message->end - message->body };

    send_notice(channel, header, &body, -1);
}

void channel_forward(struct channel *channel, const struct request *request)
{
    AUTO(classad) *header = classad_copy(request->header);

    classad_remove(header, "Id");
    channel_forward_as(channel, header, request->message);
}

void channel_say(struct channel *channel, const char *command)
{
    channel_send_fd(channel, command, -1);
}

void channel_send_fd(struct channel *channel, const char *command, int fd)
{
    AUTO(classad) *header = message_header(command);

    send_notice(channel, header, NULL, fd);
}

void channel_flush(struct channel *channel)
{
    link_flush(channel->link);
}

int channel_take_fd(struct channel *channel)
{
    return link_take_fd(channel->link);
}

void channel_say_goodbye(struct channel *channel, const struct error *why)
{
    AUTO(classad) *goodbye = goodbye_for(why);

    channel_send(channel, goodbye, NULL);
}

void channel_dismiss(struct channel *channel, const struct error *why)
{
    channel_say_goodbye(channel, why);
    close_and_tell(why, channel);
}

void channel_turn_away(int fd, const struct error *why)
{
    AUTO(classad) *hello = message_hello();
    AUTO(classad) *goodbye = goodbye_for(why);
    AUTO_BUFFER frames = { 0 };
    struct error unused;

    (void)message_frame(hello, NULL, &frames, &unused);
    (void)message_frame(goodbye, NULL, &frames, &unused);
    (void)local_send(fd, frames.data, frames.length, -1);
}

void channel_join(struct channel *channel, struct party *party)
{
    link_join(channel->link, party);
}

const struct token *channel_token(const struct channel *channel)
{
    const struct tls *tls = link_tls(channel->link);

    return tls ? tls_proven_token(tls) : channel->token;
}

void channel_set_token(struct channel *channel, struct token *token)
{
    channel->token = token;
}

void **channel_data(struct channel *channel)
{
    return &channel->data;
}

struct reply *request_defer(struct request *request)
{
    return TAKE(request->reply);
}

bool reply_is_wanted(const struct reply *reply)
{
    return reply->channel != NULL;
}

struct classad *reply_header(struct reply *reply)
{
    return reply->header;
}

void reply_send_part(struct reply *reply, const struct buffer *body, loop_fn *next, void *context)
{
    reply->next = next;
    reply->next_context = context;
    if (reply->channel == NULL) {
        wake_abandoned(reply);
        return;
    }
    if (body->length > 0 || clock_steady_ms() - reply->spoken_ms >= LONGEST_SILENCE_MS) {
        AUTO(classad) *header = classad_copy(reply->header);

        reply->spoken_ms = clock_steady_ms();
        classad_set_boolean(header, "More", true);
        channel_send(reply->channel, header, body);
    }
    link_when_drained(reply->channel->link, part_has_left, reply);
}

void reply_finish(struct reply *reply, const struct buffer *body)
{
    struct channel *channel = reply->channel;

    if (channel != NULL) {
        channel->reply = NULL;
        channel_send(channel, reply->header, body);
        link_when_drained(channel->link, take_messages, channel);
    }
    timer_free(reply->wake);
    classad_unref(reply->header);
    free(reply);
}

void reply_fail(struct reply *reply, const struct error *error)
{
    classad_set_string(reply->header, "Error", error->message);
    if (error->number == EAGAIN) {
        classad_set_boolean(reply->header, "TryAgain", true);
    }
    reply_finish(reply, NULL);
}
