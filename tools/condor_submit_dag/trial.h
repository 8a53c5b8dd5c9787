/* trial.h - tries the nodes' submit descriptions and scripts before anything is queued.
 *
 * What is wrong is only a warning, since an earlier node may yet write the file. */
#pragma once

#include "lib/config/config.h"
#include "lib/dag/dag.h"

void try_nodes(const struct dag *dag, struct config *config);
