/* usage.h - the figures that a starter reports of a run, under the names that they have in the
 * job's ad. docs/usage.md says what each means. */
#pragma once

#include "lib/classad/classad.h"

/* Values of HoldReasonSubCode under HOLD_OUT_OF_RESOURCES, as in HTCondor. */
enum outgrown {
    OUTGREW_MEMORY = 102,
    OUTGREW_DISK = 104,
};

/* Copies the figures that `from` has, each only if it is of its type and in its range. */
void usage_copy(const struct classad *from, struct classad *to);

/* Takes them out of a job's ad, but for the peaks, which its next request may read. */
void usage_clear(struct classad *ad);

/* Makes `usage` cover an earlier launch within the same run too: totals add up, and peaks stay. */
void usage_include(struct classad *usage, const struct classad *earlier);

/* A new ad with just what a starter may say in `run-usage`: the run's id, the figures, and whether
 * the job is Suspended. */
struct classad *usage_report_vetted(const struct classad *header);
