/* desk.h - what a shadow's services share: the run that they serve, and a thread for its files.
 */
#pragma once

#include "lib/daemon/channel.h"
#include "lib/daemon/site.h"
#include "lib/daemon/worker.h"
#include "lib/job/run.h"

struct desk {
    const struct site *site;
    struct channel *starter; /* NULL while there is none */
    struct classad *job;     /* as the schedd committed it; NULL before the first */
    struct classad *slot;
    int64_t epoch;         /* a new starter or run begins one: older questions get no answer */
    struct worker *worker; /* NULL until it is needed */
};

/* False for a notice about another run than the job's. */
bool desk_is_current(const struct desk *desk, const struct request *request);

/* As worker_run. */
void desk_run(struct desk *desk, loop_fn *work, loop_fn *done, void *context);
/* For what may block as it is freed, or may still be in use by earlier work. */
void desk_discard(struct desk *desk, loop_fn *release, void *object);

/* Names the run in `header` and sends it to the starter, unless `epoch` is over. */
void desk_answer(const struct desk *desk, int64_t epoch, struct classad *header,
                 const struct buffer *body);

/* Sets Failure and Errno. */
void desk_put_failure(struct classad *header, const struct error *failure);
