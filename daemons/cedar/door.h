/* door.h - the front door of the collector and the schedd for HTCondor's own programs.
 *
 * The daemon only learns who is calling, and judges them as it does anyone. For a caller who may
 * give their command it starts an interpreter, condor_cedar, which has that connection and one of
 * our own protocol with the caller's rights. So no handler knows of CEDAR, and nobody is served in
 * a way that they could not have asked for by themselves. */
#pragma once

#include "lib/daemon/daemon.h"

/* As daemon_role.take_cedar_connection. */
void door_take(struct daemon *daemon, enum service wanted, int fd);
