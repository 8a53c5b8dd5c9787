/* link.h - frames over a socket that never blocks, in the clear (Unix) or through TLS.
 *
 * What is sent during one turn of the loop leaves in one write. Callbacks come only from the loop,
 * never from within a call below, and may free the link. */
#pragma once

#include "lib/auth/tls.h"
#include "lib/daemon/loop.h"
#include "lib/wire/message.h"

struct link;
struct party;

struct link_callbacks {
    loop_fn *secured; /* the TLS handshake is done */
    void (*received)(struct message *message, void *context);
    void (*broken)(const struct error *why, void *context); /* the last call; free the link */
};

/* Takes ownership of `fd` and of `tls`, which may be NULL. The link begins paused. */
struct link *link_new(int fd, struct tls *tls, const struct link_callbacks *callbacks,
                      void *context);

/* Writes what the socket will still take, and closes it. */
void link_free(struct link *link);
/* Writes what it can, without waiting for the loop. */
void link_flush(struct link *link);

/* For a link that is secured and unused: frees it, and gives the caller its socket and its TLS. */
struct tls *link_dissolve(struct link *link, int *fd);

/* From now on its callbacks take turns with the others of that party, and it breaks if they hold
 * too much input together. For a link that is paused. */
void link_join(struct link *link, struct party *party);

/* Delivers frames of up to `limit_bytes`, until it is paused. */
void link_resume(struct link *link, size_t limit_bytes);
void link_pause(struct link *link);

/* Takes ownership of `passed_fd`, which travels with the frame unless it is negative. */
int link_send(struct link *link, const struct classad *header, const struct buffer *body,
              int passed_fd, struct error *error);

/* For a paused link: calls `fire` on a later turn of the loop, when all that was sent has left. */
void link_when_drained(struct link *link, loop_fn *fire, void *context);

/* The oldest descriptor that has come and not been taken, or -1. The caller owns it. */
int link_take_fd(struct link *link);

const struct tls *link_tls(const struct link *link);
