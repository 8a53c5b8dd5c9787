/* crew.h - does many pieces of work that each wait for a disk, several at a time.
 *
 * A disk answers syncs that wait together with one flush, and a file server with one round trip. */
#pragma once

#include <stddef.h>

#include "lib/base/error.h"

/* Called from several threads at once. */
typedef int crew_work_fn(size_t index, const void *context, struct error *error);

/* Calls `work` once for each index below `count`, and returns when all calls have. After a failure,
 * whose error it gives, the rest may be left out. */
int crew_work(size_t count, crew_work_fn *work, const void *context, struct error *error);
