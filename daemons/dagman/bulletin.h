/* bulletin.h - shows the run's progress: the table in .dagman.out, DAGMan's own job, the node
 * status file and the picture. It is told at most once a second, so that no node pays for it. */
#pragma once

#include "daemons/dagman/dagman.h"

struct bulletin *bulletin_new(struct dagman *dagman);

/* Shows what has changed, as far as its time has come or the run is over. It fails only if the
 * schedd could not be told. */
int bulletin_update(struct bulletin *bulletin, struct error *error);
