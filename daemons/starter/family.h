/* family.h - a job's processes, as children of this one.
 *
 * This process adopts the job's orphans. When the job's first process ends, the rest are killed,
 * and the run is over only when none is left. Between runs it leaves other children alone. */
#pragma once

#include "daemons/starter/launch.h"
#include "lib/daemon/loop.h"

struct family;

/* Each ad is borrowed. */
struct family_owner {
    void *context;
    loop_fn *started;
    /* `result` is the header of a `run-ended`, less the run's id. */
    void (*ended)(struct classad *result, void *context);
    /* `usage` is that of a `run-usage`. May be NULL. */
    void (*measured)(struct classad *usage, void *context);
};

/* A process has at most one. It serves run after run. */
struct family *family_new(const struct family_owner *owner);

/* Takes over the enclosure. Calls `started`, or else `ended`: before it returns, unless the job
 * has a container. */
void family_launch(struct family *family, const struct launch *launch);

/* To the job's first process, if that still runs. */
void family_signal(struct family *family, int number);

/* Takes ownership of `call_fd`, and has an usher answer it as one of the job's processes. */
void family_visit(const struct family *family, int call_fd);

/* Stops or resumes all its processes, and calls `measured` if that changes anything. */
void family_suspend(struct family *family, bool is_suspended);

/* A result that says why a job was not run, for the caller to own. `hold_code` is 0 if another
 * machine may do better. */
struct classad *result_of_failure(int hold_code, const struct error *why);
