#include "lib/daemon/worker.h"

#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/queue.h>

#include "lib/base/error.h"

struct task {
    loop_fn *work;
    loop_fn *done;
    void *context;
    TAILQ_ENTRY(task) queue;
};

TAILQ_HEAD(tasks, task);

struct worker {
    pthread_mutex_t lock; /* guards both queues */
    pthread_cond_t has_work;
    struct tasks waiting;
    struct tasks finished;
    int bell_fd; /* rung by the thread when a task has finished */
    struct watch *bell;
};

static void *work_forever(void *argument)
{
    struct worker *worker = argument;

    while (true) {
        pthread_mutex_lock(&worker->lock);
        while (TAILQ_EMPTY(&worker->waiting)) {
            pthread_cond_wait(&worker->has_work, &worker->lock);
        }

        struct task *task = TAILQ_FIRST(&worker->waiting);

        TAILQ_REMOVE(&worker->waiting, task, queue);
        pthread_mutex_unlock(&worker->lock);

        task->work(task->context);

        pthread_mutex_lock(&worker->lock);
        TAILQ_INSERT_TAIL(&worker->finished, task, queue);
        pthread_mutex_unlock(&worker->lock);
        ASSERT(eventfd_write(worker->bell_fd, 1) == 0);
    }
    return NULL;
}

static void collect_finished(void *context)
{
    struct worker *worker = context;
    struct tasks finished = TAILQ_HEAD_INITIALIZER(finished);
    eventfd_t rings = 0;

    (void)eventfd_read(worker->bell_fd, &rings);
    pthread_mutex_lock(&worker->lock);
    TAILQ_CONCAT(&finished, &worker->finished, queue);
    pthread_mutex_unlock(&worker->lock);

    for (struct task *next = TAILQ_FIRST(&finished); next != NULL;) {
        AUTO_FREE struct task *task = next;

        next = TAILQ_NEXT(task, queue);
        task->done(task->context);
    }
}

void thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument)
{
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    ASSERT(pthread_create(thread, NULL, run, argument) == 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void start_thread(struct worker *worker)
{
    pthread_t thread;

    worker->bell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    ASSERT(worker->bell_fd >= 0);
    worker->bell = watch_new(worker->bell_fd, WATCH_READ, collect_finished, worker);
    watch_enable(worker->bell, true);
    thread_start(&thread, work_forever, worker);
    pthread_detach(thread);
}

struct worker *worker_new(void)
{
    struct worker *worker = NEW(struct worker);

    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->has_work, NULL);
    TAILQ_INIT(&worker->waiting);
    TAILQ_INIT(&worker->finished);
    start_thread(worker);
    return worker;
}

void worker_run(struct worker *worker, loop_fn *work, loop_fn *done, void *context)
{
    struct task *task = NEW(struct task);

    *task = (struct task){ .work = work, .done = done, .context = context };
    pthread_mutex_lock(&worker->lock);
    TAILQ_INSERT_TAIL(&worker->waiting, task, queue);
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->has_work);
}
