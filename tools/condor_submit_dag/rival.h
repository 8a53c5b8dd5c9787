/* rival.h - finds a DAGMan job that has the same DAG. One that is idle or held holds no lock. */
#pragma once

#include "lib/dag/options.h"

/* `schedd` may be NULL. One that cannot be asked is left for the submit to report. */
int refuse_if_queued(const struct dag_options *options, const char *schedd, struct error *error);
