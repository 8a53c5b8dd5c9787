/* keeper.h - in a system pool, the parent of one run's processes.
 *
 * The root parent forks it for each run. Still root, it reads a struct enclosure_order and builds
 * that. Then it becomes the user, and only then reads ads. It stays outside the job's cgroup; with
 * USE_PID_NAMESPACES it is the job's init. */
#pragma once

#include "lib/daemon/warm_parent.h"

/* The two halves of a warm parent's companion. */
void *keeper_equip(const struct companion *companion);
_Noreturn void keeper_main(const struct companion *companion, void *equipment);
