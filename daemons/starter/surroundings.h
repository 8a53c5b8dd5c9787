/* surroundings.h - the environment that a job is given. */
#pragma once

#include "lib/base/array.h"
#include "lib/classad/classad.h"

/* Adds NAME=value entries: the job's own, and those that tell it where it is. Nothing comes from
 * the daemons' environment. */
int surroundings_environment(const struct classad *job, const struct classad *slot,
                             const char *folder, struct strings *entries, struct error *error);
