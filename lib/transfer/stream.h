/* stream.h - the records in which files travel. docs/protocol.md has their layout and order.
 *
 * Nothing in lib/transfer but plan.h touches an ad, so all the rest may run in any thread. A
 * connection on which anything has failed is of no more use. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/transfer/conduit.h"

enum {
    RECORD_LIMIT_BYTES = 256 * 1024
};

/* Each comment says what `code`, `amount` and `bytes` hold. */
enum record_type {
    RECORD_REQUEST = 'R', /* what is to be moved, and for which run */
    RECORD_FOLDER = 'D',  /* mode, -, name */
    RECORD_FILE = 'F',    /* mode, size, name; its data follows */
    RECORD_OFFER = 'O',   /* the same, with a NUL and a key after the name; it is answered */
    RECORD_LINK = 'L',    /* -, -, name, a NUL and the link's text; only in an image */
    RECORD_WANT = 'W',
    RECORD_HAVE = 'H',
    RECORD_DATA = 'B',
    RECORD_END = 'E',     /* all is sent; as the answer to that, all has landed */
    RECORD_FAILURE = 'X', /* errno, -, message */
};

struct record {
    enum record_type type;
    uint32_t code;
    int64_t amount;
    const char *bytes; /* followed by a NUL, in one that was received */
    size_t length;
};

struct stream {
    struct conduit conduit;
    const char *side; /* begins the message of each failure here: "at access point ap1" */
    /* Records go from the sender alone. Neither end tells the other of a failure, and the conduit
     * needs only `write` or `read`. */
    bool is_one_way;
    int64_t moved_bytes;
    struct buffer input; /* the last record's bytes, which may be exchanged for other memory */
    /* The rest is private. */
    struct buffer output;
    bool is_over; /* the connection broke, or the peer has failed */
};

#define AUTO_STREAM __attribute__((cleanup(stream_release))) struct stream

void stream_release(struct stream *stream);

/* Records leave when enough have gathered, and before any is awaited. */
int stream_put(struct stream *stream, const struct record *record, struct error *error);
int stream_flush(struct stream *stream, struct error *error);

/* Awaits a record of one of `types`, which is valid until the next call. The peer's failure becomes
 * ours. */
int stream_get(struct stream *stream, const char *types, struct record *record,
               struct error *error);

/* Tells the peer of a failure, unless that came from there, and returns -1. */
int stream_fail(struct stream *stream, struct error *error);

/* A broken connection has the number ECONNRESET, and a limit that is exceeded EMSGSIZE. */
bool transfer_failure_may_pass(const struct error *error);
