#include "daemons/master/leash.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/daemon/log.h"
#include "lib/daemon/loop.h"

enum {
    TUGS_PER_TIMEOUT = 10,
    LONGEST_PAUSE_MS = 60 * 1000,
};

struct leash {
    int fd;
    struct timer *tug;
    struct config *config;
    enum service service;
    pid_t pid;
    int64_t pause_ms;
    /* A sum of pauses, so that the time for which the whole host stood still is not counted. */
    int64_t silent_ms;
};

static int64_t timeout_s(const struct leash *leash)
{
    AUTO_FREE char *own =
        xasprintf("%s_NOT_RESPONDING_TIMEOUT", service_names[leash->service].subsystem);

    return config_integer(leash->config,
                          config_text(leash->config, own) ? own : "NOT_RESPONDING_TIMEOUT");
}

static void tug(void *context)
{
    struct leash *leash = context;
    const int64_t limit_ms = 1000 * timeout_s(leash);
    int unread = 0;

    if (ioctl(leash->fd, FIONREAD, &unread) == 0 && unread > 0) {
        leash->silent_ms += leash->pause_ms;
    } else {
        leash->silent_ms = 0;
        leash_say(leash, LEASH_TUG);
    }
    if (leash->silent_ms >= limit_ms) {
        log_warning("killing process %d, which has not responded for %lld seconds "
                    "(NOT_RESPONDING_TIMEOUT)",
                    leash->pid, (long long)(leash->silent_ms / 1000));
        (void)kill(leash->pid, SIGKILL);
        return;
    }
    leash->pause_ms = MIN(limit_ms / TUGS_PER_TIMEOUT, LONGEST_PAUSE_MS);
    timer_after(leash->tug, leash->pause_ms);
}

struct leash *leash_new(int *far_fd, struct error *error)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0) {
        error_set_errno(error, "cannot make a pipe");
        return NULL;
    }

    struct leash *leash = NEW(struct leash);

    *leash = (struct leash){ .fd = ends[1], .tug = timer_new(tug, leash) };
    *far_fd = ends[0];
    return leash;
}

void leash_free(struct leash *leash)
{
    if (leash != NULL) {
        close_at(&leash->fd);
        timer_free(leash->tug);
        free(leash);
    }
}

void leash_watch(struct leash *leash, struct config *config, enum service service, pid_t pid)
{
    leash->config = config;
    leash->service = service;
    leash->pid = pid;
    tug(leash);
}

void leash_say(const struct leash *leash, enum leash_word word)
{
    (void)file_write_all(leash->fd, &(char){ (char)word }, 1);
}
