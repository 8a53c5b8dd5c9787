#include "daemons/starter/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemons/starter/containment.h"
#include "daemons/starter/surroundings.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"
#include "lib/daemon/usher_protocol.h"
#include "lib/job/arguments.h"
#include "lib/job/visit.h"

enum {
    NICEST = 19,
    LONGEST_EXCUSE_BYTES = 800,
};

static void plan_release(struct spawn_plan *plan)
{
    close_at(&plan->folder_fd);
    for (int i = 0; i < STREAM_COUNT; i++) {
        close_at(&plan->streams[i]);
    }
    strings_release(&plan->arguments);
    strings_release(&plan->environment);
}

static const char *folder_of(const struct classad *job)
{
    return classad_string(job, "RemoteIwd", classad_string(job, "Iwd", "/"));
}

static const char *stream_path(const struct classad *job, int stream)
{
    static const char *const names[STREAM_COUNT] = { "In", "Out", "Err" };
    const char *path = classad_string(job, names[stream], "");

    return *path != '\0' ? path : "/dev/null";
}

static int open_stream(struct spawn_plan *plan, const struct classad *job, int stream,
                       struct launch_failure *failure)
{
    static const char *const roles[STREAM_COUNT] = { "input", "output", "error" };
    const char *path = stream_path(job, stream);
    const int erasure = classad_boolean(job, "KeepsStreams", false) ? 0 : O_TRUNC;
    const int access = stream == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_APPEND | erasure;
    int *fd = &plan->streams[stream];
    struct stat about;

    /* A FIFO must not keep the starter from its orders. Streams and jobs may share a file. */
    *fd = openat(plan->folder_fd, path, access | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666);
    if (*fd >= 0 && stream == STDIN_FILENO && fstat(*fd, &about) == 0 && S_ISFIFO(about.st_mode)) {
        close_at(fd); /* until its writer came, it would read as empty */
        errno = ENXIO;
    }
    if (*fd < 0 || fcntl(*fd, F_SETFL, access & O_APPEND) < 0) {
        AUTO_FREE char *full_path = path_join(folder_of(job), path);

        failure->code = stream == STDIN_FILENO ? HOLD_CANNOT_OPEN_INPUT : HOLD_CANNOT_OPEN_OUTPUT;
        return error_set_errno(&failure->error, "cannot open '%s' as standard %s%s", full_path,
                               roles[stream],
                               errno == ENXIO ? " (have the job open a FIFO itself)" : "");
    }
    return 0;
}

static int open_files(struct spawn_plan *plan, const struct classad *job,
                      struct launch_failure *failure)
{
    plan->folder_fd = open(folder_of(job), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (plan->folder_fd < 0) {
        failure->code = HOLD_BAD_INITIAL_FOLDER;
        return error_set_errno(&failure->error, "cannot enter the initial folder '%s'",
                               folder_of(job));
    }
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        if (open_stream(plan, job, stream, failure) < 0) {
            return -1;
        }
    }
    return 0;
}

static void read_numbers(const char *list, struct number_set *set)
{
    AUTO_STRINGS numbers = { 0 };

    text_split(list, ",", &numbers);
    ARRAY_FOREACH(text, &numbers) {
        int64_t number = 0;

        if (text_to_integer(*text, 0, CPU_LIMIT - 1, &number)) {
            CPU_SET_S(number, sizeof(set->bits), set->bits);
            set->count++;
        }
    }
}

static int niceness_for(const struct launch *launch)
{
    AUTO(expr) *formula = site_formula(launch->site, "JOB_RENICE_INCREMENT");
    int64_t increment = 0;

    if (formula != NULL && !job_is_local(launch->job)) {
        (void)value_to_integer(expr_evaluate(formula, launch->job, launch->slot), &increment);
    }
    return (int)MAX(0, MIN(increment, NICEST));
}

/* Only the soft limit is set, and a negative size asks for as much as the hard one allows. A
 * scheduler job keeps the daemons' own. */
static struct rlimit limit_for(const struct classad *job, int resource, const char *name,
                               int64_t usual_bytes)
{
    const int64_t bytes = classad_integer(job, name, usual_bytes);
    struct rlimit limit = { 0 };

    (void)getrlimit(resource, &limit);
    if (classad_integer(job, "JobUniverse", 0) != JOB_UNIVERSE_SCHEDULER ||
        classad_lookup(job, name) != NULL) {
        limit.rlim_cur = bytes < 0 ? limit.rlim_max : MIN((rlim_t)bytes, limit.rlim_max);
    }
    return limit;
}

static const char *hint_for(int number, const char *program)
{
    if (number == ENOENT && access(program, F_OK) == 0) {
        return " (the file exists, but not the interpreter or loader that it names)";
    }
    return number == ENOEXEC ? " (a script needs a #! line)" : "";
}

static int cannot_execute(const char *program, int number, struct error *error)
{
    const char *hint = hint_for(number, program);

    errno = number;
    return error_set_errno(error, "cannot execute '%s'%s", program, hint);
}

/* The wrapper may set the job's environment, or confine it, so it goes before an usher too. */
static void plan_usher(struct spawn_plan *plan, const struct launch *launch, const char *role)
{
    const char *wrapper = surroundings_wrapper(launch->site, launch->job);
    AUTO_FREE char *usher = path_beside_program(USHER_PROGRAM);

    if (wrapper != NULL) {
        strings_add(&plan->arguments, wrapper);
    }
    ARRAY_PUSH(&plan->arguments, access(usher, X_OK) == 0
                                     ? TAKE(usher)
                                     : xasprintf("/proc/self/fd/%d", containment()->usher_fd));
    strings_add(&plan->arguments, role);
}

/* Behind a wrapper, a missing program would look like a job that exited with 127. */
static int plan_command(struct spawn_plan *plan, const struct launch *launch, struct error *error)
{
    const char *wrapper = surroundings_wrapper(launch->site, launch->job);
    AUTO_FREE char *program =
        path_join(folder_of(launch->job), classad_string(launch->job, "Cmd", ""));

    if (classad_boolean(launch->job, "AwaitsVisitor", false)) {
        plan_usher(plan, launch, USHER_AS_HOST);
        ARRAY_PUSH(&plan->arguments,
                   path_join(classad_string(launch->slot, "CondorScratchDir", ""), VISITORS_FILE));
        return 0;
    }
    if (wrapper != NULL) {
        if (access(program, X_OK) < 0) {
            return cannot_execute(program, errno, error);
        }
        strings_add(&plan->arguments, wrapper);
    }
    strings_add(&plan->arguments, program);
    return arguments_from_ad(launch->job, &plan->arguments, error);
}

static int prepare_container(struct spawn_plan *plan, struct launch *launch,
                             struct launch_failure *failure)
{
    if (arguments_from_ad(launch->job, &plan->arguments, &failure->error) < 0) {
        return -1;
    }
    failure->code = HOLD_RUNTIME_FAILED;
    launch->container =
        container_enclose(launch->site, launch->job, launch->slot, plan, &failure->error);
    return launch->container ? 0 : -1;
}

static int plan_surroundings(struct spawn_plan *plan, const struct launch *launch,
                             struct error *error)
{
    struct spawn_settings *settings = &plan->settings;
    read_numbers(classad_string(launch->slot, "AssignedCpus", ""), &settings->cpus);
    read_numbers(classad_string(launch->slot, "AssignedMemoryNodes", ""), &settings->memory_nodes);
    settings->niceness = niceness_for(launch);
    settings->stack = limit_for(launch->job, RLIMIT_STACK, "StackSize", -1);
    settings->core = limit_for(launch->job, RLIMIT_CORE, "CoreSize", 0);
    return surroundings_environment(launch->site, launch->job, launch->slot, folder_of(launch->job),
                                    &plan->environment, error);
}

static int prepare(struct spawn_plan *plan, struct launch *launch, struct launch_failure *failure)
{
    if (open_files(plan, launch->job, failure) < 0) {
        return -1;
    }
    failure->code = HOLD_CANNOT_EXECUTE;
    if (plan_surroundings(plan, launch, &failure->error) < 0) {
        return -1;
    }
    return container_is_wanted(launch->slot) ? prepare_container(plan, launch, failure)
                                             : plan_command(plan, launch, &failure->error);
}

static pid_t start(struct spawn_plan *plan, struct launch *launch, struct launch_failure *failure)
{
    struct enclosure *enclosure = &launch->enclosure;
    struct spawn_troubles troubles;
    const pid_t pid = spawn_job(plan, enclosure->cgroup, &enclosure->stand_in, &troubles);

    if (troubles.binding != 0) {
        log_warning("cannot bind a job to its cores: %s", strerror(troubles.binding));
    }
    if (troubles.forking != 0) {
        failure->code = 0;
        errno = troubles.forking;
        error_set_errno(&failure->error, "cannot start a process for the job");
    } else if (troubles.executing != 0) {
        (void)cannot_execute(plan->arguments.items[0], troubles.executing, &failure->error);
        if (troubles.executing != E2BIG && surroundings_wrapper(launch->site, launch->job)) {
            failure->code = 0;
            error_prefix(&failure->error, "USER_JOB_WRAPPER");
        }
    }
    return pid;
}

static bool is_machines_fault(int number)
{
    return number == EAGAIN || number == ENOMEM || number == EMFILE || number == ENFILE;
}

pid_t launch_job(struct launch *launch, struct launch_failure *failure)
{
    __attribute__((cleanup(plan_release))) struct spawn_plan plan = { .folder_fd = -1,
                                                                      .streams = { -1, -1, -1 } };
    const pid_t pid = prepare(&plan, launch, failure) < 0 ? -1 : start(&plan, launch, failure);

    if (pid < 0 && is_machines_fault(failure->error.number)) {
        failure->code = 0;
    }
    return pid;
}

int launch_usher(const struct launch *launch, pid_t first, int call_fd, struct error *error)
{
    __attribute__((cleanup(plan_release))) struct spawn_plan plan = {
        .folder_fd = open(folder_of(launch->job), O_PATH | O_DIRECTORY | O_CLOEXEC),
        .streams = { fcntl(call_fd, F_DUPFD_CLOEXEC, 0), open("/dev/null", O_WRONLY | O_CLOEXEC),
                     open("/dev/null", O_WRONLY | O_CLOEXEC) },
        .lodging_fd = launch->lodging_fd,
    };
    struct spawn_troubles troubles;

    if (plan_surroundings(&plan, launch, error) < 0) {
        return -1;
    }
    ARRAY_PUSH(&plan.environment, xasprintf("_CONDOR_JOB_PIDS=%d", first));
    plan_usher(&plan, launch, USHER_AS_GUIDE);
    /* To turn a visitor away is no verdict on the job. */
    ARRAY_FOREACH(entry, &plan.environment) {
        if (text_after(*entry, WRAPPER_ERROR_VARIABLE "=") != NULL) {
            free(*entry);
            *entry = xstrdup(WRAPPER_ERROR_VARIABLE "=/dev/null");
        }
    }
    if (spawn_job(&plan, plan.lodging_fd ? NULL : launch->enclosure.cgroup, &(struct stand_in){ 0 },
                  &troubles) < 0) {
        errno = troubles.forking ?: troubles.executing;
        return error_set_errno(error, "cannot run %s in %s", plan.arguments.items[0],
                               folder_of(launch->job));
    }
    return 0;
}

int launch_check_wrapper(const struct launch *launch, struct error *error)
{
    if (surroundings_wrapper(launch->site, launch->job) == NULL) {
        return 0;
    }

    AUTO_FREE char *path =
        path_join(classad_string(launch->slot, "CondorScratchDir", ""), WRAPPER_ERROR_FILE);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    char excuse[LONGEST_EXCUSE_BYTES] = "";

    if (fd < 0 || read(fd, excuse, sizeof(excuse) - 1) < 0) {
        return 0;
    }
    error_set(error, "USER_JOB_WRAPPER has failed: %s", text_trim(excuse));
    log_warning("%s", error->message);
    return -1;
}
