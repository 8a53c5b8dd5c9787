/* handshake.h - how one of HTCondor's programs names its command, proves who runs it, and agrees on
 * a key. This is all that a stranger can reach. It opens no file or socket, and evaluates nothing.
 *
 * Every connection authenticates afresh and is sealed, whatever the program would settle for. */
#pragma once

#include "daemons/cedar/packet.h"
#include "lib/daemon/server.h"

enum {
    HANDSHAKE_LIMIT_BYTES = 32 * 1024 /* of all that the caller sends */
};

struct handshake;

/* What the host offers. It is borrowed for one call, since a reconfig may change it. */
struct terms {
    const struct signing_key *key; /* NULL if tokens are not taken */
    const char *proof_folder;      /* NULL unless this caller may prove itself by FS */
};

enum handshake_step {
    HANDSHAKE_FAILED = -1,
    HANDSHAKE_WANTS_BYTES,
    HANDSHAKE_WANTS_OWNER, /* of the folder at handshake_folder */
    HANDSHAKE_DONE,
};

/* What a handshake leaves. Its receiver owns the token. */
struct introduction {
    int64_t command;
    struct proof proof;
    struct cipher cipher;
};

struct handshake *handshake_new(void);
void handshake_free(struct handshake *handshake);
DEFINE_AUTO(handshake, handshake_free)

/* Each adds to `out` what is to be sent, which also has to be after a failure. */
enum handshake_step handshake_read(struct handshake *handshake, const struct terms *terms,
                                   const void *bytes, size_t length, struct buffer *out,
                                   struct error *error);
/* `failure` is NULL if the folder proves `uid`. */
enum handshake_step handshake_take_owner(struct handshake *handshake, uid_t uid,
                                         const struct error *failure, struct buffer *out,
                                         struct error *error);

const char *handshake_folder(const struct handshake *handshake);
struct introduction handshake_take_result(struct handshake *handshake);

/* Adds the first sealed packet, which lets `user` in unless there is a `refusal`. */
void handshake_add_verdict(struct cipher *cipher, const char *user, const char *refusal,
                           struct buffer *out);
