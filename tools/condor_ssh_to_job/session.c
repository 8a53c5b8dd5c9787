/* Every request blocks, so each direction has a process and a connection of its own. This one is
 * left with signals, the terminal, and keeping the visit alive. */
#include "tools/condor_ssh_to_job/session.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "lib/base/terminal.h"
#include "lib/classad/evaluate.h"
#include "lib/job/visit.h"

enum {
    RENEWAL_MS = 1000 * VISIT_LEASE_S / 6,
    SHELL_SIGNAL_BASE = 128,
};

/* In memory that a child shares with its parent. */
struct verdict {
    int status;
    struct error error;
};

typedef int pump_fn(struct caller *caller, struct error *error);

/* ssh gives its proxy streams that do not block. */
static bool may_go_on(int fd, short event)
{
    return errno == EINTR || (errno == EAGAIN && poll(&(struct pollfd){ fd, event, 0 }, 1, -1) > 0);
}

static int send_input(struct caller *caller, struct error *error)
{
    AUTO(classad) *request = caller_request(caller, "write");
    AUTO_MESSAGE reply = { 0 };
    AUTO_BUFFER piece = { 0 };

    for (int64_t offset = 0;; offset += (int64_t)piece.length) {
        ssize_t count = 0;

        buffer_truncate(&piece, 0);
        do {
            count =
                read(STDIN_FILENO, buffer_reserve(&piece, VISIT_PIECE_BYTES), VISIT_PIECE_BYTES);
        } while (count < 0 && may_go_on(STDIN_FILENO, POLLIN));
        buffer_advance(&piece, count > 0 ? count : 0);
        classad_set_integer(request, "Offset", offset);
        classad_set_boolean(request, "IsLast", count <= 0);
        do {
            if (caller_insist(caller, request, &piece, &reply, error) < 0) {
                return -1;
            }
        } while (classad_integer(reply.header, "Offset", 0) < offset + (int64_t)piece.length);
        if (count <= 0) {
            return 0;
        }
    }
}

static int show_output(struct caller *caller, struct error *error)
{
    AUTO(classad) *request = caller_request(caller, "read");
    AUTO_MESSAGE reply = { 0 };

    for (int64_t pieces = 0;;) {
        classad_set_integer(request, "Offset", pieces);
        if (caller_insist(caller, request, NULL, &reply, error) < 0) {
            return -1;
        }
        if (classad_lookup(reply.header, "ExitCode") != NULL) {
            return (int)(classad_integer(reply.header, "ExitCode", 0) & UINT8_MAX);
        }

        const bool is_error = classad_integer(reply.header, "Stream", 0) == STDERR_FILENO;
        const int fd = is_error ? STDERR_FILENO : STDOUT_FILENO;

        pieces += reply.body < reply.end;
        while (reply.body < reply.end) {
            const ssize_t count = write(fd, reply.body, reply.end - reply.body);

            if (count < 0 && !may_go_on(fd, POLLOUT)) {
                return error_set_errno(error, "cannot write the output");
            }
            reply.body += count > 0 ? count : 0;
        }
    }
}

static pid_t start_pump(struct caller *caller, pump_fn *pump, struct verdict *verdict)
{
    const pid_t parent = getpid();
    const pid_t pid = fork();

    if (pid == 0) {
        (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() == parent) {
            (void)close(client_fd(TAKE(caller->client)));
            verdict->status = pump(caller, &verdict->error);
        }
        _exit(EXIT_SUCCESS);
    }
    return pid;
}

static void stop_pump(pid_t pid)
{
    if (pid > 0) {
        (void)kill(pid, SIGKILL);
        (void)waitpid(pid, NULL, 0);
    }
}

static void put_size(struct classad *request)
{
    const struct terminal_size size = terminal_size(STDIN_FILENO);

    classad_set_integer(request, "Rows", size.rows);
    classad_set_integer(request, "Columns", size.columns);
}

static void renew(struct caller *caller, bool has_terminal)
{
    AUTO(classad) *request = caller_request(caller, "open");
    AUTO_MESSAGE reply = { 0 };
    struct error ignored; /* the output's pump meets the same */

    if (has_terminal) {
        put_size(request);
    }
    (void)caller_ask(caller, request, NULL, &reply, &ignored);
}

/* If the input's pump fails, the program would wait for it for ever. */
static int supervise(struct caller *caller, bool has_terminal, struct verdict *verdicts,
                     struct error *error)
{
    pid_t input = start_pump(caller, send_input, &verdicts[0]);
    pid_t output = input < 0 ? -1 : start_pump(caller, show_output, &verdicts[1]);
    int wait_status = 0;
    int status =
        output < 0 ? error_set_errno(error, "cannot fork") : error_set(error, "interrupted");

    while (output > 0 && caller->interruption == 0) {
        const int number = caller_pause(caller, RENEWAL_MS);

        if (waitpid(output, &wait_status, WNOHANG) > 0) {
            output = 0;
            status = WIFSIGNALED(wait_status) ? SHELL_SIGNAL_BASE + WTERMSIG(wait_status)
                                              : verdicts[1].status;
            *error = verdicts[1].error;
        } else if (input > 0 && waitpid(input, NULL, WNOHANG) > 0) {
            input = 0;
        } else if (input == 0 && verdicts[0].status < 0 && number == 0) {
            *error = verdicts[0].error;
            break;
        } else if (number == 0 || number == SIGWINCH) {
            renew(caller, has_terminal);
        }
    }
    stop_pump(input);
    stop_pump(output);
    return status;
}

static int converse(struct caller *caller, bool has_terminal, struct error *error)
{
    struct verdict *verdicts = mmap(NULL, 2 * sizeof(*verdicts), PROT_READ | PROT_WRITE,
                                    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct termios usual;

    if (verdicts == MAP_FAILED || (has_terminal && tcgetattr(STDIN_FILENO, &usual) < 0)) {
        return error_set_errno(error, "cannot begin the session");
    }
    if (has_terminal) {
        struct termios raw = usual;

        cfmakeraw(&raw);
        (void)tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
    }

    const int status = supervise(caller, has_terminal, verdicts, error);

    if (has_terminal) {
        (void)tcsetattr(STDIN_FILENO, TCSADRAIN, &usual);
    }
    (void)munmap(verdicts, 2 * sizeof(*verdicts));
    return status;
}

int session_run(struct caller *caller, struct classad *opening, bool has_terminal,
                struct error *error)
{
    AUTO(classad) *closing = caller_request(caller, "close");
    AUTO_MESSAGE reply = { 0 };
    struct error ignored;
    int status = 0;

    if (has_terminal) {
        classad_set_string(opening, "Term", getenv("TERM") ?: "dumb");
        put_size(opening);
    }
    do {
        status = caller_insist(caller, opening, NULL, &reply, error);
    } while (status == 0 && !classad_boolean(reply.header, "IsOpen", false));
    if (status == 0) {
        caller_trace(caller, "the session %s is open", caller->visit.text);
        status = converse(caller, has_terminal, error);
    }
    (void)caller_ask(caller, closing, NULL, &reply, &ignored);
    return status;
}
