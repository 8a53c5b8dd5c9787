#include "lib/daemon/postbox.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/queue.h>

#include "lib/daemon/loop.h"
#include "lib/wire/local.h"

struct packet {
    TAILQ_ENTRY(packet) queue;
    int passed_fd;
    size_t length;
    char bytes[];
};

struct postbox {
    int fd;
    struct watch *writable;
    TAILQ_HEAD(, packet) packets;
    size_t backlog;
};

static void deliver(void *context)
{
    struct postbox *postbox = context;
    struct packet *packet = TAILQ_FIRST(&postbox->packets);

    while (packet != NULL &&
           (local_send(postbox->fd, packet->bytes, packet->length, packet->passed_fd) >= 0 ||
            errno != EAGAIN)) {
        AUTO_FREE struct packet *sent = packet;

        packet = TAILQ_NEXT(sent, queue);
        TAILQ_REMOVE(&postbox->packets, sent, queue);
        postbox->backlog--;
        close_at(&sent->passed_fd);
    }
    watch_enable(postbox->writable, packet != NULL);
}

struct postbox *postbox_new(int fd)
{
    struct postbox *postbox = NEW(struct postbox);

    ASSERT(fcntl(fd, F_SETFL, O_NONBLOCK) == 0);
    postbox->fd = fd;
    postbox->writable = watch_new(fd, WATCH_WRITE, deliver, postbox);
    TAILQ_INIT(&postbox->packets);
    return postbox;
}

void postbox_send(struct postbox *postbox, const void *bytes, size_t length, int passed_fd)
{
    struct packet *packet = xmalloc(sizeof(*packet) + length);

    packet->passed_fd = passed_fd;
    packet->length = length;
    memcpy(packet->bytes, bytes, length);
    TAILQ_INSERT_TAIL(&postbox->packets, packet, queue);
    if (postbox->backlog++ == 0) {
        deliver(postbox);
    }
}

size_t postbox_backlog(const struct postbox *postbox)
{
    return postbox->backlog;
}
