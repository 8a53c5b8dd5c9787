#include "daemons/starter/visit.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/visit.h"

enum {
    HOLDING_MS = 5000, /* less than the schedd waits */
    SHELL_SIGNAL_BASE = 128,
};

enum verb {
    VERB_OPEN,
    VERB_READ,
    VERB_WRITE,
    VERB_COUNT,
};

struct visit {
    const struct tether *tether;
    loop_fn *over;
    void *context;
    struct timer *lease;
    struct timer *holding;
    int64_t waiting[VERB_COUNT]; /* the Serial of each question that is held, or 0 */

    int call_fd;
    struct watch *call;
    struct usher_report latest;
    bool is_ended;

    bool has_terminal;
    int fds[USHER_STREAM_COUNT]; /* our ends; each is -1 once it is closed */
    struct watch *watches[USHER_STREAM_COUNT];
    struct buffer input; /* that is not written yet */
    int64_t input_bytes; /* taken so far */
    bool is_input_over;
    struct buffer piece;
    int piece_stream;
    int64_t piece_count;
};

void visit_answer(const struct tether *tether, int64_t serial, struct classad *answer,
                  const struct buffer *body)
{
    classad_set_string(answer, "Command", "visited");
    classad_set_integer(answer, "Serial", serial);
    tether_send(tether, answer, body);
}

static void close_stream(struct visit *visit, int stream)
{
    watch_free(TAKE(visit->watches[stream]));
    close_at(&visit->fds[stream]);
}

static void write_input(struct visit *visit)
{
    const int fd = visit->fds[STDIN_FILENO];
    const ssize_t count =
        visit->input.length ? write(fd, visit->input.data, visit->input.length) : 0;

    if (count > 0 || (count < 0 && errno != EAGAIN)) {
        buffer_drop(&visit->input, count > 0 ? (size_t)count : visit->input.length);
    }
    if (visit->input.length == 0 && visit->is_input_over) {
        close_stream(visit, STDIN_FILENO);
    }
}

/* The two streams take turns. What a program leaves behind is not waited for. */
static void read_piece(struct visit *visit)
{
    for (int turn = 0; turn < 2 && visit->piece.length == 0; turn++) {
        const int stream = visit->piece_stream =
            visit->piece_stream == STDOUT_FILENO ? STDERR_FILENO : STDOUT_FILENO;
        const ssize_t count =
            read(visit->fds[stream], buffer_reserve(&visit->piece, VISIT_PIECE_BYTES),
                 VISIT_PIECE_BYTES);

        if (count > 0) {
            buffer_advance(&visit->piece, count);
            visit->piece_count++;
        } else if (count == 0 || errno != EAGAIN || visit->is_ended) {
            close_stream(visit, stream);
        }
    }
}

static void describe_end(const struct visit *visit, struct classad *answer)
{
    const int value = visit->latest.value;
    struct error error;

    if (visit->latest.news == USHER_ENDED) {
        classad_set_integer(answer, "ExitCode",
                            WIFSIGNALED(value) ? SHELL_SIGNAL_BASE + WTERMSIG(value)
                                               : WEXITSTATUS(value));
        return;
    }
    if (visit->latest.news == USHER_STARTED) {
        error_set(&error, "the job has ended, and the session with it");
    } else if (visit->latest.news == USHER_READY) {
        error_set(&error, "the job has just ended, or else its machine's StarterLog has the cause");
    } else {
        error_set(&error, "cannot start a session, which needs /bin/sh in the job: %s",
                  strerror(value));
    }
    classad_set_string(answer, "Failure", error.message);
}

/* Answers the question that is held, if there is news for it or it is due. */
static void consider(struct visit *visit, enum verb verb, bool is_due)
{
    if (visit->waiting[verb] == 0) {
        return;
    }

    AUTO(classad) *answer = classad_new();
    const bool is_open = visit->latest.news == USHER_STARTED || visit->latest.news == USHER_ENDED;

    if (verb == VERB_READ) {
        read_piece(visit);
    }
    if (verb == VERB_WRITE) {
        classad_set_integer(answer, "Offset", visit->input_bytes);
        is_due |= visit->input.length == 0;
    } else if (verb == VERB_OPEN && is_open) {
        classad_set_boolean(answer, "IsOpen", true);
        is_due = true;
    } else if (verb == VERB_READ && visit->piece.length > 0) {
        classad_set_integer(answer, "Stream", visit->piece_stream);
        is_due = true;
    } else if (visit->is_ended) {
        describe_end(visit, answer);
        is_due = true;
    }
    if (is_due) {
        visit_answer(visit->tether, visit->waiting[verb], answer,
                     verb == VERB_READ ? &visit->piece : NULL);
        visit->waiting[verb] = 0;
    }
}

static void advance(void *context)
{
    struct visit *visit = context;

    write_input(visit);
    for (enum verb verb = 0; verb < VERB_COUNT; verb++) {
        consider(visit, verb, false);
    }
    for (int stream = 0; stream < USHER_STREAM_COUNT; stream++) {
        if (visit->watches[stream] != NULL) {
            watch_enable(visit->watches[stream], stream == STDIN_FILENO
                                                     ? visit->input.length > 0
                                                     : visit->waiting[VERB_READ] != 0);
        }
    }
}

static void on_held_for_long(void *context)
{
    for (enum verb verb = 0; verb < VERB_COUNT; verb++) {
        consider(context, verb, true);
    }
    advance(context);
}

static void hear_usher(void *context)
{
    struct visit *visit = context;
    const int status = usher_next_report(visit->call_fd, &visit->latest);

    visit->is_ended = status < 0 || visit->latest.news > USHER_STARTED;
    watch_enable(visit->call, !visit->is_ended);
    advance(visit);
}

static void resize(const struct visit *visit, const struct classad *question)
{
    const struct winsize size = { .ws_row = classad_integer(question, "Rows", 0) & UINT16_MAX,
                                  .ws_col = classad_integer(question, "Columns", 0) & UINT16_MAX };

    if (visit->has_terminal && size.ws_col > 0) {
        (void)ioctl(visit->fds[STDOUT_FILENO], TIOCSWINSZ, &size);
    }
}

static void take_input(struct visit *visit, const struct request *request)
{
    const struct message *message = request->message;

    if (visit->input.length == 0 &&
        classad_integer(request->header, "Offset", -1) == visit->input_bytes) {
        buffer_add(&visit->input, message->body, message->end - message->body);
        visit->input_bytes += message->end - message->body;
        visit->is_input_over |= classad_boolean(request->header, "IsLast", false);
    }
}

void visit_serve(struct visit *visit, const struct request *request)
{
    const struct classad *question = request->header;
    const char *name = classad_string(question, "Verb", "");
    const enum verb verb = text_equal(name, "read")    ? VERB_READ
                           : text_equal(name, "write") ? VERB_WRITE
                                                       : VERB_OPEN;

    if (text_equal(name, "close")) {
        AUTO(classad) *answer = classad_new();

        visit_answer(visit->tether, classad_integer(question, "Serial", 0), answer, NULL);
        visit->over(visit->context);
        return;
    }
    if (verb == VERB_WRITE) {
        take_input(visit, request);
    } else if (verb == VERB_OPEN) {
        resize(visit, question);
    } else if (classad_integer(question, "Offset", -1) == visit->piece_count) {
        buffer_truncate(&visit->piece, 0);
    }
    visit->waiting[verb] = classad_integer(question, "Serial", 0);
    timer_within(visit->holding, HOLDING_MS);
    timer_after(visit->lease, INT64_C(1000) * VISIT_LEASE_S);
    advance(visit);
}

static int make_terminal(struct visit *visit, int *theirs)
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    const int master_fd = visit->fds[STDOUT_FILENO] = posix_openpt(flags);

    if (master_fd < 0 || unlockpt(master_fd) < 0) {
        return -1;
    }
    visit->fds[STDIN_FILENO] = fcntl(master_fd, F_DUPFD_CLOEXEC, 0);
    for (int stream = 0; stream < USHER_STREAM_COUNT; stream++) {
        theirs[stream] = ioctl(master_fd, TIOCGPTPEER, flags);
        if (theirs[stream] < 0) {
            return -1;
        }
    }
    return 0;
}

static int make_pipes(struct visit *visit, int *theirs)
{
    for (int stream = 0; stream < USHER_STREAM_COUNT; stream++) {
        const bool is_input = stream == STDIN_FILENO;
        int ends[2];

        if (pipe2(ends, O_CLOEXEC) < 0) {
            return -1;
        }
        (void)fcntl(ends[0], F_SETPIPE_SZ, VISIT_PIECE_BYTES);
        visit->fds[stream] = ends[is_input];
        theirs[stream] = ends[!is_input];
    }
    return 0;
}

static int place_call(struct visit *visit, struct usher_plan plan, const struct classad *question,
                      struct error *error)
{
    int theirs[USHER_STREAM_COUNT] = { -1, -1, -1 };
    int status = (visit->has_terminal ? make_terminal : make_pipes)(visit, theirs);

    plan.streams = theirs;
    resize(visit, question);
    status = status < 0 ? error_set_errno(error, "cannot make the session's streams")
                        : usher_send_plan(visit->call_fd, &plan, error);
    for (int stream = 0; stream < USHER_STREAM_COUNT; stream++) {
        close_at(&theirs[stream]);
    }
    return status;
}

struct visit *visit_new(const struct tether *tether, int call_fd, struct usher_plan plan,
                        const struct classad *question, loop_fn *over, void *context,
                        struct error *error)
{
    struct visit *visit = NEW(struct visit);

    *visit = (struct visit){
        .tether = tether,
        .over = over,
        .context = context,
        .lease = timer_new(over, context),
        .holding = timer_new(on_held_for_long, visit),
        .call_fd = call_fd,
        .call = watch_new(call_fd, WATCH_READ, hear_usher, visit),
        .has_terminal = classad_lookup(question, "Term") != NULL,
        .fds = { -1, -1, -1 },
    };
    if (place_call(visit, plan, question, error) < 0) {
        visit_free(visit);
        return NULL;
    }
    for (int stream = 0; stream < USHER_STREAM_COUNT; stream++) {
        if (visit->fds[stream] >= 0) {
            (void)fcntl(visit->fds[stream], F_SETFL, O_NONBLOCK);
            visit->watches[stream] =
                watch_new(visit->fds[stream], stream == STDIN_FILENO ? WATCH_WRITE : WATCH_READ,
                          advance, visit);
        }
    }
    usher_signal(call_fd, 0);
    watch_enable(visit->call, true);
    return visit;
}

void visit_free(struct visit *visit)
{
    if (visit == NULL) {
        return;
    }
    for (int stream = 0; stream < USHER_STREAM_COUNT; stream++) {
        close_stream(visit, stream);
    }
    timer_free(visit->lease);
    timer_free(visit->holding);
    watch_free(visit->call);
    close_at(&visit->call_fd);
    buffer_release(&visit->input);
    buffer_release(&visit->piece);
    free(visit);
}
