/* loop.h - the event loop of a process, and its three kinds of event.
 *
 * A callback may free its own event. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct timer;
struct watch;

typedef void loop_fn(void *context);

/* Makes the process's one loop. Everything below needs it. */
void loop_open(void);
_Noreturn void loop_run(void);

/* Calls `fire` on the loop after each such signal, which it also unblocks. */
void loop_on_signal(int number, loop_fn *fire, void *context);

struct timer *timer_new(loop_fn *fire, void *context);
void timer_free(struct timer *timer);

/* Fires once the events that are ready now have been handled, so that their work coalesces. */
void timer_soon(struct timer *timer);
/* The same, and after every timer that is due that soon already. */
void timer_last(struct timer *timer);
/* Fires after that long. With 0, every connection first gets a turn: long work goes in slices. */
void timer_after(struct timer *timer, int64_t delay_ms);
/* The same, unless it is due sooner already. */
void timer_within(struct timer *timer, int64_t delay_ms);
void timer_cancel(struct timer *timer);

enum watch_kind {
    WATCH_READ,
    WATCH_WRITE,
};

/* Calls `fire` for as long as it is enabled and `fd` is ready. It begins disabled. */
struct watch *watch_new(int fd, enum watch_kind kind, loop_fn *fire, void *context);
void watch_free(struct watch *watch);
void watch_enable(struct watch *watch, bool is_enabled);
