#include "lib/daemon/chore.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <time.h>

#include "lib/base/error.h"
#include "lib/daemon/worker.h"

enum {
    ABANDON_PATIENCE_S = 1
};

struct chore {
    void (*work)(struct chore *chore, void *context);
    loop_fn *done;
    void *context;
    pthread_t thread;

    int bell_fd; /* rung by the thread when it has finished, or awaits a call */
    struct watch *bell;
    atomic_bool is_finished;
    loop_fn *_Atomic call;
    void *call_context;
    sem_t resumed;

    atomic_bool is_cancelled;
    int cancel_fd;
};

static void *run(void *argument)
{
    struct chore *chore = argument;

    chore->work(chore, chore->context);
    chore->is_finished = true;
    ASSERT(eventfd_write(chore->bell_fd, 1) == 0);
    return NULL;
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

    pthread_join(chore->thread, NULL);
    watch_free(chore->bell);
    close_at(&chore->bell_fd);
    close_at(&chore->cancel_fd);
    sem_destroy(&chore->resumed);
    free(chore);
    done(done_context);
}

struct chore *chore_start(void (*work)(struct chore *chore, void *context), loop_fn *done,
                          void *context)
{
    struct chore *chore = NEW(struct chore);

    chore->work = work;
    chore->done = done;
    chore->context = context;
    chore->bell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    chore->cancel_fd = eventfd(0, EFD_CLOEXEC);
    ASSERT(chore->bell_fd >= 0 && chore->cancel_fd >= 0 && sem_init(&chore->resumed, 0, 0) == 0);
    chore->bell = watch_new(chore->bell_fd, WATCH_READ, on_bell, chore);
    watch_enable(chore->bell, true);
    thread_start(&chore->thread, run, chore);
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
    struct timespec deadline;

    chore_cancel(chore);
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += ABANDON_PATIENCE_S;
    if (chore != NULL) {
        (void)pthread_timedjoin_np(chore->thread, NULL, &deadline);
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
    while (sem_wait(&chore->resumed) < 0) {
    }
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
