/* report_options.h - the options that condor_q, condor_status and condor_history share. */
#pragma once

#include "lib/base/options.h"
#include "lib/report/report.h"

/* Their settings are a `struct report`. Put a command's own rows first, since these take the
 * shortest abbreviation that any of the commands allows. */
extern const struct option_row report_options[];

/* The rest of a row for an option that HTCondor has and Kuntur lacks. */
#define OPTION_LACKING .has_modifiers = true, .apply = option_refuse

/* For further rows. Their targets are a `struct report`, a `struct expr *` and `struct strings`. */
option_fn option_set_limit;
option_fn option_add_constraint;
option_fn option_add_text;
