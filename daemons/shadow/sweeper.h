/* sweeper.h - removes the spool folders of one user's jobs, for a schedd that may not enter them.
 */
#pragma once

#include "lib/daemon/warm_parent.h"

void sweeper_start(const struct forked *forked);
