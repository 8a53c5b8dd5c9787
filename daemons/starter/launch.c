#include "daemons/starter/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

#include "daemons/starter/surroundings.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"
#include "lib/job/arguments.h"

enum {
    STREAM_COUNT = 3,
    CPU_LIMIT = 8192
};

struct plan {
    char *folder;
    int folder_fd;
    int streams[STREAM_COUNT];
    struct strings arguments;
    struct strings environment;
};

struct cpu_mask {
    cpu_set_t sets[CPU_LIMIT / CPU_SETSIZE];
};

static void plan_release(struct plan *plan)
{
    free(plan->folder);
    close_at(&plan->folder_fd);
    for (int i = 0; i < STREAM_COUNT; i++) {
        close_at(&plan->streams[i]);
    }
    strings_release(&plan->arguments);
    strings_release(&plan->environment);
}

static const char *stream_path(const struct classad *job, int stream)
{
    static const char *const names[STREAM_COUNT] = { "In", "Out", "Err" };
    const char *path = classad_string(job, names[stream], "");

    return *path != '\0' ? path : "/dev/null";
}

static int open_stream(struct plan *plan, const struct classad *job, int stream,
                       struct launch_failure *failure)
{
    static const char *const roles[STREAM_COUNT] = { "input", "output", "error" };
    const char *path = stream_path(job, stream);
    const int erasure = classad_boolean(job, "KeepsStreams", false) ? 0 : O_TRUNC;
    const int access = stream == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_APPEND | erasure;
    int *fd = &plan->streams[stream];

    /* Opening a FIFO must not keep the starter from its orders. Streams and jobs may share a file.
     */
    *fd = openat(plan->folder_fd, path, access | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666);
    if (*fd < 0 || fcntl(*fd, F_SETFL, access & O_APPEND) < 0) {
        AUTO_FREE char *full_path = path_join(plan->folder, path);

        failure->code = stream == STDIN_FILENO ? HOLD_CANNOT_OPEN_INPUT : HOLD_CANNOT_OPEN_OUTPUT;
        return error_set_errno(&failure->error, "cannot open '%s' as standard %s", full_path,
                               roles[stream]);
    }
    return 0;
}

static int prepare(struct plan *plan, const struct classad *job, const struct classad *slot,
                   struct launch_failure *failure)
{
    const char *initial_folder = classad_string(job, "Iwd", "/");

    plan->folder = xstrdup(classad_string(job, "RemoteIwd", initial_folder));
    plan->folder_fd = open(plan->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (plan->folder_fd < 0) {
        failure->code = HOLD_BAD_INITIAL_FOLDER;
        return error_set_errno(&failure->error, "cannot enter the initial folder '%s'",
                               plan->folder);
    }
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        if (open_stream(plan, job, stream, failure) < 0) {
            return -1;
        }
    }
    failure->code = HOLD_CANNOT_EXECUTE;
    ARRAY_PUSH(&plan->arguments, path_join(plan->folder, classad_string(job, "Cmd", "")));
    if (arguments_from_ad(job, &plan->arguments, &failure->error) < 0) {
        return -1;
    }
    return surroundings_environment(job, slot, plan->folder, &plan->environment, &failure->error);
}

/* A child inherits its parent's cores. True if this process now has the job's, and `before` its
 * own. */
static bool borrow_cores(const struct classad *slot, struct cpu_mask *before)
{
    AUTO_STRINGS numbers = { 0 };
    struct cpu_mask mask = { 0 };
    struct error error;

    text_split(classad_string(slot, "AssignedCpus", ""), ",", &numbers);
    ARRAY_FOREACH(number, &numbers) {
        int64_t cpu = 0;

        if (text_to_integer(*number, 0, CPU_LIMIT - 1, &cpu)) {
            CPU_SET_S(cpu, sizeof(mask), mask.sets);
        }
    }
    if (numbers.count > 0 && (sched_getaffinity(0, sizeof(*before), before->sets) < 0 ||
                              sched_setaffinity(0, sizeof(mask), mask.sets) < 0)) {
        error_set_errno(&error, "cannot bind a job to its cores");
        log_warning("%s", error.message);
        return false;
    }
    return numbers.count > 0;
}

/* Returns an errno, as posix_spawn does. */
static int spawn(struct plan *plan, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;
    sigset_t none;

    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addfchdir_np(&actions, plan->folder_fd);
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        posix_spawn_file_actions_adddup2(&actions, plan->streams[stream], stream);
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, STREAM_COUNT);

    const int failure =
        posix_spawn(pid, plan->arguments.items[0], &actions, &attributes,
                    strings_terminated(&plan->arguments), strings_terminated(&plan->environment));

    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static const char *hint_for(int number, const char *program)
{
    if (number == ENOENT && access(program, F_OK) == 0) {
        return " (the file exists, but not the interpreter or loader that it names)";
    }
    return number == ENOEXEC ? " (a script needs a #! line)" : "";
}

pid_t launch_job(const struct classad *job, const struct classad *slot,
                 struct launch_failure *failure)
{
    __attribute__((cleanup(plan_release))) struct plan plan = { .folder_fd = -1,
                                                                .streams = { -1, -1, -1 } };
    struct cpu_mask own_cores;
    pid_t pid = -1;

    if (prepare(&plan, job, slot, failure) < 0) {
        return -1;
    }

    const bool is_bound = borrow_cores(slot, &own_cores);
    const int number = spawn(&plan, &pid);

    if (is_bound) {
        (void)sched_setaffinity(0, sizeof(own_cores), own_cores.sets);
    }
    if (number != 0) {
        const char *hint = hint_for(number, plan.arguments.items[0]);

        errno = number;
        return error_set_errno(&failure->error, "cannot execute '%s'%s", plan.arguments.items[0],
                               hint);
    }
    return pid;
}
