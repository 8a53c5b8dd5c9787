/* reconfiguration.h - has the master and every daemon of the host take a new configuration, or none
 * of them: all check it, and only then do all adopt it. One request is served at a time. */
#pragma once

#include "daemons/router/router.h"

/* It lasts as long as the process. */
struct reconfigurer *reconfigurer_new(const struct router *router);

/* The context of both is the router. The second tells only the log how it went. */
command_fn handle_reconfig;
loop_fn reconfigure_all;
