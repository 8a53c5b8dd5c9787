/* manager_job.h - gets a DAG ready to be submitted: checks it, and writes the description of the
 * job that runs it. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/config/config.h"
#include "lib/dag/options.h"

struct dag_preparation {
    struct dag *dag;
    struct config *config; /* with the DAG's own settings */
    int64_t rescue_number; /* that it will start from, or 0 */
};

#define AUTO_DAG_PREPARATION                                                                       \
    __attribute__((cleanup(dag_preparation_release))) struct dag_preparation

/* Writes DAG.condor.sub, and clears away what an earlier run left if the options say so. It changes
 * nothing if the DAG has a mistake or is running. */
int dag_prepare(const struct dag_options *options, void (*warn)(const char *message),
                struct dag_preparation *preparation, struct error *error);

void dag_preparation_release(struct dag_preparation *preparation);

/* Adds `text` so that a submit description does not expand it. */
void dag_add_literal(struct buffer *out, const char *text);
