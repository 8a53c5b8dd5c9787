/* invoke.h - runs one plug-in to its end, and kills whatever it leaves. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/base/error.h"

struct invocation {
    const char *const *arguments; /* the first is the program's path; a NULL ends them */
    int64_t limit_s;
    const char *limit_knob; /* for the message */

    /* Results: the last of what it wrote on each stream, and how it ended. */
    struct buffer output;
    struct buffer complaints;
    int wait_status;
};

#define AUTO_INVOCATION __attribute__((cleanup(invocation_release))) struct invocation

/* Fails if the program cannot be started, runs out of time (ETIME), or our parent hangs up
 * (ECANCELED). */
int invoke(struct invocation *invocation, struct error *error);

/* Fails, quoting its last words, unless it exited with 0. The error's number is the exit status, or
 * EAGAIN if it was told to terminate. */
int invocation_check(const struct invocation *invocation, struct error *error);

void invocation_release(struct invocation *invocation);
