#include "tools/kuntur_plugins/invoke.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/daemon/outside_program.h"
#include "lib/daemon/process.h"

enum {
    KEPT_BYTES = 64 * 1024,
    GRACE_MS = 100, /* in which to remove a half-written file */
};

enum source {
    SOURCE_CHILDREN,
    SOURCE_PARENT,
    SOURCE_OUTPUT,
    SOURCE_COMPLAINTS,
    SOURCE_COUNT
};

struct vigil {
    struct invocation *invocation;
    struct pollfd sources[SOURCE_COUNT];
    pid_t pid; /* 0 once it has been reaped */
};

/* Returns the end to write to. */
static int open_stream(struct pollfd *source)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0) {
        return -1;
    }
    source->fd = ends[0];
    (void)fcntl(source->fd, F_SETFL, O_NONBLOCK);
    return ends[1];
}

static int start(struct vigil *vigil)
{
    AUTO_CLOSE int output_fd = open_stream(&vigil->sources[SOURCE_OUTPUT]);
    AUTO_CLOSE int complaints_fd = open_stream(&vigil->sources[SOURCE_COMPLAINTS]);
    sigset_t children;

    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    vigil->sources[SOURCE_CHILDREN].fd = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
    if (output_fd < 0 || complaints_fd < 0 || vigil->sources[SOURCE_CHILDREN].fd < 0) {
        return -1;
    }
    vigil->pid = outside_program_start((char *const *)vigil->invocation->arguments, environ,
                                       (const int[]){ -1, output_fd, complaints_fd });
    return vigil->pid < 0 ? -1 : 0;
}

static void take_stream(struct pollfd *source, struct buffer *kept)
{
    const ssize_t count = read(source->fd, buffer_reserve(kept, KEPT_BYTES), KEPT_BYTES);

    buffer_advance(kept, MAX(count, 0));
    buffer_drop(kept, kept->length - MIN(kept->length, KEPT_BYTES));
    if (count == 0) {
        close_at(&source->fd);
    }
}

static void take_streams(struct vigil *vigil)
{
    take_stream(&vigil->sources[SOURCE_OUTPUT], &vigil->invocation->output);
    take_stream(&vigil->sources[SOURCE_COMPLAINTS], &vigil->invocation->complaints);
}

static void reap(struct vigil *vigil)
{
    struct signalfd_siginfo notice;
    int wait_status = 0;

    while (read(vigil->sources[SOURCE_CHILDREN].fd, &notice, sizeof notice) > 0) {
    }
    for (pid_t pid; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
        if (pid == vigil->pid) {
            vigil->pid = 0;
            vigil->invocation->wait_status = wait_status;
        }
    }
}

/* Until the plug-in ends, the time is up or our parent hangs up. */
static void keep_vigil(struct vigil *vigil, int64_t limit_ms)
{
    const int64_t end_ms = clock_steady_ms() + limit_ms;

    for (int64_t left_ms = limit_ms;
         vigil->pid != 0 && left_ms > 0 && vigil->sources[SOURCE_PARENT].revents == 0;
         left_ms = end_ms - clock_steady_ms()) {
        (void)poll(vigil->sources, SOURCE_COUNT, (int)MIN(left_ms, INT32_MAX));
        take_streams(vigil);
        reap(vigil);
    }
}

static int see_through(struct vigil *vigil, struct error *error)
{
    const struct invocation *invocation = vigil->invocation;

    if (start(vigil) < 0) {
        return error_set_errno(error, "it cannot be started");
    }
    keep_vigil(vigil, invocation->limit_s * 1000);

    const bool has_ended = vigil->pid == 0;
    const bool is_cancelled = vigil->sources[SOURCE_PARENT].revents != 0;

    if (!has_ended) {
        vigil->sources[SOURCE_PARENT] = (struct pollfd){ .fd = -1 };
        (void)kill(-vigil->pid, SIGTERM);
        keep_vigil(vigil, GRACE_MS);
    }
    while (process_kill_strays(NULL, NULL) > 0) {
        (void)wait(NULL);
    }
    take_streams(vigil);
    if (is_cancelled) {
        error_format(error, ECANCELED, "it was cancelled");
    } else if (!has_ended) {
        error_format(error, ETIME, "it was killed after %" PRId64 " seconds (%s)",
                     invocation->limit_s, invocation->limit_knob);
    }
    return has_ended && !is_cancelled ? 0 : -1;
}

int invoke(struct invocation *invocation, struct error *error)
{
    struct vigil vigil = { .invocation = invocation };

    for (size_t i = 0; i < SOURCE_COUNT; i++) {
        vigil.sources[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
    }
    vigil.sources[SOURCE_PARENT].fd = STDOUT_FILENO;
    process_adopt_orphans();

    const int status = see_through(&vigil, error);

    close_at(&vigil.sources[SOURCE_CHILDREN].fd);
    close_at(&vigil.sources[SOURCE_OUTPUT].fd);
    close_at(&vigil.sources[SOURCE_COMPLAINTS].fd);
    return status;
}

int invocation_check(const struct invocation *invocation, struct error *error)
{
    const int wait_status = invocation->wait_status;

    if (wait_status == 0) {
        return 0;
    }

    AUTO_FREE char *end = process_describe_end(wait_status);
    AUTO_FREE char *complaints = xstrdup(buffer_text(&invocation->complaints));
    const char *words = text_trim(complaints);
    const char *line_break = strrchr(words, '\n');
    int number = WEXITSTATUS(wait_status) == EAGAIN ? 0 : WEXITSTATUS(wait_status);

    if (WIFSIGNALED(wait_status)) {
        number = WTERMSIG(wait_status) == SIGTERM ? EAGAIN : 0;
    }
    error_format(error, number, "it %s%s%s", end, *words ? ": " : "",
                 line_break ? line_break + 1 : words);
    return -1;
}

void invocation_release(struct invocation *invocation)
{
    buffer_release(&invocation->output);
    buffer_release(&invocation->complaints);
}
