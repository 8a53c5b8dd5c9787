/* ending.h - what DAGMan leaves behind: rescue and save files, the metrics, and the last lines of
 * .dagman.out. */
#pragma once

#include "daemons/dagman/dagman.h"

enum {
    EXIT_REMOVED = 2,
    /* The usual on_exit_remove has DAGMan started again after this one. */
    EXIT_RESTART = 3,
};

/* A second call writes the same file again. */
int write_rescue_file(struct dagman *dagman);
void write_save_file(const struct dagman *dagman, uint32_t node);

/* The run is over, and the schedd has been told all. */
_Noreturn void dagman_end(struct dagman *dagman);

/* Leaves the run as it is, for a later DAGMan to recover. */
_Noreturn void dagman_exit(struct dagman *dagman, int status);
_Noreturn void dagman_fail(struct dagman *dagman, const struct error *error);

/* Tells standard error why DAGMan cannot start, and returns the status to exit with. A full disk
 * does not end the DAG, whose nodes may be running. */
int dagman_report_failure(const struct error *error);
