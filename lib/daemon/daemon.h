/* daemon.h - the skeleton of every daemon that the master starts.
 *
 *     daemon_begin    reads the configuration and makes the loop; still root in a system pool
 *     daemon_settle   gives up root, and gets the daemon's credentials
 *     daemon_serve    takes connections, advertises the daemon, and runs the loop
 *
 * A daemon is not taken apart at its end. It is built to survive being killed, so it just exits. */
#pragma once

#include "lib/config/overrides.h"
#include "lib/daemon/advertiser.h"
#include "lib/daemon/revocations.h"
#include "lib/daemon/site.h"
#include "lib/daemon/spawner.h"
#include "lib/wire/power.h"

struct daemon {
    enum service service;
    struct site site;
    struct config *config;
    struct overrides overrides;
    char *name;
    char *address; /* in HTCondor's form */
    struct classad *ad;

    struct signing_key *key; /* NULL on a host that only executes; a reconfig replaces it */
    struct token *token;
    unsigned rights; /* that its token has */
    struct revocations *revocations;
    struct worker *lookups; /* for DNS and the account database */
    struct advertiser *advertiser;
    struct server *server;
    const struct daemon_role *role; /* these three from daemon_serve on */
    bool will_return;               /* the stop that is under way is for a restart */
};

/* What makes a daemon itself. Every function may be NULL. */
struct daemon_role {
    void *context;

    const struct command *commands;
    void (*peer_left)(struct channel *channel, const struct error *why, void *context);
    /* Takes ownership of a connection that asks for a claim's shadow. */
    void (*take_claim_connection)(const char *claim_id, int fd, void *context);
    /* The same of one in HTCondor's protocol, which may ask for another daemon of this host. */
    void (*take_cedar_connection)(struct daemon *daemon, enum service wanted, int fd);

    const struct command *collector_commands;
    loop_fn *collector_connected;
    void (*collector_lost)(const struct error *why, void *context);
    /* The collector has sent the pool's revocations. */
    loop_fn *revocations_heard;
    /* Brings the figures in its ads up to date. */
    loop_fn *refresh;

    /* Fails, saying why, if the daemon could not run with that configuration. It changes nothing.
     */
    int (*check_config)(const struct site *candidate, void *context, struct error *error);
    /* A configuration that passed the check is in force now. */
    loop_fn *reconfigure;
    /* Its warm parent, which reads the configuration again before `reconfigure` is called. */
    struct spawner *spawner;

    /* Has to lead to daemon_exit. */
    void (*stop)(bool is_graceful, void *context);
    /* Waits for its jobs, as MANNER_PEACEFUL or MANNER_DRAIN says, and then stops gracefully. */
    void (*retire)(enum manner manner, void *context);
};

void daemon_begin(struct daemon *daemon, enum service service, char **argv, const char *summary);
/* `rights` are what it needs from other daemons. */
void daemon_settle(struct daemon *daemon, unsigned rights);
_Noreturn void daemon_serve(struct daemon *daemon, const struct daemon_role *role);

/* A plan for dialling another daemon with this one's credentials. */
struct dial_plan daemon_dial_plan(const struct daemon *daemon, enum service service, void *context);

/* The user behind an order, which the collector may have passed on. */
const char *request_author(const struct request *request);

/* For a failure before daemon_serve: tells the master why, and exits. */
_Noreturn void daemon_give_up(const struct error *why);
_Noreturn void daemon_exit(void);
