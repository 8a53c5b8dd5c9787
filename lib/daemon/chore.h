/* chore.h - one long task in a thread of its own, so that it can be written as calls that block.
 *
 * Unlike a worker's task, it can be cancelled, and can have the loop do things for it. It must not
 * touch ads, which belong to the loop's thread. */
#pragma once

#include "lib/daemon/loop.h"

struct chore;

/* Calls `work` in the thread, and then `done` on the loop, with the chore already gone. */
struct chore *chore_start(void (*work)(struct chore *chore, void *context), loop_fn *done,
                          void *context);

/* On the loop. The work is to return soon; `done` follows as ever. Accepts NULL. */
void chore_cancel(struct chore *chore);

/* For a process that is about to exit: cancels, and gives the work a moment to clear up.
 * Accepts NULL. */
void chore_abandon(struct chore *chore);

/* In the thread: has `begin` called on the loop, and waits for chore_resume. False if the chore was
 * cancelled instead. */
bool chore_await(struct chore *chore, loop_fn *begin, void *context);
void chore_resume(struct chore *chore);

bool chore_is_cancelled(const struct chore *chore);
/* Becomes readable when it is. */
int chore_cancel_fd(const struct chore *chore);
