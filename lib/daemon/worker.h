/* worker.h - a thread for calls that block, so that the loop never does.
 *
 * Tasks run one at a time, in order. They must not touch ads, which belong to the loop's thread. */
#pragma once

#include <pthread.h>

#include "lib/daemon/loop.h"

struct worker;

/* A worker lasts as long as its process. */
struct worker *worker_new(void);

/* Calls `work` in the thread, and then `done` on the loop. */
void worker_run(struct worker *worker, loop_fn *work, loop_fn *done, void *context);

/* Starts a thread that takes no signals, which are the loop's. */
void thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument);
