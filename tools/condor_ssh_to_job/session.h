/* session.h - joins this process's streams to those of a program in the job. */
#pragma once

#include "tools/condor_ssh_to_job/caller.h"

/* `opening` is a request to open the visit. With `has_terminal`, standard input is one. Returns the
 * program's exit status, or -1. */
int session_run(struct caller *caller, struct classad *opening, bool has_terminal,
                struct error *error);
