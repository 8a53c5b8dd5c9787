#include "daemons/starter/family.h"

#include <errno.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "daemons/starter/census.h"
#include "daemons/starter/meter.h"
#include "daemons/starter/overrun.h"
#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"
#include "lib/daemon/process.h"
#include "lib/daemon/runtime.h"
#include "lib/daemon/usher_call.h"

/* At a shutdown, init sends SIGTERM to every process, in no order. A job that ends this close to
 * our own SIGTERM has not finished, and one that looks killed by it waits a moment for ours to
 * come. */
enum {
    SHUTDOWN_WINDOW_MS = 2000,
    SHUTDOWN_WAIT_MS = 100,
    SHELL_SIGNAL_BASE = 128
};

enum {
    STOP_ROUNDS = 5 /* a round of SIGSTOP misses a child that is just being born */
};

struct family {
    struct family_owner owner;
    struct timer *report;
    int64_t terminated_ms; /* when this process last got SIGTERM, or 0 */
    struct launch launch;
    bool has_processes;
    struct meter *meter; /* while it has those; in a container, once the usher is ready */
    pid_t first;         /* 0 once it has been reaped */
    int wait_status;
    bool is_suspended;
    bool is_over_disk;
    int64_t end_ms;
    struct classad *result; /* until it is reported */

    /* In a container, the first process is the runtime. */
    struct watch *usher;
    struct usher_report latest;
    bool has_started;
    bool is_killed;
};

static enum shortage memory_shortage(const struct family *family)
{
    const struct cgroup *cgroup = family->launch.enclosure.cgroup;

    return cgroup_has_memory(cgroup) ? cgroup_shortage(cgroup) : SHORTAGE_NONE;
}

/* Fails unless the wait status is the job's own. */
static int judge_container(const struct family *family, struct launch_failure *failure)
{
    const struct container *container = family->launch.container;

    if (container == NULL || family->latest.news == USHER_ENDED ||
        (family->is_killed && family->has_started)) {
        return 0;
    }
    errno = family->latest.value;
    if (family->latest.news == USHER_NO_PROGRAM) {
        failure->code = HOLD_CANNOT_EXECUTE;
        return error_set_errno(&failure->error, "cannot execute '%s' in the container%s",
                               container->program,
                               errno == ENOENT    ? " (it, or its interpreter or loader)"
                               : errno == ENOEXEC ? " (a script needs a #! line)"
                                                  : "");
    }
    if (family->latest.news == USHER_NO_FOLDER) {
        failure->code = HOLD_BAD_INITIAL_FOLDER;
        return error_set_errno(&failure->error, "cannot enter '%s' in the container",
                               container->folder);
    }

    AUTO_FREE char *complaint = runtime_complaint(container->complaint_fd, family->wait_status);

    failure->code = HOLD_RUNTIME_FAILED;
    return error_set(&failure->error, "the container runtime %s %s: %s",
                     classad_string(family->launch.slot, "ContainerRuntime", ""),
                     family->has_started ? "ended before the job did" : "could not start the job",
                     complaint);
}

static void judge_end(const struct family *family, struct classad *result)
{
    const struct launch *launch = &family->launch;
    const enum shortage shortage = memory_shortage(family);
    struct launch_failure failure;
    struct error error;

    if (shortage != SHORTAGE_NONE) {
        overrun_of_memory(result, launch->job, launch->slot, shortage,
                          launch->enclosure.memory_limit_mib);
    } else if (family->is_over_disk) {
        overrun_of_disk(result, launch->job, launch->slot);
    } else if (family->terminated_ms > 0 &&
               family->end_ms - family->terminated_ms < SHUTDOWN_WINDOW_MS) {
        classad_set_integer(result, "Outcome", RUN_EVICTED);
        classad_set_string(result, "Reason", "the execute host's processes were told to terminate");
    } else if (launch_check_wrapper(launch, &error) < 0) {
        classad_set_integer(result, "Outcome", RUN_REFUSED);
        classad_set_string(result, "Reason", error.message);
    } else if (judge_container(family, &failure) < 0) {
        AUTO(classad) *hold = result_of_failure((int)failure.code, &failure.error);

        classad_update(result, hold);
    } else {
        classad_set_integer(result, "Outcome", RUN_EXITED);
    }
}

static void conclude(struct family *family, struct classad *result)
{
    enclosure_release(&family->launch.enclosure);
    container_free(TAKE(family->launch.container));
    classad_unref(TAKE(family->launch.job));
    classad_unref(TAKE(family->launch.slot));
    family->owner.ended(result, family->owner.context);
}

static void report_end(void *context)
{
    struct family *family = context;
    AUTO(classad) *result = TAKE(family->result);
    const bool by_signal = WIFSIGNALED(family->wait_status);

    judge_end(family, result);
    classad_set_boolean(result, "ExitBySignal", by_signal);
    if (by_signal) {
        classad_set_integer(result, "ExitSignal", WTERMSIG(family->wait_status));
        classad_set_boolean(result, "JobCoreDumped", WCOREDUMP(family->wait_status) != 0);
    } else {
        classad_set_integer(result, "ExitCode", WEXITSTATUS(family->wait_status));
    }
    conclude(family, result);
}

static bool looks_terminated(int wait_status)
{
    const int number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status)
                                                : WEXITSTATUS(wait_status) - SHELL_SIGNAL_BASE;

    return number == SIGTERM || number == SIGHUP;
}

static void kill_the_rest(const struct family *family)
{
    if (family->launch.enclosure.cgroup != NULL) {
        cgroup_kill(family->launch.enclosure.cgroup);
    }
    (void)process_kill_strays(NULL, NULL);
}

static loop_fn hear_usher;

static void note_all_gone(struct family *family)
{
    family->has_processes = false;
    family->end_ms = clock_steady_ms();
    family->result = classad_new();
    if (family->usher != NULL) {
        hear_usher(family);
        watch_free(TAKE(family->usher));
    }
    if (family->latest.news == USHER_ENDED) {
        family->wait_status = family->latest.value;
        meter_note_contents(family->meter, &family->latest.usage);
    }
    if (family->meter != NULL) {
        meter_finish(TAKE(family->meter), family->result);
    }
    if (looks_terminated(family->wait_status)) {
        timer_after(family->report, SHUTDOWN_WAIT_MS);
    } else {
        timer_soon(family->report);
    }
}

static void on_child(void *context)
{
    struct family *family = context;
    struct rusage usage;
    int wait_status = 0;
    pid_t pid = 0;

    if (!family->has_processes) {
        return;
    }
    while ((pid = wait4(-1, &wait_status, WNOHANG | __WALL, &usage)) > 0) {
        if (family->meter != NULL) {
            meter_note_reaped(family->meter, pid, &usage);
        }
        if (pid == family->first) {
            family->first = 0;
            family->wait_status = wait_status;
        }
    }
    if (family->first != 0) {
        return;
    }
    if (pid == 0) {
        kill_the_rest(family);
    } else {
        note_all_gone(family);
    }
}

static bool has_outgrown_disk(const struct family *family)
{
    const struct launch *launch = &family->launch;

    return config_boolean(launch->site->config, "STARTD_ENFORCE_DISK_LIMITS") &&
           meter_disk_kib(family->meter) > classad_integer(launch->slot, "Disk", INT64_MAX);
}

/* A job of which the kernel has killed a part must not go on, and look as if it had succeeded. */
static void on_looked(bool has_news, void *context)
{
    struct family *family = context;

    family->is_over_disk |= has_outgrown_disk(family);
    if (family->is_over_disk || memory_shortage(family) != SHORTAGE_NONE) {
        family_signal(family, SIGKILL);
    } else if (has_news && family->owner.measured != NULL) {
        AUTO(classad) *usage = classad_new();

        meter_describe(family->meter, usage);
        classad_set_boolean(usage, "Suspended", family->is_suspended);
        family->owner.measured(usage, family->owner.context);
    }
}

static void on_terminate(void *context)
{
    ((struct family *)context)->terminated_ms = clock_steady_ms();
}

struct family *family_new(const struct family_owner *owner)
{
    struct family *family = NEW(struct family);

    family->owner = *owner;
    family->report = timer_new(report_end, family);
    process_adopt_orphans();
    loop_on_signal(SIGTERM, on_terminate, family);
    loop_on_signal(SIGCHLD, on_child, family);
    return family;
}

struct classad *result_of_failure(int hold_code, const struct error *why)
{
    struct classad *result = classad_new();

    classad_set_integer(result, "Outcome", hold_code != 0 ? RUN_FAILED : RUN_REFUSED);
    classad_set_string(result, "Reason", why->message);
    classad_set_integer(result, "HoldReasonCode", hold_code);
    classad_set_integer(result, "HoldReasonSubCode", why->number);
    return result;
}

static int64_t longest_silence_ms(struct config *config)
{
    const int64_t starter_s = config_integer(config, "STARTER_UPDATE_INTERVAL");
    const int64_t shadow_s = config_integer(config, "SHADOW_QUEUE_UPDATE_INTERVAL");

    return 1000 * MIN(starter_s, shadow_s);
}

static void start_meter(struct family *family, int64_t start_ms)
{
    const struct launch *launch = &family->launch;

    family->meter = meter_new(&(struct meter_plan){
        .cgroup = launch->enclosure.cgroup,
        .scratch = classad_string(launch->slot, "CondorScratchDir", ""),
        .first = family->first,
        .is_beneath_runtime = launch->container != NULL,
        .start_ms = start_ms,
        .longest_silence_ms = longest_silence_ms(launch->site->config),
        .context = family,
        .looked = on_looked,
    });
}

/* What comes from a container may be the job's own doing, so only the next step is believed. Once
 * the job has ended, nothing is gained by waiting for the runtime. */
static void hear_usher(void *context)
{
    struct family *family = context;
    const int call_fd = family->launch.container->call_fd;
    struct usher_report report;
    int status = 0;

    while (family->latest.news <= USHER_STARTED &&
           (status = usher_next_report(call_fd, &report)) > 0) {
        if (family->meter == NULL && report.news == USHER_READY) {
            start_meter(family, clock_steady_ms());
            usher_signal(call_fd, 0);
        } else if (family->meter != NULL && report.news > family->latest.news &&
                   report.news <= USHER_ENDED &&
                   family->has_started == (report.news == USHER_ENDED)) {
            family->latest = report;
        } else {
            status = -1;
            break;
        }
        if (report.news == USHER_STARTED) {
            family->has_started = true;
            family->owner.started(family->owner.context);
        }
    }
    watch_enable(family->usher, status == 0 && family->latest.news <= USHER_STARTED);
    if (family->latest.news > USHER_STARTED && family->first != 0) {
        (void)kill(family->first, SIGKILL);
    }
}

void family_launch(struct family *family, const struct launch *launch)
{
    struct launch_failure failure;

    *family =
        (struct family){ .owner = family->owner, .report = family->report, .launch = *launch };
    classad_ref(launch->job);
    classad_ref(launch->slot);
    /* What other children have used is not the job's. */
    while (waitpid(-1, NULL, WNOHANG | __WALL) > 0) {
    }

    const int64_t start_ms = clock_steady_ms();
    const pid_t pid = launch_job(&family->launch, &failure);

    if (pid < 0) {
        AUTO(classad) *result = result_of_failure((int)failure.code, &failure.error);

        conclude(family, result);
        return;
    }
    family->first = pid;
    family->has_processes = true;
    if (family->launch.container != NULL) {
        family->usher =
            watch_new(family->launch.container->call_fd, WATCH_READ, hear_usher, family);
        watch_enable(family->usher, true);
    } else {
        start_meter(family, start_ms);
        family->owner.started(family->owner.context);
    }
}

/* A process that is born frozen would be waited for. */
void family_visit(const struct family *family, int call_fd)
{
    AUTO_CLOSE int fd = call_fd;
    struct error error;

    if (fd >= 0 && family->first != 0 && !family->is_suspended &&
        launch_usher(&family->launch, family->first, fd, &error) < 0) {
        log_warning("a job cannot be entered: %s", error.message);
    }
}

void family_suspend(struct family *family, bool is_suspended)
{
    const struct cgroup *cgroup = family->launch.enclosure.cgroup;

    if (family->meter == NULL || family->is_suspended == is_suspended) {
        return;
    }
    if (cgroup != NULL) {
        cgroup_freeze(cgroup, is_suspended);
    } else if (is_suspended) {
        for (int round = 0; round < STOP_ROUNDS && census_signal(SIGSTOP) > 0; round++) {
        }
    } else {
        (void)census_signal(SIGCONT);
    }
    family->is_suspended = is_suspended;
    meter_note_suspension(family->meter, is_suspended);
}

void family_signal(struct family *family, int number)
{
    if (family->first == 0) {
        return;
    }
    if (family->usher == NULL) {
        (void)kill(family->first, number);
    } else if (family->meter != NULL && number != SIGKILL) {
        usher_signal(family->launch.container->call_fd, number);
    } else if (number != SIGCONT) {
        family->is_killed = true;
        (void)kill(family->first, SIGKILL);
    }
}
