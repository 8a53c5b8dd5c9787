/* lock.h - DAG.lock. While it is locked, a DAGMan runs the DAG; while it has contents, a run has
 * begun and has not ended. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/error.h"

struct lock;

/* How a run began. */
struct beginning {
    int64_t dagman_cluster; /* 0 if that is not known */
    int64_t rescue_number;  /* -1 if that is not known */
};

/* Waits a little for a DAGMan that is on its way out. A lock of a newer format is refused. */
struct lock *lock_take(const char *path, struct error *error);

/* False if no run has begun. */
bool lock_read(const struct lock *lock, struct beginning *beginning);
int lock_write(struct lock *lock, struct beginning beginning, struct error *error);

/* The run has ended. */
void lock_remove(const struct lock *lock);
