#include "daemons/cedar/interpreter.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/daemon/process.h"

struct interpreter {
    struct handover handover;
    int caller_fd;
    int daemon_fd;
    interpreter_end_fn *ended;
    void *context;

    pid_t pid;
    int pid_fd; /* -1 if it did not start */
    struct watch *exit;
    struct error failure;
};

static pid_t start_process(const struct interpreter *interpreter, struct error *error)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0) {
        return error_set_errno(error, "cannot start condor_cedar");
    }

    AUTO_CLOSE int reading_fd = ends[0];
    AUTO_CLOSE int writing_fd = ends[1];
    const int fds[HANDOVER_FD_COUNT] = {
        [FD_HANDOVER] = reading_fd,           [STDOUT_FILENO] = -1,
        [STDERR_FILENO] = STDERR_FILENO,      [FD_CALLER] = interpreter->caller_fd,
        [FD_DAEMON] = interpreter->daemon_fd,
    };

    if (file_write_all(writing_fd, &interpreter->handover, sizeof(interpreter->handover)) < 0) {
        return error_set_errno(error, "cannot start condor_cedar");
    }
    return process_start("condor_cedar", fds, COUNT_OF(fds), false, error);
}

static void launch(void *context)
{
    struct interpreter *interpreter = context;

    interpreter->pid = start_process(interpreter, &interpreter->failure);
    explicit_bzero(&interpreter->handover, sizeof(interpreter->handover));
    close_at(&interpreter->caller_fd);
    close_at(&interpreter->daemon_fd);
    if (interpreter->pid < 0) {
        return;
    }
    interpreter->pid_fd = (int)syscall(SYS_pidfd_open, interpreter->pid, 0);
    if (interpreter->pid_fd < 0) {
        error_set_errno(&interpreter->failure, "cannot watch condor_cedar");
        (void)kill(interpreter->pid, SIGKILL);
        (void)waitpid(interpreter->pid, NULL, 0);
    }
}

static void finish(struct interpreter *interpreter, bool has_failed)
{
    watch_free(interpreter->exit);
    close_at(&interpreter->pid_fd);
    interpreter->ended(has_failed ? &interpreter->failure : NULL, interpreter->context);
    free(interpreter);
}

/* One that exits with a failure has logged why. */
static void on_exit_seen(void *context)
{
    struct interpreter *interpreter = context;
    int status = 0;

    (void)waitpid(interpreter->pid, &status, 0);

    AUTO_FREE char *end = process_describe_end(status);

    error_set(&interpreter->failure, "condor_cedar %s", end);
    finish(interpreter, WIFSIGNALED(status));
}

static void on_launched(void *context)
{
    struct interpreter *interpreter = context;

    if (interpreter->pid_fd < 0) {
        finish(interpreter, true);
        return;
    }
    interpreter->exit = watch_new(interpreter->pid_fd, WATCH_READ, on_exit_seen, interpreter);
    watch_enable(interpreter->exit, true);
}

void interpreter_start(struct worker *worker, const struct handover *handover, int caller_fd,
                       int daemon_fd, interpreter_end_fn *ended, void *context)
{
    struct interpreter *interpreter = NEW(struct interpreter);

    *interpreter = (struct interpreter){
        .handover = *handover,
        .caller_fd = caller_fd,
        .daemon_fd = daemon_fd,
        .ended = ended,
        .context = context,
        .pid_fd = -1,
    };
    worker_run(worker, launch, on_launched, interpreter);
}
