/* set_aside.h - a time in which this machine takes no jobs, because they have been failing on it.
 */
#pragma once

#include "lib/daemon/channel.h"

struct startd;

/* A zeroed one is that of a machine which has never been set aside. */
struct set_aside {
    struct timer *end; /* exists while it is */
    int64_t count;     /* of the times, each soon after the last */
    int64_t ended_ms;
};

/* Its context is the startd. */
command_fn handle_set_aside;

/* Has the machine take jobs again now, if it was set aside. The context is the startd. */
loop_fn set_aside_end;
