#include "lib/daemon/loop.h"

#include <event2/event.h>
#include <signal.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/metrics.h"

#define NOT_DUE INT64_MAX

enum {
    SWEEP_INTERVAL_US = 60 * 1000 * 1000
};

struct callback {
    struct event *event;
    loop_fn *fire;
    void *context;
};

struct timer {
    struct callback callback;
    int64_t due_ms;
};

struct watch {
    struct callback callback;
    bool is_enabled;
};

static struct event_base *loop;
static int64_t turn_began_us; /* 0 while the loop waits */

void loop_open(void)
{
    evaluate_without_waiting();
    loop = event_base_new();
    ASSERT(loop != NULL);
}

/* What ads leave behind in case it comes again would else pile up for days. No timer is used, so
 * that an idle process stays asleep. */
static void sweep_if_due(void)
{
    static int64_t due_us;

    if (turn_began_us >= due_us) {
        if (due_us != 0) {
            expr_forget_unused();
        }
        due_us = turn_began_us + SWEEP_INTERVAL_US;
    }
}

void loop_run(void)
{
    while (event_base_loop(loop, EVLOOP_ONCE | EVLOOP_NO_EXIT_ON_EMPTY) == 0) {
        if (turn_began_us != 0) {
            sweep_if_due();
            metrics_count_since(METRIC_LOOP_LAG, turn_began_us);
            turn_began_us = 0;
        }
    }
    assertion_failed("the event loop runs", __FILE__, __LINE__);
}

static void on_event(evutil_socket_t fd, short what, void *argument)
{
    const struct callback *callback = argument;

    (void)fd;
    turn_began_us = turn_began_us ?: metrics_clock_us();
    if ((what & EV_TIMEOUT) != 0) {
        ((struct timer *)argument)->due_ms = NOT_DUE;
    }
    callback->fire(callback->context);
}

static void attach(struct callback *callback, int fd, short what, loop_fn *fire, void *context)
{
    *callback = (struct callback){ event_new(loop, fd, what, on_event, callback), fire, context };
    ASSERT(callback->event != NULL);
}

void loop_on_signal(int number, loop_fn *fire, void *context)
{
    struct callback *callback = NEW(struct callback);
    sigset_t signals;

    attach(callback, number, EV_SIGNAL | EV_PERSIST, fire, context);
    ASSERT(event_add(callback->event, NULL) == 0);
    sigemptyset(&signals);
    sigaddset(&signals, number);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

struct timer *timer_new(loop_fn *fire, void *context)
{
    struct timer *timer = NEW(struct timer);

    attach(&timer->callback, -1, 0, fire, context);
    timer->due_ms = NOT_DUE;
    return timer;
}

void timer_free(struct timer *timer)
{
    if (timer != NULL) {
        event_free(timer->callback.event);
        free(timer);
    }
}

void timer_soon(struct timer *timer)
{
    if (timer->due_ms != 0) {
        timer_cancel(timer);
        timer->due_ms = 0;
        event_active(timer->callback.event, EV_TIMEOUT, 0);
    }
}

void timer_last(struct timer *timer)
{
    timer_cancel(timer);
    timer_soon(timer);
}

void timer_after(struct timer *timer, int64_t delay_ms)
{
    const int64_t wait_ms = MAX(delay_ms, 0);
    const struct timeval wait = { wait_ms / 1000, wait_ms % 1000 * 1000 };

    timer->due_ms = clock_steady_ms() + wait_ms;
    ASSERT(event_add(timer->callback.event, &wait) == 0);
}

void timer_within(struct timer *timer, int64_t delay_ms)
{
    if (clock_steady_ms() + delay_ms < timer->due_ms) {
        timer_after(timer, delay_ms);
    }
}

void timer_cancel(struct timer *timer)
{
    if (timer->due_ms != NOT_DUE) {
        timer->due_ms = NOT_DUE;
        event_del(timer->callback.event);
    }
}

struct watch *watch_new(int fd, enum watch_kind kind, loop_fn *fire, void *context)
{
    struct watch *watch = NEW(struct watch);

    attach(&watch->callback, fd, kind == WATCH_READ ? EV_READ | EV_PERSIST : EV_WRITE | EV_PERSIST,
           fire, context);
    return watch;
}

void watch_free(struct watch *watch)
{
    if (watch != NULL) {
        event_free(watch->callback.event);
        free(watch);
    }
}

void watch_enable(struct watch *watch, bool is_enabled)
{
    if (is_enabled != watch->is_enabled) {
        struct event *event = watch->callback.event;

        watch->is_enabled = is_enabled;
        ASSERT((is_enabled ? event_add(event, NULL) : event_del(event)) == 0);
    }
}
