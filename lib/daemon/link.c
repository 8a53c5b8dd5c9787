#include "lib/daemon/link.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "lib/daemon/metrics.h"
#include "lib/daemon/party.h"
#include "lib/wire/local.h"

enum {
    HANDSHAKE_TIMEOUT_MS = 20 * 1000,
    READ_BYTES = 4 * TLS_RECORD_BYTES,
    SPARE_BYTES = 4 * FRAME_SLICE_BYTES,
    /* A peer that leaves this much unread is given up. */
    BACKLOG_LIMIT_BYTES = 1024 * 1024 * 1024,
    UNTAKEN_FD_LIMIT = 4,
};

struct outgoing_fd {
    size_t offset; /* in the output, of the frame that it goes with */
    int fd;
};

struct link {
    int fd;
    struct tls *tls;
    const struct link_callbacks *callbacks;
    void *context;
    struct member member;

    struct watch *readable;
    struct watch *writable;
    struct timer *flush;
    struct timer *turn;     /* picks up work that waited: buffered frames, or `drained` */
    struct timer *deadline; /* exists while the handshake lasts */

    struct buffer input;
    size_t frame_limit; /* 0 while paused */
    ARRAY(int) incoming_fds;

    struct buffer output;
    size_t sent; /* of `output` */
    ARRAY(struct outgoing_fd) outgoing_fds;
    loop_fn *drained;
    void *drained_context;

    bool is_delivering;
    bool is_freed; /* while it was delivering */
};

/* An idle link keeps no buffer, since a collector has one for each host. The largest that was given
 * back, up to SPARE_BYTES, is lent to the next that needs one. */
static struct buffer spare_input;
static struct buffer spare_output;

static struct buffer *borrow(struct buffer *buffer, struct buffer *spare)
{
    if (buffer->data == NULL) {
        *buffer = *spare;
        *spare = (struct buffer){ 0 };
    }
    return buffer;
}

static void give_back(struct buffer *buffer, struct buffer *spare)
{
    if (buffer->capacity > spare->capacity && buffer->capacity <= SPARE_BYTES) {
        buffer_release(spare);
        buffer_truncate(borrow(spare, buffer), 0);
    }
    buffer_release(buffer);
}

static void discard_output(struct link *link)
{
    ARRAY_FOREACH(item, &link->outgoing_fds) {
        close_at(&item->fd);
    }
    link->outgoing_fds.count = 0;
    link->sent = 0;
    give_back(&link->output, &spare_output);
}

static void destroy(struct link *link)
{
    party_join(&link->member, NULL);
    watch_free(link->readable);
    watch_free(link->writable);
    timer_free(link->flush);
    timer_free(link->turn);
    timer_free(link->deadline);
    discard_output(link);
    ARRAY_FOREACH(fd, &link->incoming_fds) {
        close_at(fd);
    }
    ARRAY_RELEASE(&link->incoming_fds);
    ARRAY_RELEASE(&link->outgoing_fds);
    buffer_release(&link->input);
    buffer_release(&link->output);
    tls_free(link->tls);
    close_at(&link->fd);
    free(link);
}

/* Puts the result of a call on a plain socket as TLS would. */
static ssize_t as_step(ssize_t count, enum tls_wait if_busy, struct error *error)
{
    if (count == 0) {
        error_set(error, "the peer closed the connection");
    }
    if (count >= 0) {
        return count;
    }
    return errno == EAGAIN ? if_busy : error_set_errno(error, "the connection failed");
}

/* Writes up to the next frame that carries a descriptor, or from that frame on with it. */
static ssize_t write_plain(struct link *link, struct error *error)
{
    size_t end = link->output.length;
    struct outgoing_fd *due = NULL;

    ARRAY_FOREACH(item, &link->outgoing_fds) {
        if (item->offset == link->sent) {
            due = item;
        } else if (item->offset > link->sent) {
            end = item->offset;
            break;
        }
    }

    const ssize_t count =
        local_send(link->fd, link->output.data + link->sent, end - link->sent, due ? due->fd : -1);

    if (count > 0 && due != NULL) {
        close_at(&due->fd);
    }
    return as_step(count, TLS_WANTS_WRITE, error);
}

/* Positive once everything is written. */
static ssize_t write_output(struct link *link, struct error *error)
{
    while (link->sent < link->output.length) {
        const ssize_t result = link->tls ? tls_write(link->tls, link->output.data + link->sent,
                                                     link->output.length - link->sent, error)
                                         : write_plain(link, error);

        if (result <= 0) {
            return result;
        }
        link->sent += result;
    }
    return 1;
}

static void shake_hands(struct link *link)
{
    struct error error;
    const ssize_t result = tls_handshake(link->tls, &error);

    if (result == TLS_CLOSED || result == TLS_FAILED) {
        link->callbacks->broken(&error, link->context);
        return;
    }
    watch_enable(link->readable, result != TLS_WANTS_WRITE);
    watch_enable(link->writable, result == TLS_WANTS_WRITE);
    if (result > 0) {
        timer_free(TAKE(link->deadline));
        timer_soon(link->flush);
        link->callbacks->secured(link->context);
    }
}

static void on_writable(void *context)
{
    struct link *link = context;
    struct error error;

    if (link->deadline != NULL) {
        shake_hands(link);
        return;
    }

    const ssize_t result = write_output(link, &error);

    if (result == TLS_WANTS_WRITE && link->output.length > BACKLOG_LIMIT_BYTES) {
        error_set(&error, "the peer does not read what it is sent");
        link->callbacks->broken(&error, link->context);
        return;
    }
    if (result <= 0 && result != TLS_WANTS_WRITE && link->frame_limit == 0) {
        link->callbacks->broken(&error, link->context);
        return;
    }
    /* After a failed write, reading goes on: it gets the peer's last words, and then the end. */
    watch_enable(link->writable, result == TLS_WANTS_WRITE);
    if (result != TLS_WANTS_WRITE) {
        discard_output(link);
        if (link->drained != NULL) {
            timer_after(link->turn, 0);
        }
    }
}

static void deliver(struct link *link)
{
    size_t used = 0;
    ptrdiff_t size = 0;
    struct error error;

    link->is_delivering = true;
    while (link->frame_limit > 0 && !link->is_freed && used < link->input.length &&
           party_may_work(&link->member)) {
        AUTO_MESSAGE message = { 0 };
        const int64_t began_us = metrics_clock_us();

        size = message_parse(buffer_text(&link->input) + used, link->input.length - used,
                             link->frame_limit, &message, &error);
        if (size <= 0) {
            break;
        }
        used += size;
        link->callbacks->received(&message, link->context);
        party_charge(link->member.party, began_us);
    }
    link->is_delivering = false;

    /* A request that has paused the link counts as held until it is answered. */
    if (!party_may_hold(&link->member, link->input.length - (link->frame_limit ? used : 0)) &&
        size >= 0) {
        size = error_set(&error, "its user has too many large requests under way");
    }
    if (link->is_freed) {
        destroy(link);
    } else if (size < 0) {
        link->callbacks->broken(&error, link->context);
    } else if (used == link->input.length) {
        give_back(&link->input, &spare_input);
    } else {
        buffer_drop(&link->input, used);
    }
}

static ssize_t read_plain(struct link *link, char *bytes, struct error *error)
{
    struct local_extras extras;
    const ssize_t count = local_receive(link->fd, bytes, READ_BYTES, &extras);

    if (extras.passed_fd >= 0 && link->incoming_fds.count < UNTAKEN_FD_LIMIT) {
        ARRAY_PUSH(&link->incoming_fds, take_fd(&extras.passed_fd));
    }
    close_at(&extras.passed_fd);
    return as_step(count, TLS_WANTS_READ, error);
}

static void on_readable(void *context)
{
    static char bytes[READ_BYTES]; /* on the stack, every page of it would be touched */
    struct link *link = context;
    struct error error;

    if (link->deadline != NULL) {
        shake_hands(link);
        return;
    }
    /* Pausing leaves the watch alone, since most pauses end before more bytes come. */
    if (link->frame_limit == 0 || link->member.is_waiting) {
        watch_enable(link->readable, false);
        return;
    }

    const ssize_t result = link->tls ? tls_read(link->tls, bytes, sizeof(bytes), &error)
                                     : read_plain(link, bytes, &error);

    if (result > 0) {
        buffer_add(borrow(&link->input, &spare_input), bytes, result);
        deliver(link);
    } else if (result == TLS_CLOSED || result == TLS_FAILED) {
        link->callbacks->broken(&error, link->context);
    }
}

static void on_turn(void *context)
{
    struct link *link = context;

    if (!party_may_work(&link->member)) {
        return;
    }
    if (link->drained != NULL && link->output.length == 0) {
        struct party *party = link->member.party;
        const int64_t began_us = metrics_clock_us();

        TAKE(link->drained)(link->drained_context);
        party_charge(party, began_us);
    } else {
        if (link->frame_limit > 0) {
            watch_enable(link->readable, true);
        }
        deliver(link);
    }
}

static void on_deadline(void *context)
{
    const struct link *link = context;
    struct error error;

    error_set(&error, "no handshake within %d seconds", HANDSHAKE_TIMEOUT_MS / 1000);
    link->callbacks->broken(&error, link->context);
}

struct link *link_new(int fd, struct tls *tls, const struct link_callbacks *callbacks,
                      void *context)
{
    struct link *link = NEW(struct link);

    *link = (struct link){
        .fd = fd,
        .tls = tls,
        .callbacks = callbacks,
        .context = context,
        .member = { .take_turn = on_turn, .context = link },
        .readable = watch_new(fd, WATCH_READ, on_readable, link),
        .writable = watch_new(fd, WATCH_WRITE, on_writable, link),
        .flush = timer_new(on_writable, link),
        .turn = timer_new(on_turn, link),
    };
    ASSERT(fcntl(fd, F_SETFL, O_NONBLOCK) == 0);
    if (tls != NULL) {
        link->deadline = timer_new(on_deadline, link);
        timer_after(link->deadline, HANDSHAKE_TIMEOUT_MS);
        timer_soon(link->flush);
    }
    return link;
}

struct tls *link_dissolve(struct link *link, int *fd)
{
    struct tls *tls = TAKE(link->tls);

    *fd = take_fd(&link->fd);
    destroy(link);
    return tls;
}

void link_flush(struct link *link)
{
    struct error ignored;

    if (link->deadline == NULL) {
        (void)write_output(link, &ignored);
    }
}

void link_free(struct link *link)
{
    if (link == NULL) {
        return;
    }
    link_flush(link);
    link->is_freed = true;
    if (!link->is_delivering) {
        destroy(link);
    }
}

void link_join(struct link *link, struct party *party)
{
    party_join(&link->member, party);
}

void link_resume(struct link *link, size_t limit_bytes)
{
    link->frame_limit = limit_bytes;
    if (!link->is_delivering) {
        (void)party_may_hold(&link->member, link->input.length);
    }
    watch_enable(link->readable, true);
    if (link->input.length > 0 && !link->is_delivering) {
        timer_soon(link->turn);
    }
}

void link_pause(struct link *link)
{
    link->frame_limit = 0;
}

int link_send(struct link *link, const struct classad *header, const struct buffer *body,
              int passed_fd, struct error *error)
{
    const size_t offset = link->output.length;

    if (message_frame(header, body, borrow(&link->output, &spare_output), error) < 0) {
        close_at(&passed_fd);
        return -1;
    }
    if (passed_fd >= 0) {
        ARRAY_PUSH(&link->outgoing_fds, (struct outgoing_fd){ offset, passed_fd });
    }
    timer_soon(link->flush);
    return 0;
}

void link_when_drained(struct link *link, loop_fn *fire, void *context)
{
    link->drained = fire;
    link->drained_context = context;
    timer_soon(link->flush);
}

int link_take_fd(struct link *link)
{
    int *fds = link->incoming_fds.items;

    if (link->incoming_fds.count == 0) {
        return -1;
    }

    const int fd = fds[0];

    memmove(fds, fds + 1, --link->incoming_fds.count * sizeof(*fds));
    return fd;
}

const struct tls *link_tls(const struct link *link)
{
    return link->tls;
}
