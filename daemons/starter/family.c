#include "daemons/starter/family.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "daemons/starter/launch.h"
#include "lib/base/clock.h"
#include "lib/daemon/process.h"

/* At a shutdown, init sends SIGTERM to every process, in no order. A job that ends this close to
 * our own SIGTERM has not finished, and one that looks killed by it waits a moment for ours to
 * come. */
enum {
    SHUTDOWN_WINDOW_MS = 2000,
    SHUTDOWN_WAIT_MS = 100,
    SHELL_SIGNAL_BASE = 128
};

struct family {
    struct family_owner owner;
    struct timer *report;
    int64_t terminated_ms; /* when this process last got SIGTERM, or 0 */
    bool is_running;
    pid_t first; /* 0 once it has been reaped */
    int wait_status;
    int64_t start_ms;
    int64_t end_ms;
    double user_s;
    double system_s;
};

static double seconds_in(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void report_end(void *context)
{
    const struct family *family = context;
    AUTO(classad) *result = classad_new();
    const bool by_signal = WIFSIGNALED(family->wait_status);

    if (family->terminated_ms > 0 && family->end_ms - family->terminated_ms < SHUTDOWN_WINDOW_MS) {
        classad_set_integer(result, "Outcome", RUN_EVICTED);
        classad_set_string(result, "Reason", "the execute host's processes were told to terminate");
    } else {
        classad_set_integer(result, "Outcome", RUN_EXITED);
    }
    classad_set_boolean(result, "ExitBySignal", by_signal);
    if (by_signal) {
        classad_set_integer(result, "ExitSignal", WTERMSIG(family->wait_status));
    } else {
        classad_set_integer(result, "ExitCode", WEXITSTATUS(family->wait_status));
    }
    classad_set_real(result, "Seconds", (double)(family->end_ms - family->start_ms) / 1000);
    classad_set_real(result, "UserCpu", family->user_s);
    classad_set_real(result, "SysCpu", family->system_s);
    family->owner.ended(result, family->owner.context);
}

static bool looks_terminated(int wait_status)
{
    const int number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status)
                                                : WEXITSTATUS(wait_status) - SHELL_SIGNAL_BASE;

    return number == SIGTERM || number == SIGHUP;
}

static void on_child(void *context)
{
    struct family *family = context;
    struct rusage usage;
    int wait_status = 0;
    pid_t pid = 0;

    while ((pid = wait4(-1, &wait_status, WNOHANG | __WALL, &usage)) > 0) {
        family->user_s += seconds_in(usage.ru_utime);
        family->system_s += seconds_in(usage.ru_stime);
        if (pid == family->first) {
            family->first = 0;
            family->wait_status = wait_status;
        }
    }
    if (!family->is_running || family->first != 0) {
        return;
    }
    if (pid == 0) {
        (void)process_kill_strays(NULL, NULL);
        return;
    }
    family->is_running = false;
    family->end_ms = clock_steady_ms();
    if (looks_terminated(family->wait_status)) {
        timer_after(family->report, SHUTDOWN_WAIT_MS);
    } else {
        timer_soon(family->report);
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

static bool is_machines_fault(int number)
{
    return number == EAGAIN || number == ENOMEM || number == EMFILE || number == ENFILE;
}

void family_launch(struct family *family, const struct classad *job, const struct classad *slot)
{
    struct launch_failure failure;

    *family = (struct family){ .owner = family->owner,
                               .report = family->report,
                               .start_ms = clock_steady_ms() };

    const pid_t pid = launch_job(job, slot, &failure);

    if (pid < 0) {
        AUTO(classad) *result = result_of_failure(
            is_machines_fault(failure.error.number) ? 0 : (int)failure.code, &failure.error);

        family->owner.ended(result, family->owner.context);
        return;
    }
    family->first = pid;
    family->is_running = true;
    family->owner.started(family->owner.context);
}

void family_signal(const struct family *family, int number)
{
    if (family->first != 0) {
        (void)kill(family->first, number);
    }
}
