/* accounting.h - who pays for a job's slot, and how much. The negotiator, the schedd and the startd
 * all reckon with these functions, so they agree. */
#pragma once

#include "lib/classad/classad.h"

enum {
    LONGEST_ACCOUNTING_GROUP = 256,
    LONGEST_LIMIT_LIST = 4096,
    NO_RUN_LIMIT = -1,
};

/* The job's AccountingGroup with its user's domain, or else that User. The caller frees it. */
char *accounting_submitter(const struct classad *job);

/* The job's concurrency limits on that slot, or "". Borrowed, as the value of an expression is. */
const char *accounting_limits(const struct classad *job, const struct classad *slot);

/* The slot's SlotWeight, or else its cores. Finite, and never negative. */
double accounting_weight(const struct classad *slot);

/* The most milliseconds for which a run may go on, or NO_RUN_LIMIT. `site_limit`, which may be
 * NULL, gives seconds. */
int64_t accounting_run_limit_ms(const struct classad *job, const struct expr *site_limit);
