/* dialer.h - a standing connection to another daemon, made again whenever it breaks. */
#pragma once

#include "lib/daemon/channel.h"
#include "lib/daemon/worker.h"
#include "lib/wire/address.h"

struct dialer;

struct dial_plan {
    struct config *config;
    const char *address;       /* NULL for the central manager */
    const char *server_name;   /* what the router there is asked for */
    const struct token *token; /* has to outlive the dialer */
    struct worker *lookups;    /* may be NULL if the address is numeric */
    bool has_heartbeat;        /* its owner watches the peer, so the kernel need not */

    const struct command *commands;
    void *commands_context;
    const struct channel_owner *more_commands; /* may be NULL */

    void *context;
    loop_fn *connected;
    /* After a failed attempt or a broken connection. May be NULL, and may free the dialer. */
    void (*failed)(const struct error *why, void *context);
};

/* Copies the plan and its strings. */
struct dialer *dialer_new(const struct dial_plan *plan);
void dialer_free(struct dialer *dialer);

/* NULL while there is no connection. */
struct channel *dialer_channel(const struct dialer *dialer);
