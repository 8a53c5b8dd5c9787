/* variables.h - the variables that a description may use without defining them. */
#pragma once

#include <time.h>

#include "lib/base/text.h"
#include "lib/submit/draft.h"

enum {
    AUTOMATIC_VARIABLES = 24
};

struct variables {
    /* Of the job being made. `names` is NULL between queue statements. */
    const struct strings *names;
    const char **values;
    int32_t cluster;
    int32_t proc;
    int64_t step;
    int64_t row;

    time_t submit_time;
    struct remembered_value {
        struct buffer text;
        uint64_t serial;                /* of the job that it is for, or 0 */
    } values_made[AUTOMATIC_VARIABLES]; /* private */
};

/* A value that changes from job to job, or NULL. It lasts until the same name is asked for. */
const char *variables_live(struct variables *variables, struct draft *draft, const char *name);

/* The same for a value that holds for the whole submit, unless the description defines the name. */
const char *variables_constant(struct variables *variables, struct draft *draft, const char *name);

/* Warns of definitions of Cluster and Process, which no description can override. */
int variables_reclaim_ids(const struct variables *variables, struct draft *draft,
                          struct error *error);

void variables_suggest(struct suggestion *suggestion);

void variables_release(struct variables *variables);
