/* interpreter.h - starting condor_cedar for one connection, and hearing of its end. */
#pragma once

#include "daemons/cedar/handover.h"
#include "lib/daemon/worker.h"

/* `failure` is NULL unless it could not start, or crashed. */
typedef void interpreter_end_fn(const struct error *failure, void *context);

/* Takes ownership of both descriptors. It is started by the worker, since its program may have to
 * be read from a slow disk. `ended` is called on a later turn of the loop. */
void interpreter_start(struct worker *worker, const struct handover *handover, int caller_fd,
                       int daemon_fd, interpreter_end_fn *ended, void *context);
