/* nfs.h - makes what a job wrote to a shared file system visible on this host. */
#pragma once

#include "lib/classad/classad.h"
#include "lib/daemon/loop.h"

/* Calls `done` when that is so, which may be at once. `job` may be NULL. */
void nfs_refresh_for(const struct classad *job, loop_fn *done, void *context);
