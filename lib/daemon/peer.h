/* peer.h - who is at the other end of a connection, and what they may do.
 *
 * It comes from the kernel or from a proven token, and is fixed for the connection. */
#pragma once

#include <stdbool.h>

#include "lib/base/account.h"

/* The levels are in the order of knob_levels, which has their names. */
enum access {
    ACCESS_READ = 1 << 0,
    ACCESS_WRITE = 1 << 1,
    ACCESS_ADMINISTRATOR = 1 << 2,
    ACCESS_DAEMON = 1 << 3,
    ACCESS_NEGOTIATOR = 1 << 4,
    ACCESS_ADVERTISE_STARTD = 1 << 5,
    ACCESS_ADVERTISE_SCHEDD = 1 << 6,
    ACCESS_ADVERTISE_MASTER = 1 << 7,
    /* The one peer that a connection was made for: a daemon that we dialled, or our own child. */
    ACCESS_PARTNER = 1 << 8,

    ACCESS_ADVERTISE = ACCESS_ADVERTISE_STARTD | ACCESS_ADVERTISE_SCHEDD | ACCESS_ADVERTISE_MASTER,
};

struct peer {
    char *user;             /* ana@example.org */
    struct account account; /* exists only if the user is one of this host's */
    char *host;             /* if not NULL, the only host that it may speak for */
    unsigned rights;        /* a set of `enum access` */
    char *refusal;          /* why it has no rights at all, if that is so */
};

struct peer *peer_new_partner(void);
void peer_free(struct peer *peer);

/* True unless the peer is tied to one host and `name` is neither that nor SOMETHING@that. */
bool peer_speaks_for(const struct peer *peer, const char *name);

/* "READ" and so on, for the lowest level in the set. */
const char *access_name(unsigned rights);
