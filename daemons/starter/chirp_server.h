/* chirp_server.h - takes a job's Chirp connections on the loopback address, and relays requests.
 *
 * One request, or one piece of a file, is with the shadow at a time, and the oldest connection goes
 * first: a client that leaves without waiting for its answer is still served before the next. */
#pragma once

#include "daemons/starter/chirp_delayed.h"

struct chirp_server;

/* It lasts as long as the process, and so do its port and its cookie. */
struct chirp_server *chirp_server_new(struct tether *tether, struct delayed *delayed);

/* Begins to serve that job, if it and the site allow any command. Keeps a reference to the ad. */
int chirp_server_open(struct chirp_server *server, struct classad *job, struct error *error);
void chirp_server_close(struct chirp_server *server);

/* Serves what it can. False while a request that has come is not answered yet. */
bool chirp_server_advance(struct chirp_server *server);

/* For a new connection to a shadow, which knows nothing of the job's open files. */
void chirp_server_reconnect(struct chirp_server *server);

void chirp_server_take_answer(struct chirp_server *server, const struct request *request);
