/* remove.h - answering condor_rm. */
#pragma once

#include "daemons/schedd/schedd.h"

command_fn handle_remove_jobs;
