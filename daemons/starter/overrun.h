/* overrun.h - how the result of a run says that the job outgrew its slot, and what to do about it.
 */
#pragma once

#include "daemons/starter/cgroup.h"
#include "lib/classad/classad.h"

/* Each sets the Outcome of a result that has the run's usage. */
void overrun_of_memory(struct classad *result, const struct classad *job,
                       const struct classad *slot, enum shortage shortage, int64_t limit_mib);
void overrun_of_disk(struct classad *result, const struct classad *job, const struct classad *slot);
