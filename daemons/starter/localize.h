/* localize.h - a job as it runs in a sandbox. */
#pragma once

#include "lib/classad/classad.h"

/* A new ad whose parent is `job`, and whose folder, program and streams are in `sandbox`. What they
 * were is kept as OrigIwd, OrigCmd and so on. */
struct classad *job_localize(struct classad *job, const char *sandbox, struct error *error);
