/* kuntur_usher - starts programs for a starter in a place that the starter cannot reach: inside a
 * container, or beside a running job. lib/daemon/usher_protocol.h has what the two say.
 *
 * A runtime turns a signal into an exit status, and its own failure into another. So the job is
 * this program's child, which tells the three apart. It is static, since it runs in any image. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/daemon/usher_protocol.h"

enum {
    AWAIT_MS = 180 * 1000,
    AWAIT_STEP_MS = 50,
};

struct call {
    int fd;
    int streams[USHER_STREAM_COUNT];
    struct usher_heading heading;
    const char *folder;
    const char *spare;
    char **arguments;
    pid_t pid;
};

static void report(const struct call *call, enum usher_news news, int value)
{
    struct usher_report packet = { .news = news, .value = value };

    (void)getrusage(RUSAGE_CHILDREN, &packet.usage);
    (void)send(call->fd, &packet, sizeof(packet), MSG_NOSIGNAL);
}

static _Noreturn void give_up(const char *action)
{
    (void)fprintf(stderr, USHER_PROGRAM ": cannot %s: %s\n", action, strerror(errno));
    _exit(EXIT_FAILURE);
}

static int receive_fd(int call_fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message = { .msg_iov = &(struct iovec){ &(char){ 0 }, 1 },
                              .msg_iovlen = 1,
                              .msg_control = control,
                              .msg_controllen = sizeof(control) };
    int fd = -1;

    if (recvmsg(call_fd, &message, MSG_CMSG_CLOEXEC) != 1 || CMSG_FIRSTHDR(&message) == NULL) {
        give_up("receive a descriptor");
    }
    memcpy(&fd, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof(fd));
    return fd;
}

static char *take_string(char **cursor)
{
    char *string = *cursor;

    *cursor += strlen(string) + 1;
    return string;
}

/* The environment becomes this process's own, and so that of later calls too. */
static void receive_plan(struct call *call)
{
    for (int stream = 0; stream < USHER_STREAM_COUNT; stream++) {
        call->streams[stream] = receive_fd(call->fd);
    }

    const int plan_fd = receive_fd(call->fd);
    const off_t size = lseek(plan_fd, 0, SEEK_END);
    char *plan = mmap(NULL, size, PROT_READ, MAP_PRIVATE, plan_fd, 0);

    if (plan == MAP_FAILED) {
        give_up("read the plan");
    }
    (void)close(plan_fd);
    memcpy(&call->heading, plan, sizeof(call->heading));

    char *cursor = plan + sizeof(call->heading);

    call->folder = take_string(&cursor);
    call->spare = take_string(&cursor);
    call->arguments = calloc(call->heading.argument_count + 1, sizeof(char *));
    if (call->arguments == NULL || call->heading.argument_count == 0) {
        give_up("read the arguments");
    }
    for (size_t i = 0; i < call->heading.argument_count; i++) {
        call->arguments[i] = take_string(&cursor);
    }
    while (cursor < plan + size) {
        (void)putenv(take_string(&cursor));
    }
}

static void map_id(const char *path, unsigned id)
{
    const int fd = open(path, O_WRONLY | O_CLOEXEC);

    if (fd < 0 || dprintf(fd, "%u %u 1", id, id) < 0) {
        give_up("keep its ids in a user namespace");
    }
    (void)close(fd);
}

/* Apptainer has no option for it. Where there are no user namespaces, the runtime's size stays. */
static void size_shared_memory(int64_t bytes)
{
    const uid_t uid = geteuid();
    const gid_t gid = getegid();
    struct statvfs now;
    char options[64];

    if (bytes == 0 || statvfs("/dev/shm", &now) < 0 ||
        (int64_t)(now.f_blocks * now.f_frsize) == bytes ||
        unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0) {
        return;
    }

    const int fd = open("/proc/self/setgroups", O_WRONLY | O_CLOEXEC);

    (void)dprintf(fd, "deny");
    (void)close(fd);
    map_id("/proc/self/uid_map", uid);
    map_id("/proc/self/gid_map", gid);
    (void)snprintf(options, sizeof(options), "mode=1777,size=%lld", (long long)bytes);
    (void)mount("tmpfs", "/dev/shm", "tmpfs", MS_NOSUID | MS_NODEV, options);
}

static void execute(const struct call *call)
{
    const char *program = call->arguments[0];
    sigset_t none;

    for (int stream = 0; stream < USHER_STREAM_COUNT; stream++) {
        if (dup2(call->streams[stream], stream) < 0) {
            return;
        }
    }
    (void)close_range(USHER_STREAM_COUNT, ~0U, CLOSE_RANGE_CLOEXEC);
    (void)setsid();
    if (isatty(STDIN_FILENO)) {
        (void)ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    }
    for (int number = 1; number < NSIG; number++) {
        (void)signal(number, SIG_DFL);
    }
    sigemptyset(&none);
    (void)sigprocmask(SIG_SETMASK, &none, NULL);
    if (*call->spare != '\0' && access(program, F_OK) < 0) {
        program = call->spare;
    }
    (strchr(program, '/') != NULL ? execv : execvp)(program, call->arguments);
}

static void start(struct call *call)
{
    int ends[2];
    int number = 0;

    if (*call->folder != '\0' && chdir(call->folder) < 0) {
        report(call, USHER_NO_FOLDER, errno);
        _exit(EXIT_FAILURE);
    }
    if (pipe2(ends, O_CLOEXEC) < 0 || (call->pid = fork()) < 0) {
        give_up("start a process");
    }
    if (call->pid == 0) {
        execute(call);
        (void)!write(ends[1], &errno, sizeof(errno));
        _exit(EXIT_FAILURE);
    }
    (void)close(ends[1]);
    if (read(ends[0], &number, sizeof(number)) > 0) {
        report(call, USHER_NO_PROGRAM, number);
        _exit(EXIT_FAILURE);
    }
    (void)close(ends[0]);
    for (int stream = 0; stream < USHER_STREAM_COUNT; stream++) {
        (void)close(call->streams[stream]);
    }
    report(call, USHER_STARTED, 0);
}

static struct call take_call(int fd)
{
    struct call call = { .fd = fd };
    char go = 0;

    receive_plan(&call);
    size_shared_memory(call.heading.shared_memory_bytes);
    report(&call, USHER_READY, 0);
    if (read(fd, &go, 1) != 1) {
        _exit(EXIT_FAILURE);
    }
    start(&call);
    return call;
}

/* An init's exit would take the rest with it, and their usage would be lost. */
static void reap(const struct call *call, int signal_fd)
{
    struct signalfd_siginfo ignored;
    int wait_status = 0;

    (void)!read(signal_fd, &ignored, sizeof(ignored));
    for (pid_t pid; (pid = waitpid(-1, &wait_status, WNOHANG | __WALL)) > 0;) {
        if (pid == call->pid) {
            while (getpid() == 1 && kill(-1, SIGKILL) == 0 && waitpid(-1, NULL, __WALL) > 0) {
            }
            report(call, USHER_ENDED, wait_status);
            _exit(EXIT_SUCCESS);
        }
    }
}

static void hear_caller(const struct call *call)
{
    unsigned char number = 0;

    if (read(call->fd, &number, 1) != 1) {
        (void)kill(-call->pid, SIGHUP);
        _exit(EXIT_FAILURE);
    }
    (void)kill(call->pid, number);
}

/* Exits with the call's program. Returns only in a new process, with a call from `listener`. */
static int attend(const struct call *call, int listener)
{
    sigset_t children;

    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);

    struct pollfd inputs[] = {
        { signalfd(-1, &children, SFD_CLOEXEC), POLLIN, 0 },
        { call->fd, POLLIN, 0 },
        { listener, POLLIN, 0 },
    };

    while (inputs[0].fd >= 0 && TEMP_FAILURE_RETRY(poll(inputs, 3, -1)) > 0) {
        if (inputs[0].revents != 0) {
            reap(call, inputs[0].fd);
        }
        if (inputs[1].revents != 0) {
            hear_caller(call);
        }

        const int fd = inputs[2].revents != 0 ? accept4(listener, NULL, NULL, SOCK_CLOEXEC) : -1;

        if (fd >= 0 && fork() == 0) {
            (void)close(call->fd);
            return fd;
        }
        if (fd >= 0) {
            (void)close(fd);
        }
    }
    give_up("wait");
}

static int be_init(void)
{
    const int fd = accept4(STDIN_FILENO, NULL, NULL, SOCK_CLOEXEC);
    char pid[32];

    if (fd < 0) {
        give_up("hear its starter");
    }
    (void)prctl(PR_SET_CHILD_SUBREAPER, 1);

    const struct call job = take_call(fd);

    (void)snprintf(pid, sizeof(pid), "%d", job.pid);
    (void)setenv("_CONDOR_JOB_PIDS", pid, true);
    return attend(&job, STDIN_FILENO); /* NOLINT(clang-analyzer-unix.Malloc): it stays in use */
}

/* Each visitor holds a shared lock on the file, which is empty until the first has that. */
static int await_visitors(const char *path)
{
    struct stat status;

    for (int waited_ms = 0; stat(path, &status) < 0 || status.st_size == 0;
         waited_ms += AWAIT_STEP_MS) {
        if (waited_ms >= AWAIT_MS) {
            return EXIT_SUCCESS;
        }
        (void)usleep(1000 * AWAIT_STEP_MS);
    }
    return flock(open(path, O_RDWR | O_CLOEXEC), LOCK_EX) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    const char *role = argc > 1 ? argv[1] : "";
    const bool is_init = strcmp(role, USHER_AS_INIT) == 0;
    sigset_t all;

    if (strcmp(role, USHER_AS_TEST) == 0) {
        return USHER_TEST_STATUS;
    }
    if (strcmp(role, USHER_AS_HOST) == 0 && argc == 3) {
        return await_visitors(argv[2]);
    }
    if (!is_init && strcmp(role, USHER_AS_GUIDE) != 0) {
        (void)fputs("ERROR: " USHER_PROGRAM " is for condor_starter to run\n", stderr);
        return EXIT_FAILURE;
    }
    sigfillset(&all);
    (void)sigprocmask(SIG_SETMASK, &all, NULL);

    const struct call visit = take_call(is_init ? be_init() : STDIN_FILENO);

    return attend(&visit, -1); /* NOLINT(clang-analyzer-unix.Malloc): it stays in use */
}
