#include "tools/condor_run/interruption.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    PATIENCE_S = 15
};

static volatile sig_atomic_t first_signal;
static int bell_fd = -1;

void die_of(int number)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, number);
    (void)prctl(PR_SET_DUMPABLE, 0);
    (void)signal(number, SIG_DFL);
    (void)sigprocmask(SIG_UNBLOCK, &set, NULL);
    (void)raise(number);
    _exit(128 + number);
}

void interrupt(int number)
{
    const int saved_errno = errno;

    if (first_signal == 0) {
        first_signal = number;
        (void)eventfd_write(bell_fd, 1);
        (void)alarm(PATIENCE_S);
    }
    errno = saved_errno;
}

static void on_signal(int number)
{
    if (first_signal != 0) {
        die_of(first_signal);
    }
    interrupt(number);
}

int interruptions_catch(struct error *error)
{
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM };

    bell_fd = eventfd(0, EFD_CLOEXEC);
    if (bell_fd < 0) {
        return error_set_errno(error, "cannot prepare for signals");
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction before;

        if (sigaction(numbers[i], NULL, &before) == 0 &&
            (before.sa_handler != SIG_IGN || numbers[i] == SIGALRM)) {
            (void)sigaction(numbers[i], &(struct sigaction){ .sa_handler = on_signal }, NULL);
        }
    }
    (void)signal(SIGPIPE, SIG_IGN);
    return 0;
}

int interruption(void)
{
    return first_signal;
}

int interruption_fd(void)
{
    return bell_fd;
}
