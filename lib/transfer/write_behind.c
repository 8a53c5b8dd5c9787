#include "lib/transfer/write_behind.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

#include "lib/base/file.h"

enum {
    RING_SIZE = 8
};

struct write_behind {
    int fd;
    pthread_t thread;
    struct buffer ring[RING_SIZE]; /* an empty one ends the thread */
    size_t added_count;
    sem_t filled;
    sem_t emptied;
    atomic_int failure; /* an errno */
};

static void *write_ring(void *context)
{
    struct write_behind *writer = context;

    for (size_t turn = 0;; turn++) {
        const struct buffer *bytes = &writer->ring[turn % RING_SIZE];

        (void)TEMP_FAILURE_RETRY(sem_wait(&writer->filled));
        if (bytes->length == 0) {
            return NULL;
        }
        if (writer->failure == 0 && file_write_all(writer->fd, bytes->data, bytes->length) < 0) {
            writer->failure = errno;
        }
        sem_post(&writer->emptied);
    }
}

struct write_behind *write_behind_new(int fd)
{
    AUTO_FREE struct write_behind *writer = NEW(struct write_behind);

    writer->fd = fd;
    sem_init(&writer->filled, 0, 0);
    sem_init(&writer->emptied, 0, RING_SIZE);
    return pthread_create(&writer->thread, NULL, write_ring, writer) == 0 ? TAKE(writer) : NULL;
}

static int outcome(const struct write_behind *writer)
{
    if (writer->failure != 0) {
        errno = writer->failure;
        return -1;
    }
    return 0;
}

int write_behind_add(struct write_behind *writer, struct buffer *bytes)
{
    struct buffer *place = &writer->ring[writer->added_count++ % RING_SIZE];

    (void)TEMP_FAILURE_RETRY(sem_wait(&writer->emptied));

    const struct buffer written = *place;

    *place = *bytes;
    *bytes = written;
    sem_post(&writer->filled);
    return outcome(writer);
}

int write_behind_finish(struct write_behind *writer)
{
    AUTO_FREE struct write_behind *owned = writer;
    AUTO_BUFFER end = { 0 };

    (void)write_behind_add(writer, &end);
    (void)pthread_join(writer->thread, NULL);
    for (size_t i = 0; i < RING_SIZE; i++) {
        buffer_release(&writer->ring[i]);
    }
    return outcome(owned);
}
