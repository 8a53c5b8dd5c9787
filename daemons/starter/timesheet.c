#include "daemons/starter/timesheet.h"

#include <math.h>

#define MOST_AHEAD_S 0.02
#define TICKS_OF_DOUBT_S 0.02

/* Returns what did not fit. */
static double book(struct timesheet *sheet, enum time_use use, double seconds, double *left_s)
{
    const double booked_s = fmin(fmax(seconds, 0), *left_s);

    sheet->seconds[use] += booked_s;
    *left_s -= booked_s;
    return fmax(seconds - booked_s, 0);
}

/* Processes that came and went between two looks have taken their waits with them. They are taken
 * to have waited as much for each second of CPU as those that were seen. */
static double queued_in(const struct stretch *stretch)
{
    const double unseen_s = stretch->cpu_s - stretch->seen_cpu_s;

    if (stretch->seen_cpu_s <= 0 || unseen_s < TICKS_OF_DOUBT_S) {
        return stretch->queued_s;
    }
    return stretch->queued_s + fmin(unseen_s * stretch->queued_s / stretch->seen_cpu_s,
                                    fmax(stretch->wall_s - stretch->cpu_s - stretch->queued_s, 0));
}

void timesheet_add(struct timesheet *sheet, const struct stretch *stretch)
{
    static const enum time_use uses[] = {
        [WAITING_ASLEEP] = TIME_ASLEEP,
        [WAITING_FOR_DISK] = TIME_WAITING_FOR_DISK,
        [WAITING_FOR_MEMORY] = TIME_STALLED_ON_MEMORY,
        [WAITING_FOR_REMOTE_FILES] = TIME_WAITING_FOR_REMOTE_FILES,
    };
    double left_s = stretch->wall_s;

    if (stretch->was_suspended) {
        sheet->seconds[TIME_SUSPENDED] += left_s;
        return;
    }
    if (!stretch->is_runnable || stretch->waiting != WAITING_ASLEEP) {
        sheet->last_wait = stretch->waiting;
    }
    (void)book(sheet, TIME_STALLED_ON_MEMORY, stretch->stalled_s, &left_s);
    sheet->cpu_ahead_s =
        fmin(book(sheet, TIME_ON_CPU, stretch->cpu_s + sheet->cpu_ahead_s, &left_s), MOST_AHEAD_S);

    const double queued_s = stretch->ended_at_work ? left_s : queued_in(stretch);

    sheet->thread_queued_s += queued_s;
    (void)book(sheet, TIME_WAITING_FOR_CPU, queued_s, &left_s);
    sheet->seconds[uses[sheet->last_wait]] += left_s;
}

void timesheet_describe(const struct timesheet *sheet, struct classad *usage)
{
    static const char *const names[TIME_USE_COUNT] = {
        [TIME_ON_CPU] = "SecondsOnCpu",
        [TIME_WAITING_FOR_CPU] = "SecondsWaitingForCpu",
        [TIME_WAITING_FOR_DISK] = "SecondsWaitingForDisk",
        [TIME_WAITING_FOR_REMOTE_FILES] = "SecondsWaitingForRemoteFiles",
        [TIME_STALLED_ON_MEMORY] = "SecondsStalledOnMemory",
        [TIME_SUSPENDED] = "SecondsSuspended",
        [TIME_ASLEEP] = "SecondsAsleep",
    };

    for (enum time_use use = 0; use < TIME_USE_COUNT; use++) {
        classad_set_real(usage, names[use], round(1000 * sheet->seconds[use]) / 1000);
    }
    classad_set_real(usage, "ThreadSecondsWaitingForCpu",
                     round(1000 * sheet->thread_queued_s) / 1000);
}
