/* switchboard.h - passes each connection on the host's TCP port to the daemon that it asks for.
 *
 * It only peeks at the first TLS record, for the server name. The daemon does the handshake, since
 * a live TLS connection cannot change process. HTCondor's programs name their daemon in a packet
 * of its own, or else mean the collector. */
#pragma once

#include <sys/queue.h>

#include "lib/daemon/postbox.h"
#include "lib/wire/service.h"

struct switchboard {
    struct config *config;
    struct postbox *routes[SERVICE_COUNT]; /* NULL for a daemon that this host does not run */
    TAILQ_HEAD(, caller) callers;          /* who have yet to say which, the oldest first */
    size_t caller_count;
};

/* Fills the switchboard, which has to last as long as the process. */
void switchboard_start(struct switchboard *switchboard, struct config *config);
