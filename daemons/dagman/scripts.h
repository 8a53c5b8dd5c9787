/* scripts.h - runs the nodes' PRE, POST and HOLD scripts, and reports their ends. */
#pragma once

#include "daemons/dagman/dagman.h"

struct scripts *scripts_new(struct dagman *dagman);

/* One that cannot be started ends with 127, as it would in a shell. */
void scripts_start(struct scripts *scripts, uint32_t node, enum dag_script_kind kind);

/* Kills those that run, with their children, and reports nothing of them. */
void scripts_abandon(struct scripts *scripts);
