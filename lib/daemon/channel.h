/* channel.h - a conversation with one peer: commands dispatched from a table, and their replies.
 *
 * Daemons tell each other things in notices. Requests come from tools, and a channel takes its next
 * message only once the last request is answered and the answer has left, which keeps replies in
 * order and memory bounded. Handlers never see the transport. A daemon that sends a request gets
 * its reply as a notice named "reply". */
#pragma once

#include "lib/auth/tls.h"
#include "lib/daemon/loop.h"
#include "lib/daemon/peer.h"
#include "lib/wire/message.h"

struct channel;
struct party;
struct reply;

struct request {
    struct channel *channel;
    const struct peer *peer;
    const struct classad *header;
    struct message *message; /* for its body */
    void *context;           /* the channel owner's */
    struct reply *reply;     /* sent when the handler returns, unless it defers it */
};

/* Failing refuses a request with the error's text. It closes the channel if the message was a
 * notice or is malformed. EAGAIN asks for the request again, later and on a new connection. */
typedef int command_fn(struct request *request, struct error *error);

struct command {
    const char *name; /* NULL ends a table */
    unsigned access;  /* any one of these levels will do; none admits nobody */
    command_fn *handle;
};

struct channel_owner {
    const struct command *commands;
    void *context;
    /* The TLS handshake is done. Has to lead to channel_admit; if NULL, the peer is a partner. */
    void (*secured)(struct channel *channel, void *context);
    /* The peer is gone, or was dropped. The channel is freed when this returns. */
    void (*closed)(struct channel *channel, const struct error *why, void *context);
    /* Has the commands that this table lacks. May be NULL. */
    const struct channel_owner *next;
};

/* Takes ownership of `fd` and `tls` (which may be NULL), and copies `owner`. */
struct channel *channel_new(int fd, struct tls *tls, const struct channel_owner *owner);
/* A channel on one end of a socket pair, whose peer is admitted as a partner. */
struct channel *channel_new_pair(int fd, const struct channel_owner *owner);

/* Begins to take the peer's messages. Takes ownership of `peer`. */
void channel_admit(struct channel *channel, struct peer *peer);

/* Sends what it can of what is queued, and closes without calling the owner. Accepts NULL. */
void channel_free(struct channel *channel);

/* Sends a notice. `body` may be NULL. One that is too large is logged and closes the channel, on a
 * later turn of the loop. */
void channel_send(struct channel *channel, const struct classad *header, const struct buffer *body);
/* The same with one ad, seen whole, for a body, or with none. If `channel` is NULL nothing is sent.
 */
void channel_send_ad(struct channel *channel, const struct classad *header,
                     const struct classad *ad);
/* The same again, with the ad as lib/wire/layers.h has it. */
void channel_send_layers(struct channel *channel, const struct classad *header,
                         const struct classad *ad);
/* Passes a notice on with what is unread of its body: as it came, or under another header. */
void channel_forward(struct channel *channel, const struct request *request);
void channel_forward_as(struct channel *channel, const struct classad *header,
                        const struct message *message);
/* A notice with nothing but a command's name. */
void channel_say(struct channel *channel, const char *command);
/* Sends a descriptor, taking ownership of it, with a notice whose handler calls channel_take_fd. */
void channel_send_fd(struct channel *channel, const char *command, int fd);
int channel_take_fd(struct channel *channel);
/* Sends what it can of what is queued now, for a process that is about to block. */
void channel_flush(struct channel *channel);

/* Tells the peer why it is about to be hung up on. EAGAIN asks it to come back later, and
 * EKEYREVOKED reaches its owner as that. */
void channel_say_goodbye(struct channel *channel, const struct error *why);
/* Says so, hangs up and calls the owner. Not for use from within a handler. */
void channel_dismiss(struct channel *channel, const struct error *why);
/* Tells the peer on `fd`, which has no channel yet, why it will get no service. */
void channel_turn_away(int fd, const struct error *why);

/* As link_join. */
void channel_join(struct channel *channel, struct party *party);

/* The token that the peer has proved, or NULL. */
const struct token *channel_token(const struct channel *channel);
/* For a peer who has proved it by other means than TLS. Takes ownership of `token`. */
void channel_set_token(struct channel *channel, struct token *token);

/* A place for the owner to keep what it knows of this peer. It begins as NULL. */
void **channel_data(struct channel *channel);

/* Puts off the reply, which the caller has to end with reply_finish or reply_fail. The handler then
 * returns 0. A reply outlives its channel harmlessly. */
struct reply *request_defer(struct request *request);

/* False once nobody waits for the reply. */
bool reply_is_wanted(const struct reply *reply);
/* The header of the reply, to be filled. Each part carries it as it then stands. */
struct classad *reply_header(struct reply *reply);
/* Sends a part. Calls `next` on a later turn of the loop, when that has left or the peer is gone.
 */
void reply_send_part(struct reply *reply, const struct buffer *body, loop_fn *next, void *context);
/* Each frees the reply. `body` may be NULL. */
void reply_finish(struct reply *reply, const struct buffer *body);
void reply_fail(struct reply *reply, const struct error *error);
