/* agent.h - acts for one user on the submit side: writes their jobs' logs and sends their mail, so
 * that the schedd needs none of their rights and never waits for their file system. */
#pragma once

#include "lib/daemon/warm_parent.h"

void agent_start(const struct forked *forked);
