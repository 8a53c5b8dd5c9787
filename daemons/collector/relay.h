/* relay.h - administrators' orders on their way to daemons, over the connection that each daemon
 * made to the collector, and the answers on their way back. */
#pragma once

#include "lib/daemon/channel.h"

/* A zeroed one has nothing under way. */
struct relay {
    struct map errands; /* by the id that the daemon was given */
    int64_t last_id;
};

/* Sends the order that is the request's body. The daemon's reply becomes the request's. */
int relay_order(struct relay *relay, struct request *request, struct channel *daemon,
                struct error *error);
void relay_answer(struct relay *relay, const struct request *answer);

/* Fails whatever waits for a daemon that has hung up. */
void relay_forget(struct relay *relay, const struct channel *daemon);
