#include "lib/daemon/chore.h"

#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/daemon/worker.h"

enum {
    ABANDON_PATIENCE_MS = 1000,
    SPARE_LIFE_MS = 500,
};

struct chore {
    void (*work)(struct chore *chore, void *context); /* NULL ends the thread */
    loop_fn *done;
    void *context;
    pthread_t thread;
    sem_t begun;

    int bell_fd; /* rung by the thread when it has finished, or awaits a call */
    struct watch *bell;
    atomic_bool is_finished;
    loop_fn *_Atomic call;
    void *call_context;
    sem_t resumed;

    atomic_bool is_cancelled;
    int cancel_fd;
};

/* The last to finish keeps its thread for a while, since short jobs have one chore after another.
 */
static struct chore *spare;
static struct timer *spare_timer;

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) < 0) {
    }
}

static void *run(void *argument)
{
    struct chore *chore = argument;

    for (await(&chore->begun); chore->work != NULL; await(&chore->begun)) {
        chore->work(chore, chore->context);
        chore->is_finished = true;
        ASSERT(eventfd_write(chore->bell_fd, 1) == 0);
    }
    return NULL;
}

static void end(struct chore *chore)
{
    chore->work = NULL;
    sem_post(&chore->begun);
    pthread_join(chore->thread, NULL);
    watch_free(chore->bell);
    close_at(&chore->bell_fd);
    close_at(&chore->cancel_fd);
    sem_destroy(&chore->begun);
    sem_destroy(&chore->resumed);
    free(chore);
}

static void end_spare(void *unused)
{
    (void)unused;
    if (spare != NULL) {
        end(TAKE(spare));
    }
}

static void on_bell(void *context)
{
    struct chore *chore = context;
    eventfd_t rings = 0;

    (void)eventfd_read(chore->bell_fd, &rings);
    if (!chore->is_finished) {
        if (!chore->is_cancelled) {
            chore->call(chore->call_context);
        }
        return;
    }

    loop_fn *done = chore->done;
    void *done_context = chore->context;

    if (chore->is_cancelled || spare != NULL) {
        end(chore);
    } else {
        spare = chore;
        spare_timer = spare_timer ?: timer_new(end_spare, NULL);
        timer_after(spare_timer, SPARE_LIFE_MS);
    }
    done(done_context);
}

static struct chore *chore_new(void)
{
    struct chore *chore = NEW(struct chore);

    chore->bell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    chore->cancel_fd = eventfd(0, EFD_CLOEXEC);
    ASSERT(chore->bell_fd >= 0 && chore->cancel_fd >= 0);
    ASSERT(sem_init(&chore->begun, 0, 0) == 0 && sem_init(&chore->resumed, 0, 0) == 0);
    chore->bell = watch_new(chore->bell_fd, WATCH_READ, on_bell, chore);
    watch_enable(chore->bell, true);
    thread_start(&chore->thread, run, chore);
    return chore;
}

struct chore *chore_start(void (*work)(struct chore *chore, void *context), loop_fn *done,
                          void *context)
{
    struct chore *chore = spare ? TAKE(spare) : chore_new();

    chore->work = work;
    chore->done = done;
    chore->context = context;
    chore->is_finished = false;
    sem_post(&chore->begun);
    return chore;
}

void chore_cancel(struct chore *chore)
{
    if (chore != NULL && !chore->is_cancelled) {
        chore->is_cancelled = true;
        ASSERT(eventfd_write(chore->cancel_fd, 1) == 0);
        sem_post(&chore->resumed);
    }
}

void chore_abandon(struct chore *chore)
{
    const int64_t deadline_ms = clock_steady_ms() + ABANDON_PATIENCE_MS;
    eventfd_t rings = 0;

    chore_cancel(chore);
    while (chore != NULL && !chore->is_finished && clock_steady_ms() < deadline_ms) {
        (void)poll(&(struct pollfd){ chore->bell_fd, POLLIN, 0 }, 1, ABANDON_PATIENCE_MS);
        (void)eventfd_read(chore->bell_fd, &rings);
    }
}

bool chore_await(struct chore *chore, loop_fn *begin, void *context)
{
    if (chore->is_cancelled) {
        return false;
    }
    chore->call_context = context;
    chore->call = begin;
    ASSERT(eventfd_write(chore->bell_fd, 1) == 0);
    await(&chore->resumed);
    return !chore->is_cancelled;
}

void chore_resume(struct chore *chore)
{
    sem_post(&chore->resumed);
}

bool chore_is_cancelled(const struct chore *chore)
{
    return chore->is_cancelled;
}

int chore_cancel_fd(const struct chore *chore)
{
    return chore->cancel_fd;
}
