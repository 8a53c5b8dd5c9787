/* timesheet.h - where a job's wall time went. Its parts always add up to that time.
 *
 * Time on a CPU, in a CPU's queue and stalled on memory is counted by the kernel. The rest of each
 * stretch goes to whatever the job was last seen waiting for. */
#pragma once

#include "daemons/starter/waiting.h"
#include "lib/classad/classad.h"

enum time_use {
    TIME_ON_CPU,
    TIME_WAITING_FOR_CPU,
    TIME_WAITING_FOR_DISK,
    TIME_WAITING_FOR_REMOTE_FILES,
    TIME_STALLED_ON_MEMORY,
    TIME_SUSPENDED,
    TIME_ASLEEP,
    TIME_USE_COUNT,
};

/* A zeroed one is ready. */
struct timesheet {
    double seconds[TIME_USE_COUNT];
    double thread_queued_s; /* summed over its threads, so it may pass the wall time */
    enum waiting last_wait;
    double cpu_ahead_s; /* counted in ticks, and so before its time */
};

/* The time between two looks at a job. The kernel's figures are sums over its threads. */
struct stretch {
    double wall_s;
    bool was_suspended;
    double cpu_s;
    double seen_cpu_s; /* the part of that of the threads which are still there; 0 if unknown */
    double queued_s;   /* of the same threads */
    double stalled_s;
    bool is_runnable;   /* at its end */
    bool ended_at_work; /* the job is gone, and was runnable when last seen */
    enum waiting waiting;
};

void timesheet_add(struct timesheet *sheet, const struct stretch *stretch);
void timesheet_describe(const struct timesheet *sheet, struct classad *usage);
