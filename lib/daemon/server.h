/* server.h - letting peers in: each connection is authenticated, judged, and given to the daemon.
 */
#pragma once

#include "lib/daemon/channel.h"
#include "lib/daemon/site.h"
#include "lib/daemon/worker.h"

struct server;

/* `owner` gets the commands of every channel, and hears when one closes. Without `key`, only local
 * peers can be served. The server lasts as long as the process. */
struct server *server_new(const struct site *site, const struct signing_key *key,
                          struct worker *lookups, const struct channel_owner *owner);

/* Each takes ownership of a new connection: from the Unix socket, or from the router. */
void server_take_local(int fd, void *server);
void server_take_remote(struct server *server, int fd);
