/* cron_plan.h - what the knobs STARTD_CRON_<name>_* say of one job. */
#pragma once

#include "lib/classad/expr.h"
#include "lib/config/config.h"

enum cron_mode {
    CRON_PERIODIC,      /* the period runs from start to start */
    CRON_WAIT_FOR_EXIT, /* it runs from an exit to the next start */
    CRON_ONE_SHOT,
};

/* Its constant strings are the configuration's. */
struct cron_plan {
    enum cron_mode mode;
    int64_t period_s;
    struct strings arguments; /* the first is the program */
    struct strings environment;
    const char *folder; /* may be NULL */
    const char *prefix;
    ARRAY(int64_t) slot_ids; /* none stands for all */
    struct expr *condition;  /* may be NULL */
    bool kills_overdue;
    bool hears_of_reconfig;
    bool reruns_at_reconfig;
    struct buffer summary; /* the same for two plans only if all their knobs are */
};

/* Fills a zeroed plan, which has to be released even after a failure. */
int cron_plan_read(struct config *config, const char *name, struct cron_plan *plan,
                   struct error *error);
void cron_plan_release(struct cron_plan *plan);
