#include "lib/transfer/crew.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/param.h>

enum {
    MOST_THREADS = 31,
    PIECES_FOR_A_THREAD = 4, /* so that the usual few files start none */
};

struct crew {
    size_t count;
    crew_work_fn *work;
    const void *context;
    atomic_size_t next;
    atomic_bool has_failed;
    struct error *error; /* written by the first to fail */
};

static void *take_pieces(void *context)
{
    struct crew *crew = context;
    struct error error;

    for (size_t index; !crew->has_failed && (index = crew->next++) < crew->count;) {
        if (crew->work(index, crew->context, &error) < 0 &&
            !atomic_exchange(&crew->has_failed, true)) {
            *crew->error = error;
        }
    }
    return NULL;
}

int crew_work(size_t count, crew_work_fn *work, const void *context, struct error *error)
{
    struct crew crew = { .count = count, .work = work, .context = context, .error = error };
    pthread_t threads[MOST_THREADS];
    size_t started = 0;

    while (started < MIN(count / PIECES_FOR_A_THREAD, MOST_THREADS) &&
           pthread_create(&threads[started], NULL, take_pieces, &crew) == 0) {
        started++;
    }
    (void)take_pieces(&crew);
    while (started > 0) {
        (void)pthread_join(threads[--started], NULL);
    }
    return crew.has_failed ? -1 : 0;
}
