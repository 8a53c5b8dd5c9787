/* visit.h - a visit to a running job, as condor_ssh_to_job, the starter and kuntur_sshd see it. */
#pragma once

#include "lib/base/array.h"

enum {
    VISIT_PIECE_BYTES = 256 * 1024,
    VISIT_LINE_BYTES = 100 * 1024,
    /* A visit ends when its tool has been silent for this long. */
    VISIT_LEASE_S = 120,
};

/* In the scratch folder. The starter holds a lock on it for each visit. */
#define VISITORS_FILE ".condor_visitors"

/* The variables in which a starter gives kuntur_sshd its orders. */
#define SSH_VARIABLE_PREFIX "KUNTUR_SSH_"
#define SSH_KEY_VARIABLE SSH_VARIABLE_PREFIX "KEY"
#define SSH_PUBLIC_KEY_VARIABLE SSH_VARIABLE_PREFIX "PUBLIC_KEY"
#define SSH_SHELLS_VARIABLE SSH_VARIABLE_PREFIX "SHELLS"
#define SSH_DOOR_VARIABLE SSH_VARIABLE_PREFIX "DOOR" /* in the scratch folder, or empty */

/* Adds the command that runs the first of `shells` that the job has, with `line` unless that is
 * empty. */
void visit_command(const char *shells, const char *line, struct strings *words);
