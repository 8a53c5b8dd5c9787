/* server.h - letting peers in: each connection is authenticated, judged, and given to the daemon.
 */
#pragma once

#include "lib/daemon/daemon.h"

struct server;

/* `owner` gets the commands of every channel, and hears when one closes. Without a signing key,
 * only local peers can be served. The server lasts as long as the process. */
struct server *server_new(const struct daemon *daemon, const struct channel_owner *owner);

/* Each takes ownership of a new connection: from the Unix socket, or from the router. */
void server_take_local(int fd, void *server);
void server_take_remote(struct server *server, int fd);

/* Soon hangs up on every peer whose token no longer counts. An expiry needs no call. */
void server_review(struct server *server);
/* The same, and on every peer who has lost a level by a new configuration. */
void server_reconfigure(struct server *server);

/* For the collector: sends its revocations to all who check tokens. Newcomers get them unasked. */
void server_spread_revocations(struct server *server);
