/* peer.h - who is at the other end of a connection, and what they may do.
 *
 * It comes from the kernel or from a proven token, and is fixed for the connection. A new
 * configuration can add to the rights, and ends the connection if it takes any away. */
#pragma once

#include <stdbool.h>

#include "lib/base/account.h"
#include "lib/base/error.h"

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
    /* The holder of an enrolment token, who has no level. */
    ACCESS_JOIN = 1 << 9,
    /* Only for a command's row: anyone who has proved who they are, even with no rights. */
    ACCESS_ANYONE = 1 << 10,

    ACCESS_LEVELS = ACCESS_PARTNER - 1,
    ACCESS_ADVERTISE = ACCESS_ADVERTISE_STARTD | ACCESS_ADVERTISE_SCHEDD | ACCESS_ADVERTISE_MASTER,
};

struct peer {
    char *user;             /* ana@example.org */
    struct account account; /* exists only if the user is one of this host's */
    char *host;             /* if not NULL, the only host that it may speak for */
    unsigned rights;        /* a set of `enum access` */
    char *refusal;          /* why it has no rights at all, if that is so */
    bool is_revoked;

    /* Why it lacks a level. One that is in none of these sets is not in that level's ALLOW_ list.
     */
    unsigned denied;
    unsigned wrong_method;
    unsigned out_of_scope;
};

struct peer *peer_new_partner(void);
void peer_free(struct peer *peer);

/* True unless the peer is tied to one host and `name` is neither that nor SOMETHING@that. */
bool peer_speaks_for(const struct peer *peer, const char *name);

/* Why the peer has none of those levels. The caller frees it. */
char *peer_lack(const struct peer *peer, unsigned levels);

/* Fails with EACCES, naming the cause, unless the peer has one of the levels that `deed` needs. */
int peer_require(const struct peer *peer, unsigned levels, const char *deed, struct error *error);

/* The level of that name, in any case, or 0. */
unsigned access_named(const char *name);

/* "READ" and so on, for the lowest level in the set. */
const char *access_name(unsigned rights);
