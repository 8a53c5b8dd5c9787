/* inheritance.h - what a daemon gets from the master.
 *
 * The master owns every listening socket. They stay open while a daemon restarts, so its clients
 * wait instead of failing, and daemons can start in any order. */
#pragma once

#include "lib/wire/power.h"

enum inherited_fd {
    FD_LISTENER = 3, /* the daemon's Unix socket */
    FD_ROUTE,        /* packets from the router: a TLS server name and a connection */
    FD_READY,        /* a pipe: READY_MESSAGE, or why the daemon cannot start */
    FD_LEASH,        /* a pipe from the master, with a byte for each `enum leash_word` */
    DAEMON_FD_COUNT,

    /* The router also gets these. */
    FD_PUBLIC = DAEMON_FD_COUNT, /* the TCP port, if the host has one */
    FD_ORDERS,                   /* packets: orders to the master, and its answers */
    FD_FIRST_ROUTE,              /* the sending end of each service's FD_ROUTE */
    ROUTER_FD_COUNT = FD_FIRST_ROUTE + SERVICE_COUNT,
};

#define READY_MESSAGE "ready"

enum leash_word {
    LEASH_TUG, /* only has to be read */
    /* One of these comes before each signal to stop. */
    LEASH_RETURN, /* the daemon will be started again at once */
    LEASH_LEAVE,
};

/* The environment variable with the host's address. Its port is 0 if the host only dials out. */
#define ADDRESS_VARIABLE "KUNTUR_ADDRESS"

/* The server name of a claim's shadow is this and the claim's id. */
#define CLAIM_NAME_PREFIX "claim-"

/* A caller who speaks HTCondor's protocol comes with this and the daemon that it asks for. No TLS
 * caller can ask for such a name. */
#define CEDAR_NAME_PREFIX "cedar-"

/* With this name, which no caller can ask for, the router sends a socket for a reconfiguration. */
#define RECONFIG_NAME "reconfig"

enum {
    SERVER_NAME_SIZE = 64
};

/* With this exit status the startd has the master stop too: the machine is given back. */
enum {
    EXIT_LEAVING = 99
};

/* Besides SIGTERM for a graceful stop and SIGQUIT for a fast one. */
#define SIGNAL_PEACEFUL SIGUSR1
#define SIGNAL_DRAIN SIGUSR2

enum order_kind {
    ORDER_REPORT,
    ORDER_CHECK_CONFIG,
    ORDER_ADOPT_CONFIG, /* the one that was checked */
    ORDER_ON,
    ORDER_OFF,
    ORDER_RESTART,
};

/* All that the master, which may be root, is ever told. */
struct master_order {
    int64_t serial;
    unsigned kind;
    unsigned service; /* or SERVICE_ALL */
    unsigned manner;
};

struct master_answer {
    int64_t serial;
    bool is_refused;
    struct error refusal;
    enum daemon_state states[SERVICE_COUNT];
};

/* For a program that only Kuntur starts: answers -help and -version, and refuses to run by hand. */
void inheritance_require(char **argv, const char *summary);
