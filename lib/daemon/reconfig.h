/* reconfig.h - a daemon's part in the reconfiguration of its host, which the router leads.
 *
 *     check-config   --> config-checked, with Warnings between line breaks, or with Refusal
 *     adopt-config   --> config-adopted, or with Refusal if the warm parent could not follow
 *
 * No daemon is told to adopt a configuration unless every one has found it good. */
#pragma once

#include "lib/daemon/daemon.h"

/* Takes ownership of the socket to the router. */
void reconfig_take_part(struct daemon *daemon, const struct daemon_role *role, int fd);
