/* surroundings.h - the environment that a job is given. */
#pragma once

#include "lib/base/array.h"
#include "lib/classad/classad.h"
#include "lib/daemon/site.h"

/* In the scratch folder. A wrapper that writes it says that the job could not be run. */
#define WRAPPER_ERROR_FILE ".condor_wrapper_failure"
#define WRAPPER_ERROR_VARIABLE "_CONDOR_WRAPPER_ERROR_FILE"

/* The home folder of this process's user, or NULL. */
const char *surroundings_home(void);

/* The site's USER_JOB_WRAPPER, if there is one for this job. */
const char *surroundings_wrapper(const struct site *site, const struct classad *job);

/* Adds NAME=value entries: the site's, the job's own, and those that tell it where it is. Nothing
 * comes from the daemons' environment. */
int surroundings_environment(const struct site *site, const struct classad *job,
                             const struct classad *slot, const char *folder,
                             struct strings *entries, struct error *error);
