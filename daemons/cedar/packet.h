/* packet.h - the packets of CEDAR, HTCondor's protocol: a byte that says whether the packet ends
 * its message, a big-endian length, and that many bytes. After the handshake those are sealed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/base/error.h"

enum {
    PACKET_HEADER_BYTES = 5,
    PACKET_LIMIT_BYTES = 1024 * 1024,
    CIPHER_KEY_BYTES = 32,
    CIPHER_NONCE_BYTES = 16,
    TRANSCRIPT_DIGEST_BYTES = 32,
};

struct cipher_way {
    unsigned char transcript[TRANSCRIPT_DIGEST_BYTES]; /* of what went this way in the clear */
    unsigned char first_nonce[CIPHER_NONCE_BYTES];
    uint32_t count; /* of packets */
};

/* AES-256-GCM in both directions. It is a plain value, so that it can move to another process. */
struct cipher {
    unsigned char key[CIPHER_KEY_BYTES];
    struct cipher_way sent;
    struct cipher_way received;
};

/* The whole length of the packet that starts with these bytes, as far as they tell. SIZE_MAX if
 * they cannot start one. */
size_t packet_length(const unsigned char *bytes, size_t count);

/* Adds a packet. For both calls `cipher` is NULL in the clear. */
void packet_add(struct cipher *cipher, const void *bytes, size_t length, bool ends_message,
                struct buffer *out);

/* Adds the contents of a whole packet to `message`. Returns 1 if that is now complete, 0 or -1. */
int packet_open(struct cipher *cipher, const unsigned char *packet, size_t length,
                struct buffer *message, struct error *error);
