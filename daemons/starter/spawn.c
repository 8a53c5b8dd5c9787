#include "daemons/starter/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/daemon/privilege.h"
#include "lib/daemon/warm_parent.h"
#include "lib/wire/local.h"

/* Modes of set_mempolicy. Linux 5.14 lacks the second, and then takes memory near the job's cores.
 */
enum {
    PREFER_ONE_NODE = 1,
    PREFER_SEVERAL_NODES = 5,
};

/* The parent believes the last that it hears. */
static void confess(int report_fd, const struct spawn_troubles *troubles)
{
    (void)send(report_fd, troubles, sizeof(*troubles), MSG_NOSIGNAL);
}

static int apply_settings(const struct spawn_settings *settings)
{
    const struct number_set *cpus = &settings->cpus;
    const struct number_set *nodes = &settings->memory_nodes;

    if (settings->niceness > 0 && nice(settings->niceness) == -1) {
        errno = 0; /* to lower a priority cannot fail, and -1 is a priority too */
    }
    (void)setrlimit(RLIMIT_STACK, &settings->stack);
    (void)setrlimit(RLIMIT_CORE, &settings->core);
    if (nodes->count > 0) {
        (void)syscall(SYS_set_mempolicy, nodes->count > 1 ? PREFER_SEVERAL_NODES : PREFER_ONE_NODE,
                      nodes->bits, CPU_SETSIZE);
    }
    return cpus->count > 0 ? sched_setaffinity(0, sizeof(cpus->bits), cpus->bits) : 0;
}

static void reset_signals(void)
{
    const struct sigaction usual = { .sa_handler = SIG_DFL };
    sigset_t none;

    for (int number = 1; number < NSIG; number++) {
        (void)sigaction(number, &usual, NULL);
    }
    sigemptyset(&none);
    (void)sigprocmask(SIG_SETMASK, &none, NULL);
}

static int take_place(const struct spawn_plan *plan)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        if (dup2(plan->streams[stream], stream) < 0) {
            return -1;
        }
    }
    (void)close_range(STREAM_COUNT, ~0U, CLOSE_RANGE_CLOEXEC);
    return setsid() < 0 ? -1 : fchdir(plan->folder_fd);
}

/* It may share its parent's memory, and has to leave that as it is. */
static _Noreturn void become_job(const struct spawn_plan *plan, int report_fd)
{
    struct spawn_troubles troubles = { 0 };

    if (plan->lodging_fd != NULL && warm_parent_ask_lodging(*plan->lodging_fd) < 0) {
        confess(report_fd, &(struct spawn_troubles){ .forking = EPERM });
        _exit(EXIT_FAILURE);
    }
    if (apply_settings(&plan->settings) < 0) {
        troubles.binding = errno;
        confess(report_fd, &troubles);
    }
    if (take_place(plan) == 0) {
        reset_signals();
        execve(plan->arguments.items[0], plan->arguments.items, plan->environment.items);
    }
    troubles.executing = errno;
    confess(report_fd, &troubles);
    _exit(EXIT_FAILURE);
}

/* A plan travels as a byte for each descriptor, this heading, and its strings with their NULs. */
struct heading {
    struct spawn_settings settings;
    size_t argument_count;
};

static void add_strings(struct buffer *out, const struct strings *strings)
{
    ARRAY_FOREACH(string, strings) {
        buffer_add(out, *string, strlen(*string) + 1);
    }
}

static int send_plan(int fd, const struct spawn_plan *plan)
{
    const struct heading heading = { plan->settings, plan->arguments.count };
    AUTO_BUFFER bytes = { 0 };

    for (int i = 0; i <= STREAM_COUNT; i++) {
        if (local_send(fd, "", 1, i < STREAM_COUNT ? plan->streams[i] : plan->folder_fd) < 0) {
            return -1;
        }
    }
    buffer_add(&bytes, &heading, sizeof(heading));
    add_strings(&bytes, &plan->arguments);
    add_strings(&bytes, &plan->environment);
    return file_write_all(fd, bytes.data, bytes.length) < 0 ? -1 : shutdown(fd, SHUT_WR);
}

/* The plan's strings are those in `bytes`. */
static int receive_plan(int fd, struct spawn_plan *plan, struct buffer *bytes)
{
    struct heading heading;
    struct error ignored;

    for (int i = 0; i <= STREAM_COUNT; i++) {
        struct local_extras extras;
        char byte = 0;

        if (local_receive(fd, &byte, 1, &extras) != 1) {
            return -1;
        }
        *(i < STREAM_COUNT ? &plan->streams[i] : &plan->folder_fd) = extras.passed_fd;
    }
    if (recv(fd, &heading, sizeof(heading), MSG_WAITALL) != sizeof(heading) ||
        file_read_fd(fd, "a plan", SIZE_MAX, bytes, &ignored) < 0) {
        return -1;
    }
    plan->settings = heading.settings;
    for (size_t at = 0; at < bytes->length; at += strlen(bytes->data + at) + 1) {
        const bool is_argument = plan->arguments.count < heading.argument_count;

        ARRAY_PUSH(is_argument ? &plan->arguments : &plan->environment, bytes->data + at);
    }
    return plan->arguments.count > 0 ? 0 : -1;
}

static void terminate_lists(struct spawn_plan *plan)
{
    (void)strings_terminated(&plan->arguments);
    (void)strings_terminated(&plan->environment);
}

static _Noreturn void stand_in_for_job(int fd, const struct account *user)
{
    struct spawn_plan plan = { 0 };
    struct buffer bytes = { 0 };
    struct error error;

    if (privilege_take_ids(user, &error) < 0 || receive_plan(fd, &plan, &bytes) < 0) {
        confess(fd, &(struct spawn_troubles){ .forking = EPERM });
        _exit(EXIT_FAILURE);
    }
    terminate_lists(&plan);
    become_job(&plan, fd);
}

int stand_in_start(struct stand_in *stand_in, const struct cgroup *cgroup,
                   const struct account *user, struct error *error)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        return error_set_errno(error, "cannot make a socket");
    }

    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    const pid_t pid = cgroup_fork(cgroup);

    if (pid < 0) {
        return error_set_errno(error, "cannot start a process in the job's cgroup");
    }
    if (pid == 0) {
        /* With a mount's device open, it could wait for ever for that mount. */
        (void)close_range(STREAM_COUNT, theirs - 1, 0);
        (void)close_range(theirs + 1, ~0U, 0);
        stand_in_for_job(theirs, user);
    }
    *stand_in = (struct stand_in){ pid, take_fd(&ours) };
    return 0;
}

static void reap(pid_t pid)
{
    (void)TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
}

void stand_in_dismiss(struct stand_in *stand_in)
{
    if (stand_in->pid != 0) {
        close_at(&stand_in->fd);
        reap(stand_in->pid);
        stand_in->pid = 0;
    }
}

/* A function of its own, so that the child's use of the stack harms no variable. */
static __attribute__((noinline)) pid_t vfork_job(const struct spawn_plan *plan, int report_fd)
{
    /* NOLINTBEGIN(clang-analyzer-*.vfork,clang-analyzer-*.Vfork): posix_spawn cannot bind */
    const pid_t pid = vfork();

    if (pid == 0) {
        become_job(plan, report_fd);
    }
    /* NOLINTEND(clang-analyzer-*.vfork,clang-analyzer-*.Vfork) */
    return pid;
}

/* No handler of ours may run in the child. */
static pid_t start_child(struct spawn_plan *plan, const struct cgroup *cgroup, int *report_fd)
{
    sigset_t all;
    sigset_t before;
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        return -1;
    }

    AUTO_CLOSE int theirs = ends[1];

    *report_fd = ends[0];
    terminate_lists(plan);
    sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, &before);

    const pid_t pid = cgroup ? cgroup_fork(cgroup) : vfork_job(plan, theirs);

    if (pid == 0) {
        become_job(plan, theirs);
    }
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    return pid;
}

pid_t spawn_job(struct spawn_plan *plan, const struct cgroup *cgroup, struct stand_in *stand_in,
                struct spawn_troubles *troubles)
{
    AUTO_CLOSE int report_fd = -1;
    const pid_t pid = stand_in->pid ? stand_in->pid : start_child(plan, cgroup, &report_fd);

    *troubles = (struct spawn_troubles){ 0 };
    if (pid < 0 || (stand_in->pid != 0 && send_plan(stand_in->fd, plan) < 0)) {
        troubles->forking = errno;
        return -1;
    }
    if (stand_in->pid != 0) {
        report_fd = take_fd(&stand_in->fd);
        stand_in->pid = 0;
    }
    /* The other end closes when the program starts. */
    while (TEMP_FAILURE_RETRY(recv(report_fd, troubles, sizeof(*troubles), MSG_WAITALL)) > 0) {
    }
    if (troubles->forking != 0 || troubles->executing != 0) {
        reap(pid);
        return -1;
    }
    return pid;
}
