#include "lib/daemon/warm_parent.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/map.h"
#include "lib/daemon/channel.h"
#include "lib/daemon/inheritance.h"
#include "lib/daemon/log.h"
#include "lib/daemon/privilege.h"
#include "lib/daemon/process.h"
#include "lib/daemon/spare.h"
#include "lib/daemon/succession.h"
#include "lib/wire/local.h"

/* A spare is made only after this much quiet, since in a rush it would just add to the work. */
enum {
    QUIET_MS = 50
};

struct offspring {
    struct spawn_order order; /* with an id of 0, a process that only tidies */
    pid_t pid;
    pid_t companion; /* 0 if none lives */
    int wait_status;
};

struct parent {
    const struct warm_parent *kind;
    struct site site;
    int lock_fd;
    int signal_fd;
    int requests[2];               /* children ask for companions at [1] */
    struct map living;             /* each by its pid, and by its companion's */
    ARRAY(struct offspring) dying; /* reaped, but their descendants may not be */
    struct spare spare;
    bool wants_spare; /* a claim has ended, so there is room for one */
    bool has_strays;
};

static void report(uint64_t id, int64_t status)
{
    const struct spawn_report packet = { id, status };

    (void)local_send(SPAWN_CONTROL_FD, &packet, sizeof(packet), -1);
}

static void report_ready(const struct parent *parent)
{
    report(0, parent->kind->survey ? parent->kind->survey(&parent->site) : 0);
}

struct pid_key {
    char text[sizeof("-2147483648")];
};

static struct pid_key key_of(pid_t pid)
{
    struct pid_key key;

    snprintf(key.text, sizeof(key.text), "%d", pid);
    return key;
}

static struct offspring *find_process(const struct parent *parent, pid_t pid)
{
    return map_get(&parent->living, key_of(pid).text);
}

static void add_child(struct parent *parent, pid_t pid, const struct spawn_order *order)
{
    struct offspring *child = NEW(struct offspring);

    *child = (struct offspring){ .order = *order, .pid = pid };
    map_put(&parent->living, key_of(pid).text, child);
}

/* One that is replaced while it lives becomes a stray. */
static void set_companion(struct parent *parent, struct offspring *child, pid_t pid)
{
    map_remove(&parent->living, key_of(child->companion).text);
    child->companion = pid;
    if (pid != 0) {
        map_put(&parent->living, key_of(pid).text, child);
    }
}

static bool is_known(pid_t pid, void *context)
{
    const struct parent *parent = context;

    return pid == parent->spare.pid || find_process(parent, pid) != NULL;
}

static pid_t fork_bare(void *context)
{
    struct parent *parent = context;
    const pid_t pid = fork();

    if (pid == 0) {
        (void)close(SPAWN_CONTROL_FD);
        close_at(&parent->lock_fd);
        close_at(&parent->signal_fd);
        close_at(&parent->requests[0]);
        spare_release(&parent->spare);
    } else if (pid < 0) {
        log_warning("cannot fork: %s", strerror(errno));
    }
    return pid;
}

static int become(const struct parent *parent, const char *name, struct error *error)
{
    const struct site *site = &parent->site;
    const struct account user = site->is_personal ? site->account : account_named(name);

    if (site_check_job_owner(site, &user, error) < 0 ||
        (parent->kind->equip && parent->kind->equip(site, &user, error) < 0)) {
        return -1;
    }
    return privilege_become_user(site, &user, error);
}

static void run_child(const struct parent *parent, const struct spawn_order *order, int fd)
{
    struct error error;

    if (become(parent, order->user, &error) < 0) {
        channel_turn_away(fd, &error);
        log_fatal(&error);
    }
    parent->kind->run(&(struct forked){ &parent->site, order->role, fd, parent->requests[1] });
}

static void fork_spare(struct parent *parent)
{
    struct spawn_order order;
    const int fd = spare_start(&parent->spare, fork_bare, parent, &order);

    if (fd >= 0) {
        run_child(parent, &order, fd);
    }
    parent->wants_spare = false;
}

static void fork_child(struct parent *parent, const struct spawn_order *order, int fd)
{
    const bool suits_spare = fd >= 0 && order->role == ROLE_CLAIM;
    const pid_t spare = suits_spare ? spare_employ(&parent->spare, order, fd) : 0;
    const pid_t pid = fd < 0 ? -1 : spare != 0 ? spare : fork_bare(parent);

    if (pid < 0) {
        report(order->id, W_EXITCODE(EXIT_FAILURE, 0));
    } else if (pid > 0) {
        add_child(parent, pid, order);
    } else {
        run_child(parent, order, fd);
    }
}

static void reconfigure(struct parent *parent)
{
    struct error error;

    if (site_reload(&parent->site, &error) < 0) {
        log_warning("the old configuration stays: %s", error.message);
        report(0, -1);
        return;
    }
    parent->wants_spare |= parent->spare.pid != 0;
    spare_release(&parent->spare);
    report_ready(parent);
}

/* False once the daemon is gone. */
static bool take_order(struct parent *parent)
{
    struct spawn_order order;
    struct local_extras extras;
    const ssize_t count = local_receive(SPAWN_CONTROL_FD, &order, sizeof(order), &extras);
    AUTO_CLOSE int fd = extras.passed_fd;

    if (count != sizeof(order) || order.id == 0) {
        return false;
    }
    order.user[sizeof(order.user) - 1] = '\0';
    if (order.verb == SPAWN_FORK) {
        fork_child(parent, &order, fd);
        return true;
    }
    if (order.verb == SPAWN_RECONFIGURE) {
        reconfigure(parent);
        return true;
    }
    MAP_FOREACH(entry, &parent->living) {
        const struct offspring *child = map_value(entry);

        if (child->order.id == order.id) {
            (void)kill(child->pid, SIGKILL);
        }
    }
    return true;
}

static void reap(struct parent *parent);

/* The parent's next child is the first of the new namespace, so it then returns to its own. */
static pid_t fork_isolated(struct parent *parent)
{
    AUTO_CLOSE int own_fd = open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC);

    if (own_fd < 0 || unshare(CLONE_NEWPID) < 0) {
        log_warning("cannot make a PID namespace: %s", strerror(errno));
        return -1;
    }

    const pid_t pid = fork_bare(parent);

    ASSERT(pid == 0 || setns(own_fd, CLONE_NEWPID) == 0);
    return pid;
}

static void accompany(const struct parent *parent, const struct offspring *child, int fd)
{
    const bool is_personal = parent->site.is_personal;
    const struct account user =
        is_personal ? parent->site.account : account_named(child->order.user);
    const struct companion companion = { &parent->site, &user, child->pid, fd,
                                         parent->requests[1] };
    struct error error;

    if (!is_personal && privilege_take_groups(&parent->site, &user, &error) < 0) {
        log_fatal(&error);
    }

    void *equipment = parent->kind->equip_companion(&companion);

    if (!is_personal && privilege_take_ids(&user, &error) < 0) {
        log_fatal(&error);
    }
    parent->kind->accompany(&companion, equipment);
}

static void fork_companion(struct parent *parent, struct offspring *child, int fd)
{
    parent->has_strays |= child->companion != 0;

    const bool is_isolated = parent->kind->isolates && parent->kind->isolates(&parent->site);
    const pid_t pid = is_isolated ? fork_isolated(parent) : fork_bare(parent);

    if (pid == 0) {
        accompany(parent, child, fd);
    }
    set_companion(parent, child, pid > 0 ? pid : 0);
    reap(parent);
}

/* 0 if the process is gone. The kernel escapes any newline in its name. */
static pid_t parent_of(pid_t pid)
{
    static const char key[] = "\nPPid:";
    AUTO_FREE char *path = xasprintf("/proc/%d/status", pid);
    AUTO_BUFFER text = { 0 };
    struct error ignored;
    const char *line =
        file_read(path, SIZE_MAX, &text, &ignored) < 0 ? NULL : strstr(buffer_text(&text), key);

    return line ? (pid_t)strtol(line + strlen(key), NULL, 10) : 0;
}

static void lodge(const struct parent *parent, pid_t lodger, int fd)
{
    const pid_t companion = parent_of(lodger);
    const struct offspring *child = companion > 0 ? find_process(parent, companion) : NULL;

    if (child == NULL || child->companion != companion || parent->kind->lodge == NULL) {
        return;
    }
    if (parent->kind->lodge(child->pid, lodger) < 0) {
        log_warning("cannot add a process to a job: %s", strerror(errno));
    } else {
        (void)send(fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    }
}

/* The kernel says who asks, so nobody can choose whose companion or lodging they get. */
static void take_request(struct parent *parent)
{
    char byte = 0;
    struct local_extras extras;
    const ssize_t count = local_receive(parent->requests[0], &byte, sizeof(byte), &extras);
    AUTO_CLOSE int fd = extras.passed_fd;

    if (count < 0 || fd < 0 || extras.sender <= 0) {
        return;
    }

    struct offspring *child = find_process(parent, extras.sender);

    if (child == NULL) {
        lodge(parent, extras.sender, fd);
    } else if (child->pid == extras.sender && parent->kind->accompany != NULL) {
        fork_companion(parent, child, fd);
    }
}

static void bury(struct parent *parent, const struct offspring *child)
{
    const struct warm_parent *kind = parent->kind;

    if (kind->tidy != NULL && !kind->tidy(&parent->site, child->pid, false)) {
        const pid_t pid = fork_bare(parent);

        if (pid == 0) {
            (void)kind->tidy(&parent->site, child->pid, true);
            _exit(EXIT_SUCCESS);
        }
        if (pid > 0) {
            add_child(parent, pid, &(struct spawn_order){ 0 });
        }
    }
    report(child->order.id, child->wait_status);
}

static void note_end(struct parent *parent, pid_t pid, int wait_status)
{
    struct offspring *found = find_process(parent, pid);

    /* A clean exit says that the process left nothing behind. */
    parent->has_strays |= found == NULL || wait_status != 0;
    if (pid == parent->spare.pid) {
        spare_release(&parent->spare);
    }
    if (found == NULL) {
        return;
    }
    if (found->companion == pid) {
        set_companion(parent, found, 0);
        return;
    }

    struct offspring child = *found;

    set_companion(parent, found, 0);
    free(map_remove(&parent->living, key_of(pid).text));
    child.wait_status = wait_status;
    parent->wants_spare |=
        child.order.id != 0 && child.order.role == ROLE_CLAIM && parent->spare.pid == 0;
    parent->has_strays |= child.companion != 0;
    if (child.order.id != 0 && (wait_status != 0 || child.companion != 0)) {
        ARRAY_PUSH(&parent->dying, child);
    } else if (child.order.id != 0) {
        bury(parent, &child);
    }
}

static void reap(struct parent *parent)
{
    struct signalfd_siginfo signal_info;
    int wait_status = 0;

    while (read(parent->signal_fd, &signal_info, sizeof(signal_info)) > 0) {
    }
    for (pid_t pid; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
        note_end(parent, pid, wait_status);
    }
    if (parent->has_strays && process_kill_strays(is_known, parent) == 0) {
        parent->has_strays = false;
        ARRAY_FOREACH(child, &parent->dying) {
            bury(parent, child);
        }
        parent->dying.count = 0;
    }
}

static bool is_minder(pid_t pid, void *context)
{
    const struct offspring *child = find_process(context, pid);

    return child != NULL && child->order.role == ROLE_MINDER;
}

static _Noreturn void end_everything(struct parent *parent)
{
    while (process_kill_strays(is_minder, parent) > 0) {
        (void)wait(NULL);
        while (waitpid(-1, NULL, WNOHANG) > 0) {
        }
    }
    MAP_FOREACH(entry, &parent->living) {
        ARRAY_PUSH(&parent->dying, *(struct offspring *)map_value(entry));
    }
    ARRAY_FOREACH(child, &parent->dying) {
        if (parent->kind->tidy != NULL) {
            (void)parent->kind->tidy(&parent->site, child->pid, true);
        }
    }
    if (parent->kind->finish != NULL) {
        parent->kind->finish();
    }
    exit(EXIT_SUCCESS);
}

static int set_up(struct parent *parent, struct error *error)
{
    const struct warm_parent *kind = parent->kind;
    AUTO_FREE char *log_knob = xasprintf("%s_LOG", kind->subsystem);
    const int yes = 1;
    sigset_t signals;

    if (site_load(&parent->site, kind->subsystem, error) < 0 ||
        (parent->lock_fd = succession_await(&parent->site, error)) < 0 ||
        tls_prepare_for_many(error) < 0 ||
        (kind->prepare != NULL && kind->prepare(&parent->site, error) < 0)) {
        return -1;
    }

    AUTO_CLOSE int log_fd = log_open(site_text(&parent->site, log_knob), error);

    if (log_fd < 0) {
        return -1;
    }
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
    parent->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (parent->signal_fd < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, parent->requests) < 0 ||
        setsockopt(parent->requests[0], SOL_SOCKET, SO_PASSCRED, &yes, sizeof(yes)) < 0 ||
        dup2(log_fd, STDERR_FILENO) < 0) {
        return error_set_errno(error, "cannot set up");
    }
    tzset();
    (void)mallopt(M_ARENA_MAX, 1); /* a child's threads take turns, so need no heaps of their own */
    privilege_prepare_for_many(&parent->site);
    process_adopt_orphans();
    process_plug_heap();
    process_trim(NULL);
    return 0;
}

void warm_parent_main(const struct warm_parent *kind, char **argv)
{
    struct parent parent = { .kind = kind };
    struct error error;

    inheritance_require(argv, "Started by the schedd or the startd, to fork its children.");
    if (set_up(&parent, &error) < 0) {
        log_fatal(&error);
    }
    report_ready(&parent);

    while (true) {
        struct pollfd inputs[] = {
            { parent.signal_fd, POLLIN, 0 },
            { SPAWN_CONTROL_FD, POLLIN, 0 },
            { parent.requests[0], POLLIN, 0 },
        };
        const int timeout_ms = parent.wants_spare ? QUIET_MS : -1;
        const int count = TEMP_FAILURE_RETRY(poll(inputs, COUNT_OF(inputs), timeout_ms));

        ASSERT(count >= 0);
        if (count == 0) {
            fork_spare(&parent);
        }
        if (inputs[0].revents != 0) {
            reap(&parent);
        }
        if (inputs[1].revents != 0 && !take_order(&parent)) {
            end_everything(&parent);
        }
        if (inputs[2].revents != 0) {
            take_request(&parent);
        }
    }
}

int warm_parent_ask_companion(const struct forked *forked, struct error *error)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        return error_set_errno(error, "cannot make a socket");
    }

    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];

    if (local_send(forked->parent_fd, "", 1, theirs) < 0) {
        return error_set_errno(error, "cannot reach the warm parent");
    }
    return take_fd(&ours);
}

int warm_parent_ask_lodging(int parent_fd)
{
    int ends[2];
    char byte = 0;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        return -1;
    }

    AUTO_CLOSE int ours = ends[0];

    (void)local_send(parent_fd, "", 1, ends[1]);
    (void)close(ends[1]);
    return read(ours, &byte, 1) == 1 ? 0 : -1;
}

void forked_exit(const struct forked *forked, int status)
{
    /* The leak checker that exit() runs in a sanitizer build has to trace the process. */
    if (!forked->site->is_personal) {
        _exit(status);
    }
    exit(status);
}
