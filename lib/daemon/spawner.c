#include "lib/daemon/spawner.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/daemon/log.h"
#include "lib/daemon/postbox.h"
#include "lib/daemon/process.h"

/* How long a child may take to exit once its channel is closed. */
enum {
    EXIT_GRACE_MS = 10 * 1000
};

struct reconfiguration {
    spawner_done_fn *done;
    void *context;
    STAILQ_ENTRY(reconfiguration) among_waiting;
};

struct spawner {
    const char *program;
    pid_t pid;
    int fd;
    struct postbox *postbox;
    struct map children;
    uint64_t last_id;
    unsigned abilities;
    STAILQ_HEAD(, reconfiguration) reconfigurations;
};

struct child {
    struct spawner *spawner;
    uint64_t id;
    char key[24];
    struct child_owner owner; /* zeroed once it is dismissed */
    struct channel_owner handlers;
    struct channel *channel;
    struct timer *timer;
    bool is_reaped;
    int wait_status;
    char *last_words;
};

/* The end is told only when both the channel and the parent have, so no message is lost. */
static void settle(struct child *child)
{
    if (child->channel != NULL) {
        return;
    }
    if (!child->is_reaped) {
        timer_after(child->timer, EXIT_GRACE_MS);
        return;
    }
    if (child->owner.ended != NULL) {
        AUTO_FREE char *end = process_describe_end(child->wait_status);
        struct error why;

        if (WIFSIGNALED(child->wait_status) || child->last_words == NULL) {
            error_set(&why, "%s %s", child->spawner->program, end);
        } else {
            error_set(&why, "%s %s: %s", child->spawner->program, end, child->last_words);
        }
        child->owner.ended(&why, child->wait_status != 0, child->owner.context);
    }
    map_remove(&child->spawner->children, child->key);
    timer_free(child->timer);
    free(child->last_words);
    free(child);
}

static void on_reconfigured(struct spawner *spawner, int64_t status)
{
    AUTO_FREE struct reconfiguration *asked = STAILQ_FIRST(&spawner->reconfigurations);

    ASSERT(asked != NULL);
    STAILQ_REMOVE_HEAD(&spawner->reconfigurations, among_waiting);
    if (status >= 0) {
        spawner->abilities = (unsigned)status;
    }
    asked->done(status >= 0, asked->context);
}

static void on_report(void *context)
{
    struct spawner *spawner = context;
    struct spawn_report report;
    const ssize_t count = recv(spawner->fd, &report, sizeof(report), 0);
    struct error error;

    if (count == sizeof(report) && report.id == 0) {
        on_reconfigured(spawner, report.status);
    } else if (count == sizeof(report)) {
        AUTO_FREE char *key = xasprintf("%" PRIu64, report.id);
        struct child *child = map_get(&spawner->children, key);

        ASSERT(child != NULL);
        child->is_reaped = true;
        child->wait_status = (int)report.status;
        settle(child);
    } else if (count >= 0 || errno != EAGAIN) {
        error_set(&error, "the warm parent %s has died", spawner->program);
        log_fatal(&error);
    }
}

struct spawner *spawner_start(const char *program, struct error *error)
{
    int ends[2];
    struct spawn_report ready;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        error_set_errno(error, "cannot make a socket for %s", program);
        return NULL;
    }

    const int fds[] = { -1, -1, STDERR_FILENO, [SPAWN_CONTROL_FD] = ends[1] };
    const pid_t pid = process_start(program, fds, COUNT_OF(fds), false, error);
    AUTO_CLOSE int fd = ends[0];

    close_at(&ends[1]);
    if (pid < 0) {
        return NULL;
    }
    if (recv(fd, &ready, sizeof(ready), 0) != sizeof(ready)) {
        error_set(error, "%s failed to start; this daemon's log says why", program);
        return NULL;
    }

    struct spawner *spawner = NEW(struct spawner);

    *spawner = (struct spawner){ .program = program, .pid = pid, .fd = take_fd(&fd) };
    spawner->abilities = (unsigned)ready.status;
    STAILQ_INIT(&spawner->reconfigurations);
    spawner->postbox = postbox_new(spawner->fd);
    watch_enable(watch_new(spawner->fd, WATCH_READ, on_report, spawner), true);
    return spawner;
}

unsigned spawner_abilities(const struct spawner *spawner)
{
    return spawner->abilities;
}

void spawner_reconfigure(struct spawner *spawner, spawner_done_fn *done, void *context)
{
    const struct spawn_order order = { .id = ++spawner->last_id, .verb = SPAWN_RECONFIGURE };
    struct reconfiguration *asked = NEW(struct reconfiguration);

    *asked = (struct reconfiguration){ .done = done, .context = context };
    STAILQ_INSERT_TAIL(&spawner->reconfigurations, asked, among_waiting);
    postbox_send(spawner->postbox, &order, sizeof(order), -1);
}

void spawner_stop(struct spawner *spawner)
{
    (void)shutdown(spawner->fd, SHUT_RDWR);
    (void)TEMP_FAILURE_RETRY(waitpid(spawner->pid, NULL, 0));
}

static void on_closed(struct channel *channel, const struct error *why, void *context)
{
    struct child *child = context;

    (void)channel;
    child->channel = NULL;
    child->last_words = xstrdup(why->message);
    settle(child);
}

static void on_timer(void *context)
{
    struct child *child = context;

    if (child->is_reaped) {
        settle(child);
    } else {
        child_kill(child);
    }
}

struct child *child_start(struct spawner *spawner, enum spawn_role role, const char *user,
                          const struct child_owner *owner)
{
    struct child *child = NEW(struct child);
    struct spawn_order order = { .id = ++spawner->last_id, .verb = SPAWN_FORK, .role = role };
    int ends[2];

    *child = (struct child){
        .spawner = spawner,
        .id = order.id,
        .owner = *owner,
        .handlers = { .commands = owner->commands, .context = owner->context },
        .timer = timer_new(on_timer, child),
    };
    snprintf(child->key, sizeof(child->key), "%" PRIu64, child->id);
    map_put(&spawner->children, child->key, child);

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        child->last_words = xasprintf("cannot make its socket: %s", strerror(errno));
        child->is_reaped = true;
        child->wait_status = W_EXITCODE(EXIT_FAILURE, 0);
        timer_after(child->timer, 0);
        return child;
    }
    snprintf(order.user, sizeof(order.user), "%s", user);
    postbox_send(spawner->postbox, &order, sizeof(order), ends[1]);
    child->channel = channel_new_pair(
        ends[0],
        &(struct channel_owner){ .context = child, .closed = on_closed, .next = &child->handlers });
    return child;
}

struct channel *child_channel(const struct child *child)
{
    return child->channel;
}

void child_kill(struct child *child)
{
    const struct spawn_order order = { .id = child->id, .verb = SPAWN_KILL };

    postbox_send(child->spawner->postbox, &order, sizeof(order), -1);
}

void child_dismiss(struct child *child)
{
    if (child != NULL) {
        child->owner = (struct child_owner){ 0 };
        channel_free(TAKE(child->channel));
        timer_after(child->timer, child->is_reaped ? 0 : EXIT_GRACE_MS);
    }
}
