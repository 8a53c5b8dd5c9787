/* errand.h - answers one request on a claim's line, in a chore.
 *
 * Only what the job's plan names is read, and only what it allows is written. */
#pragma once

#include "lib/daemon/line.h"
#include "lib/transfer/plan.h"

struct errand {
    struct line line; /* closed if anything failed */
    int64_t run_number;
    bool is_output;
    bool is_first_output;       /* that the job has ever sent */
    struct transfer_plan *plan; /* NULL for the reason in `no_plan` */
    struct error no_plan;
    char *spool_folder;
    char *side;
    int64_t limit_bytes;
    int64_t remains_limit_bytes;
};

void errand_run(struct chore *chore, struct errand *errand);
