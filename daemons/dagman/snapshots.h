/* snapshots.h - the text of the files that show a whole run as it stands. Each keeps HTCondor's
 * layout, since other programs read them. */
#pragma once

#include <stdio.h>

#include "daemons/dagman/dagman.h"

typedef void snapshot_fn(const struct dagman *dagman, const char *detail, FILE *out);

/* Replaces the file, whole or not at all. A failure is also told in .dagman.out. */
int snapshot_write(const struct dagman *dagman, const char *path, snapshot_fn *print,
                   const char *detail);

/* `detail` is NULL for a rescue file, and the node's name for a save point. */
snapshot_fn print_rescue;
snapshot_fn print_node_status;
snapshot_fn print_dot;
snapshot_fn print_metrics;
