/* settings.h - what condor_q's command line asks for. */
#pragma once

#include "lib/report/fetch.h"
#include "lib/report/job_selection.h"
#include "lib/report/report.h"

enum job_filter {
    ANY_JOB,
    RUNNING_JOBS,
    HELD_JOBS,
    IDLE_JOBS,
    RESERVING_JOBS,
};

struct settings {
    /* Where the jobs are. */
    struct strings schedd_names;
    bool is_global;
    struct expr *schedd_constraint;
    struct ad_file job_file;

    /* Which of them. */
    struct job_selection jobs;
    struct strings submitters;
    bool wants_all_users;
    enum job_filter filter;
    bool wants_factories; /* in place of jobs */

    /* How they are shown. */
    struct report report;
    bool wants_batches;
    bool wants_single_jobs;
    bool wants_tree; /* of DAGs and their nodes */
    bool wants_only_totals;
    bool wants_cpu_time;
    bool wants_cumulative_time;
    bool wants_current_run;
    bool wants_streaming; /* which is how ads always come */

    bool wants_analysis;
    bool wants_details;
    struct ad_file slot_file;
    struct strings machines;
    struct expr *slot_constraint;
};

/* Fills zeroed settings, with every restriction but `jobs` folded into a constraint. */
int settings_parse(struct settings *settings, char **argv, struct error *error);
void settings_release(struct settings *settings);
