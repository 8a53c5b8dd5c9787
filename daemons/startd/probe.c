#include "daemons/startd/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/classad/report_reader.h"
#include "lib/daemon/log.h"
#include "lib/daemon/loop.h"
#include "lib/daemon/process.h"

enum {
    READ_BYTES = 64 * 1024,
    /* A pipe holds no more than this many, so that is all that can be left at an exit. */
    LAST_READS = 16,
};

struct probe {
    struct probe_plan plan; /* its functions are NULL once it is abandoned */
    char *label;
    char *prefix;
    pid_t pid;
    int pid_fd;
    int output_fd;
    struct watch *exit;
    struct watch *output;
    struct report_reader reader;
};

static void on_ad(const char *tag, struct classad *ad, void *context)
{
    const struct probe *probe = context;

    if (probe->plan.take_ad != NULL) {
        probe->plan.take_ad(tag, ad, probe->plan.context);
    }
}

static void on_bad_line(const struct error *why, void *context)
{
    log_warning("a line from %s is passed over: %s", ((const struct probe *)context)->label,
                why->message);
}

/* False if there is nothing more for now. */
static bool read_output(struct probe *probe)
{
    char bytes[READ_BYTES];
    const ssize_t count = read(probe->output_fd, bytes, sizeof(bytes));

    if (count > 0) {
        report_reader_feed(&probe->reader, bytes, count);
    } else if (count == 0) {
        watch_enable(probe->output, false);
    }
    return count > 0;
}

static void on_output(void *context)
{
    (void)read_output(context);
}

static void on_exited(void *context)
{
    struct probe *probe = context;
    const struct probe_plan plan = probe->plan;
    int wait_status = 0;

    /* Until it is reaped, its id can be no other group's. */
    probe_signal(probe, SIGKILL);
    (void)waitpid(probe->pid, &wait_status, 0);
    for (int i = 0; i < LAST_READS && read_output(probe); i++) {
    }
    report_reader_end(&probe->reader, WIFSIGNALED(wait_status));
    if (wait_status != 0 && plan.ended != NULL) {
        AUTO_FREE char *end = process_describe_end(wait_status);

        log_warning("%s %s", probe->label, end);
    }
    watch_free(probe->exit);
    watch_free(probe->output);
    close_at(&probe->pid_fd);
    close_at(&probe->output_fd);
    free(probe->label);
    free(probe->prefix);
    free(probe);
    if (plan.ended != NULL) {
        plan.ended(plan.context);
    }
}

static bool is_set_in(const struct strings *entries, const char *entry)
{
    ARRAY_FOREACH(other, entries) {
        if (strncmp(*other, entry, strcspn(entry, "=") + 1) == 0) {
            return true;
        }
    }
    return false;
}

static int spawn(const struct probe_plan *plan, int output_fd, pid_t *pid)
{
    AUTO_STRINGS environment = { 0 };
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;

    for (size_t i = 0; plan->environment != NULL && i < plan->environment->count; i++) {
        strings_add(&environment, plan->environment->items[i]);
    }
    for (char **entry = environ; *entry != NULL; entry++) {
        if (!is_set_in(&environment, *entry)) {
            strings_add(&environment, *entry);
        }
    }
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    if (plan->folder != NULL) {
        posix_spawn_file_actions_addchdir_np(&actions, plan->folder);
    }

    const int failure =
        posix_spawn(pid, plan->arguments->items[0], &actions, &attributes,
                    strings_terminated(plan->arguments), strings_terminated(&environment));

    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = failure;
    return failure == 0 ? 0 : -1;
}

struct probe *probe_start(const struct probe_plan *plan, struct error *error)
{
    int ends[2] = { -1, -1 };
    pid_t pid = 0;
    const int status = pipe2(ends, O_CLOEXEC) < 0 ? -1 : spawn(plan, ends[1], &pid);
    AUTO_CLOSE int our_end = ends[0];
    AUTO_CLOSE int their_end = ends[1];
    const int pid_fd = status < 0 ? -1 : (int)syscall(SYS_pidfd_open, pid, 0);

    if (pid_fd < 0) {
        error_set_errno(error, "cannot run %s for %s", plan->arguments->items[0], plan->label);
        if (status == 0) {
            (void)kill(-pid, SIGKILL);
            (void)waitpid(pid, NULL, 0);
        }
        return NULL;
    }

    struct probe *probe = NEW(struct probe);

    ASSERT(fcntl(our_end, F_SETFL, O_NONBLOCK) == 0);
    *probe = (struct probe){
        .plan = { .context = plan->context, .take_ad = plan->take_ad, .ended = plan->ended },
        .label = xstrdup(plan->label),
        .prefix = xstrdup(plan->prefix),
        .pid = pid,
        .pid_fd = pid_fd,
        .exit = watch_new(pid_fd, WATCH_READ, on_exited, probe),
        .output = watch_new(our_end, WATCH_READ, on_output, probe),
    };
    probe->output_fd = take_fd(&our_end);
    probe->reader = (struct report_reader){ probe->prefix, on_ad, on_bad_line, .context = probe };
    watch_enable(probe->exit, true);
    watch_enable(probe->output, true);
    return probe;
}

void probe_signal(const struct probe *probe, int number)
{
    (void)kill(number == SIGKILL ? -probe->pid : probe->pid, number);
}

void probe_abandon(struct probe *probe)
{
    if (probe != NULL) {
        probe->plan = (struct probe_plan){ 0 };
        probe_signal(probe, SIGKILL);
    }
}
