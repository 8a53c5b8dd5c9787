/* spare.h - a warm parent's child that is forked ahead of need, and waits to be told whose it is.
 *
 * A new process spends its first milliseconds on page faults. A spare has had most of its own. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/daemon/spawn_protocol.h"

/* A zeroed one is none. */
struct spare {
    pid_t pid;
    int fd;
};

/* Forks with `fork_bare`. It returns -1 in the parent. In the child it returns once that has been
 * given an order, with the descriptor that came with it. */
int spare_start(struct spare *spare, pid_t (*fork_bare)(void *context), void *context,
                struct spawn_order *order);

/* Returns the pid of the spare that now has the order, or 0 if there was none. */
pid_t spare_employ(struct spare *spare, const struct spawn_order *order, int fd);

/* Lets go of it. It exits when no process has it any more. */
void spare_release(struct spare *spare);
