/* router.h - the router's state, which is the context of its commands. */
#pragma once

#include "daemons/router/liaison.h"
#include "daemons/router/switchboard.h"
#include "lib/daemon/daemon.h"

struct router {
    struct daemon daemon;
    struct switchboard switchboard;
    struct liaison *liaison;
    struct reconfigurer *reconfigurer;
    size_t unanswered_orders; /* it does not stop before their givers have heard */
    struct timer *exit;       /* exists once it has been told to stop */
};

/* power.c: turning daemons on and off. */
command_fn handle_start_daemons;
command_fn handle_stop_daemons;
command_fn handle_restart_daemons;
command_fn handle_query_daemons;
void router_stop(bool is_graceful, void *context);

/* log_reading.c */
command_fn handle_fetch_log;
