/* keeper.h - where a starter's jobs are launched from.
 *
 * In a personal pool that is the starter itself. In a system pool the root parent forks a keeper
 * for each run, so that whatever needs root is done between that fork and the change to the user.
 * The keeper reads the job's command and environment only after that, and is the parent of its
 * family. */
#pragma once

#include "daemons/starter/family.h"
#include "lib/daemon/warm_parent.h"

struct launcher;

/* These do what family_new, family_launch and family_signal do, but may answer later. `broken` says
 * that a keeper has died, and that its job may still be running. */
struct launcher *launcher_new(const struct forked *forked, const struct family_owner *owner,
                              void (*broken)(const struct error *why, void *context));
void launcher_launch(struct launcher *launcher, const struct classad *job,
                     const struct classad *slot);
void launcher_signal(const struct launcher *launcher, int number);

_Noreturn void keeper_main(int fd);
