/* tail.h - condor_tail's requests, passed on to a job's starter for the job's owner alone. */
#pragma once

#include "daemons/schedd/schedd.h"

struct tails *tails_new(void);

command_fn handle_tail_job;
/* A shadow's notice. Its context is the claim. */
command_fn handle_peeked;
