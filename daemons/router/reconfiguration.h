/* reconfiguration.h - has the master and every daemon of the host take a new configuration, or none
 * of them: all check it, and only then do all adopt it. One request is served at a time. */
#pragma once

#include "daemons/router/switchboard.h"
#include "lib/daemon/channel.h"

struct reconfigurer;

/* It lasts as long as the process. */
struct reconfigurer *reconfigurer_new(const struct switchboard *switchboard);

/* The context of both is the reconfigurer. The second tells only the log how it went. */
command_fn handle_reconfig;
loop_fn reconfigure_all;
