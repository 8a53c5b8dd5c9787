/* switchboard.h - passes each connection on the host's TCP port to the daemon that it asks for.
 *
 * It only peeks at the first TLS record, for the server name. The daemon does the handshake, since
 * a live TLS connection cannot change process. */
#pragma once

#include "lib/config/config.h"

/* Serves the inherited port for as long as the process lives. */
void switchboard_start(struct config *config);
