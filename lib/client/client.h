/* client.h - a command's connection to a daemon. Every call blocks, for a bounded time.
 *
 * When the daemon is busy or restarts, client_call and client_query connect again and repeat any
 * request for which that is safe, for up to TOOL_TIMEOUT. */
#pragma once

#include "lib/config/config.h"
#include "lib/wire/message.h"
#include "lib/wire/service.h"

struct client;

/* Which daemon. With none of the optional fields: this host's, or this pool's collector. */
struct destination {
    enum service service;
    const char *name;    /* its Name, to be looked up in the collector; may be NULL */
    const char *pool;    /* HOST[:PORT] of the collector to ask; may be NULL */
    const char *address; /* its MyAddress, if that is known already; may be NULL */
    const char *token;   /* to be shown over TCP, in place of the user's own; may be NULL */
    bool never_repeats;  /* for a caller that watches client_fd, and recovers by itself */
};

/* On failure the error says which daemon, where it was looked for and what to do. `config` has
 * to outlast the client. */
struct client *client_open(struct config *config, const struct destination *destination,
                           struct error *error);

/* A client on a socket that a daemon has admitted already. It takes ownership of `fd`, and never
 * connects again, which it would do as someone else. */
struct client *client_adopt(struct config *config, enum service service, int fd);

void client_free(struct client *client);
DEFINE_AUTO(client, client_free)

/* Sends a request, adding its id to `header`. `body` may be NULL. Several may be sent before
 * their replies are read, for commands that answer in order. */
int client_send(struct client *client, struct classad *header, const struct buffer *body,
                struct error *error);

/* Waits for the next reply. One that carries an Error fails with that text. */
int client_receive(struct client *client, struct message *reply, struct error *error);

/* client_send, then client_receive. */
int client_call(struct client *client, struct classad *header, const struct buffer *body,
                struct message *reply, struct error *error);

/* Has the schedd keep a receipt of this request. client_call does that by itself. */
void client_put_key(struct client *client, struct classad *header);

/* Asks, on a new connection and as often as need be, what became of the request with that key. */
int client_call_anew(struct client *client, struct classad *header, struct message *reply,
                     struct error *error);

/* True if a call has failed for want of a connection, rather than by a refusal. */
bool client_is_lost(const struct client *client);

/* For a client that waits for notices: becomes readable when one comes, or the daemon goes. */
int client_fd(const struct client *client);
/* Returns 1 and the next notice if one has come, and otherwise 0. Replies are passed over. */
int client_next_notice(struct client *client, struct message *notice, struct error *error);
/* Passes over the notices that have come, without waiting. No reply may be outstanding. */
int client_drop_notices(struct client *client, struct error *error);

/* Gets each ad of an answer, borrowed. Returning -1 ends the query. */
typedef int client_ad_fn(struct classad *ad, void *context, struct error *error);

/* Sends a request whose answer is a stream of ads. If `summary` is not NULL, it gets the header of
 * the last reply, which the caller then owns. */
int client_query(struct client *client, struct classad *header, client_ad_fn *each, void *context,
                 struct classad **summary, struct error *error);
