/* supervisor.h - keeps the host's daemons running, and stops them without leaving a process. */
#pragma once

#include "daemons/master/port.h"
#include "lib/daemon/site.h"

struct supervisor_owner {
    void *context;
    /* Every daemon has started; or, with `why`, one could not and all have been stopped. */
    void (*started)(const struct error *why, void *context);
    /* Nothing is left. It does not return. */
    void (*stopped)(bool is_restart, void *context);
};

/* Starts the daemons of DAEMON_LIST, and takes over SIGTERM, SIGINT, SIGQUIT and SIGCHLD. */
int supervisor_start(const struct site *site, const struct port *port,
                     const struct supervisor_owner *owner, struct error *error);
