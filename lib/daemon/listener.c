#include "lib/daemon/listener.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "lib/daemon/log.h"
#include "lib/daemon/loop.h"

enum {
    REST_MS = 200,
    ACCEPTS_A_TURN = 64,
    CALLER_LIMIT = 50000,
};

struct listener {
    int fd;
    listener_fn *accepted;
    void *context;
    struct watch *watch;
    struct timer *rest;
    bool is_failing;
};

static void on_rested(void *context)
{
    const struct listener *listener = context;

    watch_enable(listener->watch, true);
}

static void rest(struct listener *listener)
{
    if (!listener->is_failing) {
        log_warning("new connections have to wait: %s", strerror(errno));
    }
    listener->is_failing = true;
    watch_enable(listener->watch, false);
    timer_after(listener->rest, REST_MS);
}

static void on_ready(void *context)
{
    struct listener *listener = context;

    for (int count = 0; count < ACCEPTS_A_TURN; count++) {
        const int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

        if (fd < 0) {
            if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
                rest(listener);
            }
            return;
        }
        listener->is_failing = false;
        listener->accepted(fd, listener->context);
    }
}

size_t listener_capacity(void)
{
    struct rlimit limit;

    ASSERT(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    return MIN(limit.rlim_cur / 2, CALLER_LIMIT);
}

void listener_start(int fd, listener_fn *accepted, void *context)
{
    struct listener *listener = NEW(struct listener);

    *listener = (struct listener){
        .fd = fd,
        .accepted = accepted,
        .context = context,
        .watch = watch_new(fd, WATCH_READ, on_ready, listener),
        .rest = timer_new(on_rested, listener),
    };
    watch_enable(listener->watch, true);
}
