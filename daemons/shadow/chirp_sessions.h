/* chirp_sessions.h - runs the file commands that a starter relays, off the loop, for each of its
 * job's Chirp connections. */
#pragma once

#include "daemons/shadow/desk.h"

/* Zeroed but for `desk`, it is ready. */
struct chirp_sessions {
    struct desk *desk;
    struct map files; /* of struct chirp_files, by session; one that is in use is not here */
    size_t waiting;   /* steps */
};

/* For the notices `chirp-files` and `chirp-closed`. */
int chirp_sessions_serve(struct chirp_sessions *sessions, const struct request *request,
                         struct error *error);
void chirp_sessions_close(struct chirp_sessions *sessions, const struct request *request);

/* For the end of an epoch. */
void chirp_sessions_close_all(struct chirp_sessions *sessions);
