#include "daemons/starter/chirp_server.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/crypto.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/unique_id.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/listener.h"
#include "lib/job/chirp.h"

struct session {
    struct chirp_server *server;
    TAILQ_ENTRY(session) among_sessions;
    int64_t id;
    int fd;
    struct watch *readable;
    struct watch *writable;
    struct buffer input; /* a request stays here until it is answered */
    struct buffer output;
    bool is_proven;
    bool is_deaf; /* it takes no more output */

    /* As the shadow last said: */
    int64_t wanted_bytes; /* of a file, from the client */
    bool has_more;        /* of a file, for the client */
    bool holds_files;
};

struct chirp_server {
    struct tether *tether;
    struct delayed *delayed;
    struct unique_id cookie;
    char *address;       /* the text of CHIRP_CONFIG_FILE, once it listens */
    struct classad *job; /* NULL unless it is open */
    bool allows[CHIRP_KIND_COUNT];

    TAILQ_HEAD(, session) sessions;
    size_t session_count;
    int64_t serial; /* numbers sessions and questions */
    struct timer *work;

    struct question {
        struct session *asker; /* NULL if the shadow has none */
        int64_t serial;
        size_t length; /* of the asker's input */
        bool may_be_repeated;
    } question;
};

/* What a session did with its turn. */
enum turn {
    TURN_IDLE,    /* it waits for its client */
    TURN_WAITING, /* for the shadow */
    TURN_SERVED,
    TURN_ENDED,
};

static void end_session(struct session *session)
{
    struct chirp_server *server = session->server;

    if (session->holds_files) {
        AUTO(classad) *header = message_header("chirp-closed");

        classad_set_integer(header, "Session", session->id);
        tether_send(server->tether, header, NULL);
    }
    if (server->question.asker == session) {
        server->question.asker = NULL;
    }
    TAILQ_REMOVE(&server->sessions, session, among_sessions);
    server->session_count--;
    watch_free(session->readable);
    watch_free(session->writable);
    close_at(&session->fd);
    buffer_release(&session->input);
    buffer_release(&session->output);
    free(session);
}

/* With a reset, since htchirp spins for ever on a connection that merely ends. */
static void break_session(struct session *session)
{
    const struct linger at_once = { .l_onoff = 1 };

    (void)setsockopt(session->fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
    end_session(session);
}

/* True once all has left. */
static bool flush(struct session *session)
{
    struct buffer *output = &session->output;

    if (output->length > 0) {
        const ssize_t count = send(session->fd, output->data, output->length, MSG_NOSIGNAL);

        session->is_deaf |= count < 0 && errno != EAGAIN;
        buffer_drop(output, session->is_deaf ? output->length : (size_t)MAX(count, 0));
    }
    watch_enable(session->writable, output->length > 0);
    return output->length == 0;
}

/* How much of the input is ready to be acted on. */
static size_t ready_bytes(const struct session *session)
{
    const struct buffer *input = &session->input;

    return session->wanted_bytes > 0 ? MIN(input->length, (size_t)session->wanted_bytes)
                                     : chirp_line_length(input->data, input->length);
}

static enum turn read_more(struct session *session)
{
    struct buffer *input = &session->input;
    const size_t room =
        (session->wanted_bytes > 0 ? CHIRP_CHUNK_BYTES : CHIRP_LINE_LIMIT_BYTES) - input->length;

    if (input->length >= CHIRP_LINE_LIMIT_BYTES) {
        chirp_add_status(&session->output, EFBIG);
        (void)flush(session);
        return TURN_ENDED;
    }

    const ssize_t count = read(session->fd, buffer_reserve(input, room), room);

    buffer_advance(input, MAX(count, 0));
    if (count < 0 && errno == EAGAIN) {
        watch_enable(session->readable, true);
        return TURN_IDLE;
    }
    return count > 0 ? TURN_SERVED : TURN_ENDED;
}

static enum turn ask(struct session *session, const char *command, size_t length,
                     bool may_be_repeated)
{
    struct chirp_server *server = session->server;

    if (server->question.asker == NULL && tether_is_ready(server->tether)) {
        AUTO(classad) *header = message_header(command);

        server->question = (struct question){ session, ++server->serial, length, may_be_repeated };
        classad_set_integer(header, "Session", session->id);
        classad_set_integer(header, "Serial", server->serial);
        tether_send(server->tether, header,
                    &(struct buffer){ .data = session->input.data, .length = length });
    }
    return TURN_WAITING;
}

static bool is_cookie(const struct chirp_server *server, const struct strings *words)
{
    const size_t length = strlen(server->cookie.text);

    return words->count == 2 && text_equal(words->items[0], "cookie") &&
           strlen(words->items[1]) == length &&
           CRYPTO_memcmp(words->items[1], server->cookie.text, length) == 0;
}

static enum turn serve_line(struct session *session, size_t length)
{
    const struct chirp_server *server = session->server;
    AUTO_STRINGS words = { 0 };

    chirp_split(session->input.data, length, &words);

    const char *command = words.count > 0 ? words.items[0] : "";
    const enum chirp_kind kind = chirp_kind_of(command);

    if (!session->is_proven) {
        session->is_proven = is_cookie(server, &words);
        chirp_add_number(&session->output, session->is_proven ? 0 : CHIRP_NOT_AUTHENTICATED);
    } else if (text_equal(command, "version")) {
        chirp_add_number(&session->output, CHIRP_VERSION);
    } else if (!server->allows[kind]) {
        chirp_add_status(&session->output, EACCES);
    } else if (kind == CHIRP_DELAYED) {
        delayed_serve(server->delayed, server->job, &words, &session->output);
    } else if (kind == CHIRP_UPDATES) {
        return ask(session, "chirp-job", length, !text_equal(command, "ulog"));
    } else {
        return ask(session, "chirp-files", length, false);
    }
    buffer_drop(&session->input, length);
    return flush(session) && !session->is_proven ? TURN_ENDED : TURN_SERVED;
}

static enum turn take_turn(struct session *session)
{
    if (session == session->server->question.asker) {
        return TURN_WAITING;
    }
    if (!flush(session)) {
        watch_enable(session->readable, false);
        return TURN_IDLE;
    }
    if (session->has_more) {
        return session->is_deaf ? TURN_ENDED : ask(session, "chirp-files", 0, false);
    }

    const enum turn turn = ready_bytes(session) > 0 ? TURN_SERVED : read_more(session);
    const size_t length = ready_bytes(session);

    if (turn != TURN_SERVED || length == 0) {
        return turn;
    }
    watch_enable(session->readable, false);
    return session->wanted_bytes > 0 ? ask(session, "chirp-files", length, false)
                                     : serve_line(session, length);
}

bool chirp_server_advance(struct chirp_server *server)
{
    bool is_busy = false;

    for (struct session *next = TAILQ_FIRST(&server->sessions); next != NULL;) {
        struct session *session = next;
        const enum turn turn = take_turn(session);

        next = TAILQ_NEXT(session, among_sessions);
        is_busy |= session->is_proven && (turn == TURN_WAITING || turn == TURN_SERVED);
        if (turn == TURN_SERVED) {
            timer_after(server->work, 0);
        } else if (turn == TURN_ENDED) {
            end_session(session);
        }
    }
    return !is_busy;
}

static void on_work(void *context)
{
    struct chirp_server *server = context;

    if (chirp_server_advance(server)) {
        server->tether->settled(server->tether->context);
    }
}

void chirp_server_take_answer(struct chirp_server *server, const struct request *request)
{
    const struct classad *header = request->header;
    const struct message *message = request->message;
    struct session *session = server->question.asker;

    if (session == NULL || classad_integer(header, "Serial", 0) != server->question.serial) {
        return;
    }
    server->question.asker = NULL;
    buffer_drop(&session->input, server->question.length);
    buffer_add(&session->output, message->body, message->end - message->body);
    session->wanted_bytes = classad_integer(header, "Wants", 0);
    session->has_more = classad_boolean(header, "HasMore", false);
    session->holds_files = classad_boolean(header, "HoldsFiles", session->holds_files);
    if (classad_boolean(header, "IsBroken", false)) {
        break_session(session);
    }
    on_work(server);
}

void chirp_server_reconnect(struct chirp_server *server)
{
    const struct session *in_doubt =
        server->question.may_be_repeated ? NULL : server->question.asker;

    server->question.asker = NULL;
    for (struct session *next = TAILQ_FIRST(&server->sessions); next != NULL;) {
        struct session *session = next;

        next = TAILQ_NEXT(session, among_sessions);
        if (session == in_doubt || session->holds_files) {
            session->holds_files = false;
            break_session(session);
        }
    }
}

/* Anyone on the host can connect, so the oldest caller without the cookie makes room. */
static bool make_room(struct chirp_server *server)
{
    struct session *session = TAILQ_FIRST(&server->sessions);

    if (server->session_count < CHIRP_SESSION_LIMIT) {
        return true;
    }
    while (session != NULL && session->is_proven) {
        session = TAILQ_NEXT(session, among_sessions);
    }
    if (session != NULL) {
        break_session(session);
    }
    return server->session_count < CHIRP_SESSION_LIMIT;
}

static void on_connection(int fd, void *context)
{
    struct chirp_server *server = context;
    const bool has_room = server->job != NULL && make_room(server);
    struct session *session = NEW(struct session);
    const int on = 1;

    *session = (struct session){
        .server = server,
        .id = ++server->serial,
        .fd = fd,
        .readable = watch_new(fd, WATCH_READ, on_work, server),
        .writable = watch_new(fd, WATCH_WRITE, on_work, server),
    };
    TAILQ_INSERT_TAIL(&server->sessions, session, among_sessions);
    server->session_count++;
    (void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    watch_enable(session->readable, true);
    if (!has_room) {
        break_session(session);
    }
}

static int start_listening(struct chirp_server *server, struct error *error)
{
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t length = sizeof(address);

    if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) < 0 ||
        listen(fd, CHIRP_SESSION_LIMIT) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &length) < 0) {
        return error_set_errno(error, "cannot listen for chirp on 127.0.0.1");
    }
    server->cookie = unique_id_new();
    server->address = xasprintf("127.0.0.1 %d %s\n", ntohs(address.sin_port), server->cookie.text);
    listener_start(take_fd(&fd), on_connection, server);
    return 0;
}

int chirp_server_open(struct chirp_server *server, struct classad *job, struct error *error)
{
    static const char *const knobs[CHIRP_KIND_COUNT] = {
        [CHIRP_DELAYED] = "ENABLE_CHIRP_DELAYED",
        [CHIRP_UPDATES] = "ENABLE_CHIRP_UPDATES",
        [CHIRP_FILES] = "ENABLE_CHIRP_IO",
    };
    const struct sandbox *sandbox = server->tether->sandbox;
    struct config *config = server->tether->site->config;
    bool allows_any = false;

    for (enum chirp_kind kind = 0; kind < CHIRP_KIND_COUNT; kind++) {
        server->allows[kind] = chirp_is_wanted(job, kind) && config_boolean(config, knobs[kind]);
        allows_any |= server->allows[kind];
    }
    if (server->job != NULL) {
        return 0;
    }
    if (!allows_any || !config_boolean(config, "ENABLE_CHIRP")) {
        (void)unlinkat(sandbox->fd, CHIRP_CONFIG_FILE, 0); /* an earlier run's */
        return 0;
    }
    if ((server->address == NULL && start_listening(server, error) < 0) ||
        sandbox_put(sandbox, CHIRP_CONFIG_FILE, server->address, error) < 0) {
        return -1;
    }
    server->job = classad_ref(job);
    return 0;
}

void chirp_server_close(struct chirp_server *server)
{
    for (struct session *next = TAILQ_FIRST(&server->sessions); next != NULL;) {
        struct session *session = next;

        next = TAILQ_NEXT(session, among_sessions);
        break_session(session);
    }
    classad_unref(TAKE(server->job));
}

struct chirp_server *chirp_server_new(struct tether *tether, struct delayed *delayed)
{
    struct chirp_server *server = NEW(struct chirp_server);

    server->tether = tether;
    server->delayed = delayed;
    server->work = timer_new(on_work, server);
    TAILQ_INIT(&server->sessions);
    return server;
}
