/* cycle.h - makes sure that no node of a sealed DAG waits for itself. */
#pragma once

#include "lib/dag/dag.h"

/* The error shows one cycle, and names the last of the lines that make it. */
int dag_refuse_cycles(const struct dag *dag, struct error *error);
