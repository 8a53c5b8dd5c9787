#include "tools/condor_ssh_to_job/caller.h"

#include <stdio.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

enum {
    FIRST_PAUSE_MS = 10,
    LONGEST_PAUSE_MS = 500,
    PATIENT_MS = 300, /* a shorter wait is not worth a word */
};

static sigset_t held_signals(void)
{
    static const int numbers[] = { SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGCHLD, SIGWINCH };
    sigset_t signals;

    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction present;

        /* Under nohup, or started with & by a script, it is not to heed some. */
        if (numbers[i] == SIGCHLD ||
            (sigaction(numbers[i], NULL, &present) == 0 && present.sa_handler != SIG_IGN)) {
            sigaddset(&signals, numbers[i]);
        }
    }
    return signals;
}

void caller_hold_signals(sigset_t *before)
{
    const sigset_t signals = held_signals();

    (void)signal(SIGCHLD, SIG_DFL);
    (void)sigprocmask(SIG_BLOCK, &signals, before);
}

int caller_pause(struct caller *caller, int64_t wait_ms)
{
    const sigset_t signals = held_signals();
    const struct timespec time = { wait_ms / 1000, wait_ms % 1000 * 1000000 };
    const int number = sigtimedwait(&signals, NULL, &time);

    if (number > 0 && number != SIGCHLD && number != SIGWINCH) {
        caller->interruption = number;
    }
    return MAX(number, 0);
}

void caller_trace(const struct caller *caller, const char *format, ...)
{
    va_list arguments;

    if (caller->is_verbose) {
        va_start(arguments, format);

        AUTO_FREE char *text = xvasprintf(format, arguments);

        va_end(arguments);
        (void)fprintf(stderr, "condor_ssh_to_job: %s\r\n", text);
    }
}

struct classad *caller_request(const struct caller *caller, const char *verb)
{
    struct classad *request = message_header("visit-job");

    job_id_put(caller->job, request);
    classad_set_string(request, "Visit", caller->visit.text);
    classad_set_string(request, "Verb", verb);
    return request;
}

/* An execute host's words must not drive the terminal. */
static char *text_in(const struct classad *answer, const char *name)
{
    struct buffer text = { 0 };

    text_add_printable(&text, classad_string(answer, name, ""));
    return buffer_take(&text);
}

int caller_ask(struct caller *caller, struct classad *request, const struct buffer *body,
               struct message *reply, struct error *error)
{
    message_release(reply);
    if (caller->client == NULL) {
        caller->client = client_open(caller->config, &caller->schedd, error);
    }
    if (caller->client == NULL || client_call(caller->client, request, body, reply, error) < 0) {
        return -1;
    }

    AUTO_FREE char *failure = text_in(reply->header, "Failure");
    AUTO_FREE char *obstacle = text_in(reply->header, "Unavailable");

    if (*obstacle != '\0') {
        caller_trace(caller, "the job cannot be reached: %s", obstacle);
    }
    return *failure != '\0' ? error_set(error, "%s", failure) : 0;
}

int caller_insist(struct caller *caller, struct classad *request, const struct buffer *body,
                  struct message *reply, struct error *error)
{
    for (int64_t pause_ms = FIRST_PAUSE_MS; caller->interruption == 0; pause_ms *= 2) {
        if (caller_ask(caller, request, body, reply, error) < 0) {
            return -1;
        }
        if (classad_lookup(reply->header, "Unavailable") == NULL) {
            return 0;
        }
        if (!classad_boolean(reply->header, "IsRunning", false)) {
            return error_set(error, "the job no longer runs");
        }
        pause_ms = MIN(pause_ms, LONGEST_PAUSE_MS);
        (void)caller_pause(caller, pause_ms);
    }
    return error_set(error, "interrupted");
}

char *caller_knock(struct caller *caller, bool wants_ssh, bool waits, struct error *error)
{
    AUTO(classad) *request = caller_request(caller, "knock");
    AUTO_MESSAGE reply = { 0 };
    bool has_spoken = false;

    classad_set_boolean(request, "WantsSsh", wants_ssh);
    for (int64_t waited_ms = 0; caller_ask(caller, request, NULL, &reply, error) == 0;) {
        const struct classad *answer = reply.header;
        const int64_t pause_ms = MAX(FIRST_PAUSE_MS, MIN(waited_ms / 4, LONGEST_PAUSE_MS));
        const bool is_over = classad_boolean(answer, "IsOver", false);
        AUTO_FREE char *obstacle = text_in(answer, "Unavailable");
        AUTO_FREE char *hold = text_in(answer, "HoldReason");

        caller->job.proc = (int32_t)classad_integer(answer, "ProcId", caller->job.proc);
        if (*obstacle == '\0') {
            return text_in(answer, "RemoteHost");
        }
        if (*hold != '\0' || is_over || !waits) {
            error_set(error, "%s%s%s", obstacle,
                      *hold != '\0' ? ": "
                      : is_over     ? ""
                                    : "; -auto-retry waits",
                      hold);
            return NULL;
        }
        if (!has_spoken && waited_ms >= PATIENT_MS) {
            has_spoken = true;
            (void)fprintf(stderr, "Waiting for job to start... (condor_why %d.%d tells what for)\n",
                          caller->job.cluster, caller->job.proc);
        }
        waited_ms += pause_ms;
        if (caller_pause(caller, pause_ms) != 0 && caller->interruption != 0) {
            error_set(error, "interrupted");
            return NULL;
        }
    }
    return NULL;
}
