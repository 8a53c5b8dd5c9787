/* beginning.h - starts a run, or recovers the one that an earlier DAGMan left. */
#pragma once

#include "daemons/dagman/dagman.h"

/* Sets `dagman->run`. It fails, and can be called again, if the schedd does; any other failure ends
 * DAGMan. */
int begin_run(struct dagman *dagman, struct error *error);

/* After a new connection, or a long silence: reads the log to its true end, and settles the nodes
 * whose jobs the schedd does not have. */
int compare_with_queue(struct dagman *dagman, struct error *error);
