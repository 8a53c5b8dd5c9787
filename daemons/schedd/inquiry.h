/* inquiry.h - the requests of condor_tail and condor_ssh_to_job, passed on to a job's starter for
 * the job's owner alone. Nothing is kept between requests, so a new schedd goes on with them. */
#pragma once

#include "daemons/schedd/schedd.h"

struct inquiries *inquiries_new(void);

command_fn handle_tail_job;
command_fn handle_visit_job;
/* A shadow's notice, with the answer to either. Its context is the claim. */
command_fn handle_inquiry_answer;
