/* condor_cedar - interprets one command of one of HTCondor's programs, which the collector or the
 * schedd has let in. door.h tells how it comes to be started. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemons/cedar/handover.h"
#include "daemons/cedar/handshake.h"
#include "daemons/cedar/tasks.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/inheritance.h"
#include "lib/daemon/log.h"

enum {
    READ_BYTES = 64 * 1024
};

/* What has been read from the program and not yet used. */
struct inbox {
    char bytes[READ_BYTES];
    size_t start;
    size_t end;
};

/* After a call that moved nothing. The program may take as long as it likes, as it will when it
 * prints into a pager. The daemon hangs up when it stops, or when the user loses access. */
static int wait_for(short event, ssize_t count, struct error *error)
{
    struct pollfd fds[] = { { FD_CALLER, event, 0 }, { FD_DAEMON, POLLRDHUP, 0 } };

    if (count == 0 || errno != EAGAIN) {
        error_format(error, ENOTCONN, "the program hung up");
        return -1;
    }
    if (TEMP_FAILURE_RETRY(poll(fds, COUNT_OF(fds), -1)) < 0) {
        return error_set_errno(error, "cannot wait for the program");
    }
    return fds[1].revents != 0 ? error_set(error, "the daemon hung up") : 0;
}

static int read_caller(void *context, void *bytes, size_t length, struct error *error)
{
    struct inbox *inbox = context;

    for (size_t done = 0; done < length;) {
        if (inbox->start == inbox->end) {
            const ssize_t count = recv(FD_CALLER, inbox->bytes, READ_BYTES, MSG_DONTWAIT);

            if (count <= 0 && wait_for(POLLIN, count, error) < 0) {
                return -1;
            }
            inbox->start = 0;
            inbox->end = MAX(count, 0);
        }

        const size_t taken = MIN(length - done, inbox->end - inbox->start);

        memcpy((char *)bytes + done, inbox->bytes + inbox->start, taken);
        inbox->start += taken;
        done += taken;
    }
    return 0;
}

static int write_caller(void *context, const void *bytes, size_t length, struct error *error)
{
    (void)context;
    for (size_t done = 0; done < length;) {
        const ssize_t count =
            send(FD_CALLER, (const char *)bytes + done, length - done, MSG_DONTWAIT | MSG_NOSIGNAL);

        if (count <= 0 && wait_for(POLLOUT, count, error) < 0) {
            return -1;
        }
        done += MAX(count, 0);
    }
    return 0;
}

static int interpret(struct handover *handover, struct session *session, struct error *error)
{
    const struct config_request request = { .subsystem = service_names[handover->service].subsystem,
                                            .is_quiet = true };
    AUTO(config) *config = config_load(&request, error);
    AUTO_BUFFER verdict = { 0 };

    handshake_add_verdict(&handover->cipher, handover->user, config ? NULL : error->message,
                          &verdict);
    if (write_caller(NULL, verdict.data, verdict.length, error) < 0 || config == NULL) {
        return -1;
    }

    AUTO(client) *daemon = client_adopt(config, handover->service, FD_DAEMON);

    session->config = config;
    session->daemon = daemon;
    return serve(session, error);
}

int main(int argc, char **argv)
{
    static struct inbox inbox;
    struct handover handover;
    struct error error;
    sigset_t none;

    (void)argc;
    inheritance_require(argv, "Serves one of HTCondor's own programs.");
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    evaluate_without_waiting();
    if (read(FD_HANDOVER, &handover, sizeof(handover)) != sizeof(handover)) {
        error_set(&error, "condor_cedar is of another release than its daemon; restart that");
        log_fatal(&error);
    }

    __attribute__((cleanup(session_release))) struct session session = {
        .command = cedar_command_find(handover.service, handover.command, &error),
        .user = handover.user,
        .conduit = { .context = &inbox, .read = read_caller, .write = write_caller },
        .cipher = &handover.cipher,
    };

    if (session.command == NULL) {
        log_fatal(&error);
    }
    if (interpret(&handover, &session, &error) < 0 && error.number != ENOTCONN) {
        session_log_refusal(&session, &error);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
