/* script_words.h - a script's command line, with $JOB, $RETURN and their kin filled in. */
#pragma once

#include "daemons/dagman/run.h"

/* Only a whole word is a macro. Those about a node's jobs are for POST scripts alone. */
void script_words(const struct run *run, uint32_t node, enum dag_script_kind kind,
                  int32_t dagman_id, struct strings *words);
