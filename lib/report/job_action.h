/* job_action.h - the whole of a command that acts on jobs, such as condor_rm.
 *
 * What it prints and its exit status are HTCondor's, which scripts read. */
#pragma once

#include "lib/base/array.h"
#include "lib/base/options.h"
#include "lib/classad/expr.h"

/* What is asked of the schedd, and the words that report it. */
struct job_action {
    const char *command;      /* "remove-jobs" */
    const char *flag;         /* an attribute that the request sets to true; may be NULL */
    const char *verb;         /* "remove" */
    const char *done;         /* "marked for removal" */
    const char *already_done; /* "already marked for removal" */
    const char *bad_status;   /* of a job in a state that the action does not apply to */
};

/* What a command line says. A zeroed one says nothing. */
struct job_order {
    struct strings jobs;   /* single jobs */
    struct strings groups; /* clusters and owners */
    struct strings constraints;
    bool wants_all;
    bool shows_totals;
    const char *reason;
    int64_t subcode;
    const char *schedd_name;
    const char *schedd_address;
    const char *pool;
};

#define AUTO_JOB_ORDER __attribute__((cleanup(job_order_release))) struct job_order

/* Reads the command line, with the options that all such commands have and the command's `own`,
 * which may be zeroed. It exits if the line is wrong. */
void job_order_parse(struct job_order *order, const char *summary, struct option_group own,
                     char **argv);

/* Carries out the order and reports on it. Returns the command's exit status. */
int job_order_run(const struct job_order *order, const struct job_action *action);

void job_order_release(struct job_order *order);
