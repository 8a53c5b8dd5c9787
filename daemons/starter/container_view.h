/* container_view.h - what a job sees of its host from inside a container. */
#pragma once

#include "lib/classad/classad.h"
#include "lib/daemon/runtime.h"
#include "lib/daemon/site.h"

/* Where both runtimes put a GPU's libraries. */
#define DRIVER_FOLDER "/.singularity.d/libs"

/* Adds the site's binds, the job's private folders, its GPUs and the host's names, to a plan that
 * has the job's own folders. Makes what those need in the scratch folder. */
int container_view_add(struct container_plan *plan, const struct site *site,
                       const struct classad *job, const struct classad *slot, struct error *error);
