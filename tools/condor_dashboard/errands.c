#include "tools/condor_dashboard/errands.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/tool.h"

enum {
    MOST_ERRANDS = 16,
    LONGEST_ERRAND_S = 60,
    PIECE_SIZE = 64 * 1024,
    ANSWER_FD = 3,
};

/* How a child exits. Any other end leaves its answer unfinished. */
enum {
    EXIT_ANSWERED = 0,
    EXIT_NOT_FOUND = 64,
    EXIT_UNAVAILABLE = 65,
};

struct errand {
    struct errands *all;
    char *key;
    const char *type;
    pid_t child;
    int fd;
    struct event *readable;
    struct buffer answer;
    ARRAY(struct evhttp_request *) requests; /* libevent keeps each even if its peer has left */
};

struct errands {
    struct event_base *loop;
    struct map by_key;
};

void respond(struct evhttp_request *request, int status, const char *type, const char *body)
{
    (void)evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", type);
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD) {
        ASSERT(evbuffer_add(evhttp_request_get_output_buffer(request), body, strlen(body)) == 0);
    }
    evhttp_send_reply(request, status, NULL, NULL);
}

struct errands *errands_new(struct event_base *loop)
{
    struct errands *errands = NEW(struct errands);

    errands->loop = loop;
    (void)signal(SIGCHLD, SIG_DFL);
    return errands;
}

static void finish(struct errand *errand)
{
    int ending = -1;

    while (waitpid(errand->child, &ending, 0) < 0 && errno == EINTR) {
    }

    const int code = WIFEXITED(ending) ? WEXITSTATUS(ending) : -1;
    const int status = code == EXIT_ANSWERED    ? HTTP_OK
                       : code == EXIT_NOT_FOUND ? HTTP_NOTFOUND
                                                : HTTP_SERVUNAVAIL;

    if (WIFSIGNALED(ending) && WTERMSIG(ending) != SIGKILL && WTERMSIG(ending) != SIGINT) {
        tool_warn("an answer was not finished: %s", WTERMSIG(ending) == SIGALRM
                                                        ? "it took over a minute"
                                                        : strsignal(WTERMSIG(ending)));
    }
    ARRAY_FOREACH(request, &errand->requests) {
        if (status != HTTP_SERVUNAVAIL || code == EXIT_UNAVAILABLE) {
            respond(*request, status, errand->type, buffer_text(&errand->answer));
        } else {
            respond(*request, status, PLAIN_TEXT, "The answer was not finished. Try again.\n");
        }
    }
    map_remove(&errand->all->by_key, errand->key);
    event_free(errand->readable);
    close_at(&errand->fd);
    buffer_release(&errand->answer);
    ARRAY_RELEASE(&errand->requests);
    free(errand->key);
    free(errand);
}

void errands_free(struct errands *errands)
{
    MAP_FOREACH(entry, &errands->by_key) {
        struct errand *errand = map_value(entry);

        (void)kill(errand->child, SIGKILL);
        finish(errand);
    }
    free(errands);
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    struct errand *errand = context;
    const ssize_t length = read(fd, buffer_reserve(&errand->answer, PIECE_SIZE), PIECE_SIZE);

    (void)what;
    buffer_advance(&errand->answer, length > 0 ? (size_t)length : 0);
    if (length == 0) {
        finish(errand);
    }
}

_Noreturn static void run_child(int fd, page_fn *page, struct visit visit)
{
    struct buffer answer = { 0 };
    struct error error;
    int code = EXIT_ANSWERED;

    (void)signal(SIGINT, SIG_DFL);
    (void)signal(SIGTERM, SIG_DFL);
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    (void)alarm(LONGEST_ERRAND_S);
    /* A connection that the server closes must not stay open here. */
    ASSERT(dup2(fd, ANSWER_FD) == ANSWER_FD);
    closefrom(ANSWER_FD + 1);
    visit.out = &answer;
    if (page(&visit, &error) < 0) {
        code = error.number == ENOENT && visit.has_reached_pool ? EXIT_NOT_FOUND : EXIT_UNAVAILABLE;
        buffer_release(&answer);
        frame_failure(&visit, code == EXIT_NOT_FOUND ? "Not found" : "No answer", &error);
    }
    _exit(file_write_all(ANSWER_FD, answer.data, answer.length) < 0 ? EXIT_FAILURE : code);
}

/* NULL if there are too many already, or the system allows no more. */
static struct errand *start(struct errands *errands, const char *key, page_fn *page,
                            const struct visit *visit)
{
    int ends[2];

    if (map_count(&errands->by_key) >= MOST_ERRANDS || pipe2(ends, O_CLOEXEC) < 0) {
        return NULL;
    }

    AUTO_CLOSE int reading = ends[0];
    AUTO_CLOSE int writing = ends[1];
    const pid_t child = fork();

    if (child == 0) {
        run_child(writing, page, *visit);
    }
    if (child < 0) {
        return NULL;
    }

    struct errand *errand = NEW(struct errand);

    *errand = (struct errand){ errands, xstrdup(key), .child = child, .fd = take_fd(&reading) };
    errand->readable =
        event_new(errands->loop, errand->fd, EV_READ | EV_PERSIST, on_readable, errand);
    ASSERT(errand->readable != NULL && event_add(errand->readable, NULL) == 0);
    map_put(&errands->by_key, key, errand);
    return errand;
}

void errands_ask(struct errands *errands, struct evhttp_request *request, const char *type,
                 page_fn *page, const struct visit *visit)
{
    const char *key = evhttp_request_get_uri(request);
    struct errand *errand = map_get(&errands->by_key, key) ?: start(errands, key, page, visit);

    if (errand == NULL) {
        respond(request, HTTP_SERVUNAVAIL, PLAIN_TEXT,
                "Too many pages are being made. Try again.\n");
        return;
    }
    errand->type = type;
    ARRAY_PUSH(&errand->requests, request);
}
