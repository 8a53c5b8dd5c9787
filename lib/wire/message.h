/* message.h - what peers exchange: a frame that holds a header ad and a body.
 *
 * A frame is a 32-bit big-endian length, then the header, then the body: more ads, or raw bytes
 * where a command says so. docs/protocol.md has the commands. */
#pragma once

#include "lib/classad/codec.h"

enum {
    PROTOCOL_VERSION = 1,
    FRAME_PREFIX_BYTES = 4,
    FRAME_LIMIT_BYTES = 32 * 1024 * 1024,
    /* Long streams of ads are cut into frames of about this size, so that others get a turn. */
    FRAME_SLICE_BYTES = 64 * 1024,
};

/* A received message. It borrows its body from the connection, until that is read again. */
struct message {
    struct classad *header;
    const char *body; /* what has not been read yet */
    const char *end;
    bool is_malformed; /* set when the body turns out to be */
};

#define AUTO_MESSAGE __attribute__((cleanup(message_release))) struct message

/* A new header that names a command. The caller owns it. */
struct classad *message_header(const char *command);

/* The notice with which each side of a connection begins. The caller owns it. */
struct classad *message_hello(void);
/* Fails unless `header` is such a notice, of a version that we can talk to. */
int message_check_hello(const struct classad *header, struct error *error);

/* Fails if its Projection or its Jobs, which any request may have, lists too many. */
int message_check_lists(const struct classad *header, struct error *error);

/* Adds a frame. `body` may be NULL. Fails, adding nothing, if the frame would be too large. */
int message_frame(const struct classad *header, const struct buffer *body, struct buffer *out,
                  struct error *error);

/* Takes the frame at the start of `bytes`. Returns its size, 0 if it is not all there yet, or -1
 * if it is malformed or larger than `limit`. */
ptrdiff_t message_parse(const char *bytes, size_t length, size_t limit, struct message *message,
                        struct error *error);

bool message_has_more(const struct message *message);

/* The next ad of the body, which the caller owns. Fails if there is none. */
struct classad *message_next_ad(struct message *message, struct error *error);

void message_release(struct message *message);
