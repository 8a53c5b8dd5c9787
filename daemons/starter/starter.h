/* starter.h - serves one claim: takes its runs from the shadow, and its orders from the startd.
 *
 * It keeps a run's result until the schedd has committed it, and says it again to each new shadow.
 * With no word from a shadow for the length of the job's lease, it kills the job and exits. */
#pragma once

#include "lib/daemon/warm_parent.h"

_Noreturn void starter_main(const struct forked *forked);
