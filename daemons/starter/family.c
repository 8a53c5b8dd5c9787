#include "daemons/starter/family.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "daemons/starter/launch.h"
#include "lib/base/clock.h"
#include "lib/daemon/process.h"

struct family {
    struct family_owner owner;
    bool is_running;
    pid_t first; /* 0 once it has been reaped */
    int wait_status;
    int64_t start_ms;
    double user_s;
    double system_s;
};

static double seconds_in(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void report_end(struct family *family)
{
    AUTO(classad) *result = classad_new();
    const bool by_signal = WIFSIGNALED(family->wait_status);

    family->is_running = false;
    classad_set_integer(result, "Outcome", RUN_EXITED);
    classad_set_boolean(result, "ExitBySignal", by_signal);
    if (by_signal) {
        classad_set_integer(result, "ExitSignal", WTERMSIG(family->wait_status));
    } else {
        classad_set_integer(result, "ExitCode", WEXITSTATUS(family->wait_status));
    }
    classad_set_real(result, "Seconds", (double)(clock_steady_ms() - family->start_ms) / 1000);
    classad_set_real(result, "UserCpu", family->user_s);
    classad_set_real(result, "SysCpu", family->system_s);
    family->owner.ended(result, family->owner.context);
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
    } else {
        report_end(family);
    }
}

struct family *family_new(const struct family_owner *owner)
{
    struct family *family = NEW(struct family);

    family->owner = *owner;
    process_adopt_orphans();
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

    *family = (struct family){ .owner = family->owner, .start_ms = clock_steady_ms() };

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
