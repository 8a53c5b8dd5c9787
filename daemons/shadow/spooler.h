/* spooler.h - as the user, takes in one cluster's spooled inputs or sends out one job's outputs,
 * and exits. The files travel one way, on a socket that the schedd joins to the user's command. */
#pragma once

#include "lib/daemon/warm_parent.h"

void spooler_start(const struct forked *forked);
