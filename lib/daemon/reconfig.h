/* reconfig.h - a daemon's part in the reconfiguration of its host, which the router leads.
 *
 *     check-config   --> config-checked, with Warnings between line breaks, or with Refusal
 *     adopt-config   --> config-adopted, or with Refusal if the warm parent could not follow
 *
 * No daemon is told to adopt a configuration unless every one has found it good. */
#pragma once

#include "lib/daemon/daemon.h"

/* Takes ownership of the socket to the router. */
void reconfig_take_part(struct daemon *daemon, int fd);

/* Has this daemon alone read the configuration again, and calls `done` however that went. */
void reconfig_alone(struct daemon *daemon, loop_fn *done, void *context);

/* Fails unless the daemon could take its configuration as it is now. It changes nothing. */
int reconfig_try(struct daemon *daemon, struct strings *warnings, struct error *error);
