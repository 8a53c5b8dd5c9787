/* server.h - letting peers in: each connection is authenticated, judged, and given to the daemon.
 */
#pragma once

#include "lib/daemon/daemon.h"

struct crowd;
struct server;

/* `owner` gets the commands of every channel, and hears when one closes. Without a signing key,
 * only local peers can be served. The server lasts as long as the process. */
struct server *server_new(const struct daemon *daemon, const struct channel_owner *owner);

/* Each takes ownership of a new connection: from the Unix socket, or from the router. */
void server_take_local(int fd, void *server);
void server_take_remote(struct server *server, int fd);

/* Who a caller has shown themselves to be, in another protocol than ours. */
struct proof {
    struct token *token; /* NULL for a user of this host, */
    uid_t uid;           /* who has this */
};

/* Gets the peer, borrowed, or NULL if the connection was closed before that was known. */
typedef void judged_fn(const struct peer *peer, void *context);

/* Takes ownership of the token, and of a socket whose other end speaks for that caller. It is then
 * judged and served as any other connection. `judged` is called once, perhaps before this returns.
 */
void server_take_vouched(struct server *server, int fd, struct proof proof, judged_fn *judged,
                         void *context);

/* Connections that are yet to be vouched for take their seats in this. */
struct crowd *server_crowd(struct server *server);
/* The name by which it knows that caller, for the caller to free. */
char *proof_name(const struct proof *proof);

/* Soon hangs up on every peer whose token no longer counts. An expiry needs no call. */
void server_review(struct server *server);
/* The same, and on every peer who has lost a level by a new configuration. */
void server_reconfigure(struct server *server);

/* For the collector: sends its revocations to all who check tokens. Newcomers get them unasked. */
void server_spread_revocations(struct server *server);
