/* description.h - turns a node's submit description into jobs, with the macros that it is given. */
#pragma once

#include "lib/dag/dag.h"
#include "lib/submit/submit.h"

struct dag_submit {
    struct config *config;
    const struct submit_hooks *hooks;
    void *context;
    const struct strings *defaults;  /* lines that the description may override; may be NULL */
    const struct strings *overrides; /* lines that override it; may be NULL */
    int32_t dagman_id;
    int32_t retry;
    int32_t priority; /* the DAG's own */
    int dag_status;
    int64_t failed_count;
};

/* As submit_read, from within the node's folder. A sub-DAG's description is its .condor.sub. */
int64_t dag_submit_node(const struct dag *dag, const struct dag_node *node,
                        const struct dag_submit *submit, struct error *error);

/* Adds the names of the node's parents between commas, or nothing if they are very many. */
void dag_add_parent_names(const struct dag *dag, const struct dag_node *node, struct buffer *out);

/* The node's priority within a DAG of that priority. */
int32_t dag_job_priority(const struct dag_node *node, int32_t dag_priority);

/* Makes `folder` the current one, unless it is "". Returns what dag_leave_folder needs, or -1. */
int dag_enter_folder(const char *folder, struct error *error);
void dag_leave_folder(int *home_fd);
#define AUTO_HOME __attribute__((cleanup(dag_leave_folder))) int
