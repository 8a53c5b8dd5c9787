/* dagman.h - DAGMan's state, which its parts share.
 *
 * The nodes' log is the record of the run. The schedd writes the jobs' events there and says when
 * it has; DAGMan adds what only it knows, and acts on nothing until it has read it back. So a
 * DAGMan that starts again reads the same log the same way, and reaches the same state. */
#pragma once

#include "daemons/dagman/run.h"
#include "lib/config/config.h"
#include "lib/daemon/loop.h"

struct dagman {
    struct dag_options options;
    struct config *config;
    struct dag *dag;
    struct run *run; /* NULL until the schedd has first been reached */

    struct job_id id;       /* of our own job; a cluster of -1 if we were started by hand */
    struct classad *own_ad; /* as it was at the start */
    int64_t start_ms;
    int64_t rescue_number; /* that the run started from */
    bool is_replaying;

    struct schedd_link *link;
    struct nodes_log *log;
    struct scripts *scripts;
    struct submitter *submitter;
    struct jobstate *jobstate; /* NULL if the DAG asks for none */
    struct bulletin *bulletin;
    struct lock *lock;
    struct timer *step; /* reads the news, and does what follows from it */

    struct map explanations; /* by node: why its last submit or script could not be made */
    char *rescue_path;       /* once one has been written */
};

static inline const struct dag_node *dagman_node(const struct dagman *dagman, uint32_t node)
{
    return &dagman->dag->nodes.items[node];
}
