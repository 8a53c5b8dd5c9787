/* family.h - a job's processes, as children of this one.
 *
 * This process adopts the job's orphans. When the job's first process ends, the rest are killed,
 * and the run is over only when none is left. */
#pragma once

#include "lib/classad/classad.h"
#include "lib/daemon/loop.h"

struct family;

struct family_owner {
    void *context;
    loop_fn *started;
    /* `result` is the header of a `run-ended`, less the run's id. It is borrowed. */
    void (*ended)(struct classad *result, void *context);
};

/* A process has at most one. It serves run after run. */
struct family *family_new(const struct family_owner *owner);

/* Calls `started`, or else `ended`, before it returns. */
void family_launch(struct family *family, const struct classad *job, const struct classad *slot);

/* To the job's first process, if that still runs. */
void family_signal(const struct family *family, int number);

/* A result that says why a job was not run, for the caller to own. `hold_code` is 0 if another
 * machine may do better. */
struct classad *result_of_failure(int hold_code, const struct error *why);
