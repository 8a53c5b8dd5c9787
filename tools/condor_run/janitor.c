#include "tools/condor_run/janitor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/client/client.h"

enum {
    /* For a schedd that is down. It is a job's usual lease. */
    PATIENCE_MS = 40 * 60 * 1000
};

int job_remove(struct config *config, int32_t cluster, const char *reason, struct error *error)
{
    AUTO(client) *client =
        client_open(config, &(struct destination){ .service = SERVICE_SCHEDD }, error);
    AUTO(classad) *request = message_header("remove-jobs");
    AUTO_FREE char *id = xasprintf("%d", cluster);
    AUTO_MESSAGE reply = { 0 };

    classad_set_string(request, "Jobs", id);
    classad_set_string(request, "Reason", reason);
    return client ? client_call(client, request, NULL, &reply, error) : -1;
}

/* It leaves the terminal's signals behind, and keeps nobody waiting for the end of a pipe. */
static _Noreturn void serve(int fd, struct config *config, const struct relay *relay)
{
    int32_t cluster = 0;
    int32_t said = 0;
    struct error error;

    (void)setsid();
    (void)dup2(fd, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    (void)!dup(open("/dev/null", O_WRONLY));
    while (TEMP_FAILURE_RETRY(read(STDIN_FILENO, &said, sizeof said)) == sizeof said) {
        cluster = said;
    }

    const int64_t end_ms = clock_steady_ms() + PATIENCE_MS;

    while (cluster > 0 && job_remove(config, cluster, "its condor_run has gone", &error) < 0 &&
           clock_steady_ms() < end_ms) {
        sleep(1);
    }
    relay_remove_folder(relay);
    _exit(EXIT_SUCCESS);
}

int janitor_hire(struct janitor *janitor, struct config *config, const struct relay *relay,
                 struct error *error)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0) {
        return error_set_errno(error, "cannot make a pipe");
    }

    AUTO_CLOSE int read_fd = ends[0];
    AUTO_CLOSE int write_fd = ends[1];
    const pid_t pid = fork();

    if (pid < 0) {
        return error_set_errno(error, "cannot start a process");
    }
    if (pid == 0) {
        serve(read_fd, config, relay);
    }
    *janitor = (struct janitor){ pid, take_fd(&write_fd) };
    return 0;
}

void janitor_tell(const struct janitor *janitor, int32_t cluster)
{
    (void)!write(janitor->fd, &cluster, sizeof cluster);
}

void janitor_dismiss(struct janitor *janitor)
{
    if (janitor->pid > 0) {
        (void)kill(janitor->pid, SIGKILL);
        (void)TEMP_FAILURE_RETRY(waitpid(janitor->pid, NULL, 0));
        close_at(&janitor->fd);
        janitor->pid = 0;
    }
}
