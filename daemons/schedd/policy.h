/* policy.h - what a job's own expressions and the site's say is to happen to it. Pure. */
#pragma once

#include "daemons/schedd/life.h"
#include "lib/base/array.h"

/* One of the site's SYSTEM_PERIODIC_* expressions. */
struct rule {
    enum happening_kind kind;
    char *knob;
    struct expr *condition;
    struct expr *reason;  /* may be NULL */
    struct expr *subcode; /* may be NULL */
};

struct rules {
    ARRAY_FIELDS(struct rule);
};

/* A happening that policy calls for. With NULL for `details`, which the caller owns, there is none.
 */
struct ruling {
    enum happening_kind kind;
    struct classad *details;
};

/* False if nothing would ever come of policy_periodic for the job as it is. */
bool policy_concerns(const struct rules *site, const struct classad *job);

/* True if the answer can change with nothing but the time. */
bool policy_reads_clock(const struct rules *site, const struct classad *job);

/* Time limits first; then hold, release, remove and vacate, the job's own before the site's;
 * and last, noop jobs and deferred starts. */
struct ruling policy_periodic(const struct rules *site, struct classad *job, int64_t now_s);

/* For a job whose exit is in its ad: held, or vacated to run again. No ruling lets it complete. */
struct ruling policy_on_exit(const struct classad *job);
