#include "daemons/cedar/door.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemons/cedar/commands.h"
#include "daemons/cedar/folder_proof.h"
#include "daemons/cedar/handshake.h"
#include "daemons/cedar/interpreter.h"
#include "lib/daemon/crowd.h"
#include "lib/daemon/log.h"
#include "lib/daemon/policy.h"

enum {
    PATIENCE_MS = 20 * 1000, /* for the handshake and the wait for a turn together */
    INTERPRETER_LIMIT = 32,  /* of one user at a time */
    READ_BYTES = 4096,
};

/* One user's callers. It lasts as long as the process. */
struct line {
    TAILQ_HEAD(, guest) waiting;
    size_t served_count;
    struct timer *advance;
};

struct door {
    struct map lines; /* by proof_name */
    struct worker *inspector;
    struct worker *launcher;
};

/* One connection, from its arrival to the end of its interpreter. */
struct guest {
    struct door *door;
    const struct daemon *daemon;
    enum service wanted;
    int fd; /* -1 once it is closed or handed on */
    bool is_local;

    /* Until its turn. */
    struct seat seat;
    struct timer *deadline;
    struct watch *readable;
    struct handshake *handshake;
    TAILQ_ENTRY(guest) place;

    bool is_being_inspected; /* the worker then owns these three, and reads the handshake */
    int inspection;
    uid_t folder_owner;
    struct error folder_fault;

    struct introduction introduction;
    struct line *line; /* once it has proved itself */
    bool has_turn;
    int daemon_fd; /* the interpreter's end */
};

static void leave_lobby(struct guest *guest)
{
    crowd_leave(&guest->seat);
    timer_free(TAKE(guest->deadline));
    watch_free(TAKE(guest->readable));
    if (guest->line != NULL && !guest->has_turn) {
        TAILQ_REMOVE(&guest->line->waiting, guest, place);
    }
}

static void guest_end(struct guest *guest)
{
    leave_lobby(guest);
    close_at(&guest->fd);
    if (guest->is_being_inspected) {
        return;
    }
    if (guest->has_turn) {
        guest->line->served_count--;
        timer_after(guest->line->advance, 0);
    }
    close_at(&guest->daemon_fd);
    handshake_free(guest->handshake);
    token_free(guest->introduction.proof.token);
    explicit_bzero(guest, sizeof(*guest));
    free(guest);
}

/* All that a guest is ever sent from here fits in a new socket's buffer many times over. */
static bool tell(const struct guest *guest, const struct buffer *bytes)
{
    return bytes->length == 0 || send(guest->fd, bytes->data, bytes->length,
                                      MSG_DONTWAIT | MSG_NOSIGNAL) == (ssize_t)bytes->length;
}

/* Only a guest who has proved who they are hears why. */
static void refuse(struct guest *guest, const char *user, const struct error *why)
{
    AUTO_BUFFER verdict = { 0 };

    if (guest->line != NULL) {
        handshake_add_verdict(&guest->introduction.cipher, user, why->message, &verdict);
        (void)tell(guest, &verdict);
    }
    if (why->number != EAGAIN) {
        log_warning(guest->line ? "refused a request: %s" : "turned a connection away: %s",
                    why->message);
    }
    guest_end(guest);
}

static void dismiss(void *guest, const struct error *why)
{
    refuse(guest, "", why);
}

static void on_deadline(void *context)
{
    struct guest *guest = context;
    struct error why;

    if (guest->line == NULL) {
        error_set(&why, "no handshake within %d seconds", PATIENCE_MS / 1000);
    } else {
        error_set(&why, "one user can have %d of HTCondor's commands under way; try again later",
                  INTERPRETER_LIMIT);
    }
    dismiss(guest, &why);
}

static void on_interpreter_ended(const struct error *failure, void *guest)
{
    if (failure != NULL) {
        log_warning("%s", failure->message);
    }
    guest_end(guest);
}

static void on_judged(const struct peer *peer, void *context)
{
    struct guest *guest = context;
    struct error why;

    if (peer == NULL) {
        error_format(&why, EAGAIN, "the daemon has too many connections; try again later");
        dismiss(guest, &why);
        return;
    }

    const struct cedar_command *command =
        cedar_command_find(guest->wanted, guest->introduction.command, &why);

    if (command == NULL) {
        error_prefix(&why, "%s", peer->user);
    }
    if (command == NULL || peer_require(peer, command->access, command->name, &why) < 0) {
        refuse(guest, peer->user, &why);
        return;
    }

    struct handover handover = { guest->wanted, command->number, guest->introduction.cipher, "" };

    snprintf(handover.user, sizeof(handover.user), "%s", peer->user);
    interpreter_start(guest->door->launcher, &handover, take_fd(&guest->fd),
                      take_fd(&guest->daemon_fd), on_interpreter_ended, guest);
    explicit_bzero(&handover, sizeof(handover));
}

static void give_turn(struct guest *guest)
{
    struct proof *proof = &guest->introduction.proof;
    struct error why;
    int ends[2];

    leave_lobby(guest);
    guest->has_turn = true;
    guest->line->served_count++;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        error_set_errno(&why, "the daemon cannot take the connection");
        dismiss(guest, &why);
        return;
    }
    guest->daemon_fd = ends[1];
    server_take_vouched(guest->daemon->server, ends[0],
                        (struct proof){ TAKE(proof->token), proof->uid }, on_judged, guest);
}

/* One at each turn of the loop, so that a long line keeps nobody else waiting. */
static void advance(void *context)
{
    struct line *line = context;

    if (line->served_count < INTERPRETER_LIMIT && !TAILQ_EMPTY(&line->waiting)) {
        give_turn(TAILQ_FIRST(&line->waiting));
        timer_after(line->advance, 0);
    }
}

static void join_line(struct guest *guest)
{
    guest->introduction = handshake_take_result(guest->handshake);
    handshake_free(TAKE(guest->handshake));

    AUTO_FREE char *name = proof_name(&guest->introduction.proof);
    struct line *line = map_get(&guest->door->lines, name);

    if (line == NULL) {
        line = NEW(struct line);
        TAILQ_INIT(&line->waiting);
        line->advance = timer_new(advance, line);
        map_put(&guest->door->lines, name, line);
    }
    guest->line = line;
    TAILQ_INSERT_TAIL(&line->waiting, guest, place);
    crowd_leave(&guest->seat);
    crowd_seat(server_crowd(guest->daemon->server), &guest->seat, dismiss, guest, name);
    timer_after(line->advance, 0);
}

static void inspect(void *context)
{
    struct guest *guest = context;

    guest->inspection = folder_proof_owner(handshake_folder(guest->handshake), &guest->folder_owner,
                                           &guest->folder_fault);
}

static loop_fn on_inspected;

static void proceed(struct guest *guest, enum handshake_step step, const struct buffer *answer,
                    struct error *error)
{
    if (!tell(guest, answer) && step != HANDSHAKE_FAILED) {
        step = error_set(error, "it does not read what it is sent");
    }
    watch_enable(guest->readable, step == HANDSHAKE_WANTS_BYTES);
    if (step == HANDSHAKE_FAILED) {
        dismiss(guest, error);
    } else if (step == HANDSHAKE_WANTS_OWNER) {
        guest->is_being_inspected = true;
        worker_run(guest->door->inspector, inspect, on_inspected, guest);
    } else if (step == HANDSHAKE_DONE) {
        join_line(guest);
    }
}

static void on_inspected(void *context)
{
    struct guest *guest = context;
    AUTO_BUFFER answer = { 0 };
    struct error error;

    guest->is_being_inspected = false;
    if (guest->fd < 0) {
        guest_end(guest);
        return;
    }
    proceed(guest,
            handshake_take_owner(guest->handshake, guest->folder_owner,
                                 guest->inspection < 0 ? &guest->folder_fault : NULL, &answer,
                                 &error),
            &answer, &error);
}

/* Where FS would open nothing, a caller on this host is better served by a token. */
static struct terms terms_for(const struct guest *guest)
{
    const struct site *site = &guest->daemon->site;
    const bool takes_fs = guest->is_local && (policy_takes_method(site, true, ACCESS_READ) ||
                                              policy_takes_method(site, true, ACCESS_WRITE));

    return (struct terms){ guest->daemon->key,
                           takes_fs ? config_text(site->config, "FS_LOCAL_DIR") : NULL };
}

static void on_readable(void *context)
{
    struct guest *guest = context;
    char bytes[READ_BYTES];
    const ssize_t count = recv(guest->fd, bytes, sizeof(bytes), MSG_DONTWAIT);
    const struct terms terms = terms_for(guest);
    AUTO_BUFFER answer = { 0 };
    struct error error;

    if (count > 0) {
        proceed(guest, handshake_read(guest->handshake, &terms, bytes, count, &answer, &error),
                &answer, &error);
    } else if (count == 0 || errno != EAGAIN) {
        error_set(&error, "one of HTCondor's programs hung up during its handshake");
        dismiss(guest, &error);
    }
}

void door_take(struct daemon *daemon, enum service wanted, int fd)
{
    static struct door door; /* a daemon that nobody calls this way has no threads for it */
    struct guest *guest = NEW(struct guest);

    if (door.inspector == NULL) {
        door.inspector = worker_new();
        door.launcher = worker_new();
    }
    *guest = (struct guest){
        .door = &door,
        .daemon = daemon,
        .wanted = wanted,
        .fd = fd,
        .is_local = folder_proof_is_open_to(fd),
        .deadline = timer_new(on_deadline, guest),
        .readable = watch_new(fd, WATCH_READ, on_readable, guest),
        .handshake = handshake_new(),
        .daemon_fd = -1,
    };
    timer_after(guest->deadline, PATIENCE_MS);
    watch_enable(guest->readable, true);
    crowd_seat(server_crowd(daemon->server), &guest->seat, dismiss, guest, NULL);
    crowd_thin(server_crowd(daemon->server));
}
