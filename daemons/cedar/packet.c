#include "daemons/cedar/packet.h"

#include <arpa/inet.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <string.h>

enum {
    TAG_BYTES = 16
};

static uint32_t load_number(const unsigned char *bytes)
{
    uint32_t number = 0;

    memcpy(&number, bytes, sizeof(number));
    return ntohl(number);
}

static void store_number(uint32_t number, unsigned char *bytes)
{
    memcpy(bytes, &(uint32_t){ htonl(number) }, sizeof(number));
}

size_t packet_length(const unsigned char *bytes, size_t count)
{
    if (count > 0 && bytes[0] > 1) {
        return SIZE_MAX;
    }
    if (count < PACKET_HEADER_BYTES) {
        return PACKET_HEADER_BYTES;
    }

    const size_t length = load_number(bytes + 1);

    return length > 0 && length <= PACKET_LIMIT_BYTES ? PACKET_HEADER_BYTES + length : SIZE_MAX;
}

/* Ready for the next packet's contents. The nonce counts the packets in its first four bytes, and
 * the first packet of each way also vouches for the whole handshake. */
static EVP_CIPHER_CTX *begin(struct cipher *cipher, bool is_sending, const unsigned char *header)
{
    struct cipher_way *way = is_sending ? &cipher->sent : &cipher->received;
    const struct cipher_way *back = is_sending ? &cipher->received : &cipher->sent;
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    unsigned char nonce[CIPHER_NONCE_BYTES];
    int unused = 0;

    memcpy(nonce, way->first_nonce, sizeof(nonce));
    store_number(load_number(nonce) + way->count, nonce);
    ASSERT(EVP_CipherInit_ex(context, EVP_aes_256_gcm(), NULL, NULL, NULL, is_sending) &&
           EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_IVLEN, sizeof(nonce), NULL) &&
           EVP_CipherInit_ex(context, NULL, NULL, cipher->key, nonce, is_sending));
    if (way->count++ == 0) {
        ASSERT(EVP_CipherUpdate(context, NULL, &unused, way->transcript, sizeof(way->transcript)) &&
               EVP_CipherUpdate(context, NULL, &unused, back->transcript, sizeof(way->transcript)));
    }
    ASSERT(EVP_CipherUpdate(context, NULL, &unused, header, PACKET_HEADER_BYTES));
    return context;
}

void packet_add(struct cipher *cipher, const void *bytes, size_t length, bool ends_message,
                struct buffer *out)
{
    const size_t nonce_bytes = cipher && cipher->sent.count == 0 ? CIPHER_NONCE_BYTES : 0;
    unsigned char header[PACKET_HEADER_BYTES] = { ends_message };
    int unused = 0;

    store_number(nonce_bytes + length + (cipher ? TAG_BYTES : 0), header + 1);
    buffer_add(out, header, sizeof(header));
    if (cipher == NULL) {
        buffer_add(out, bytes, length);
        return;
    }
    ASSERT(cipher->sent.count < UINT32_MAX);
    if (nonce_bytes > 0) {
        ASSERT(RAND_bytes(cipher->sent.first_nonce, CIPHER_NONCE_BYTES) == 1);
        buffer_add(out, cipher->sent.first_nonce, CIPHER_NONCE_BYTES);
    }

    EVP_CIPHER_CTX *context = begin(cipher, true, header);
    unsigned char *sealed = (unsigned char *)buffer_reserve(out, length + TAG_BYTES);

    ASSERT(EVP_CipherUpdate(context, sealed, &unused, bytes, (int)length) &&
           EVP_CipherFinal_ex(context, sealed + length, &unused) &&
           EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_GET_TAG, TAG_BYTES, sealed + length));
    buffer_advance(out, length + TAG_BYTES);
    EVP_CIPHER_CTX_free(context);
}

static bool unseal(struct cipher *cipher, const unsigned char *packet, size_t length,
                   struct buffer *message)
{
    const size_t nonce_bytes = cipher->received.count == 0 ? CIPHER_NONCE_BYTES : 0;
    const size_t start = PACKET_HEADER_BYTES + nonce_bytes;
    unsigned char tag[TAG_BYTES];
    int unused = 0;

    if (length < start + TAG_BYTES || cipher->received.count == UINT32_MAX) {
        return false;
    }
    memcpy(cipher->received.first_nonce, packet + PACKET_HEADER_BYTES, nonce_bytes);
    memcpy(tag, packet + length - TAG_BYTES, TAG_BYTES);

    const size_t size = length - start - TAG_BYTES;
    EVP_CIPHER_CTX *context = begin(cipher, false, packet);
    unsigned char *plain = (unsigned char *)buffer_reserve(message, size);
    const bool is_genuine = EVP_CipherUpdate(context, plain, &unused, packet + start, (int)size) &&
                            EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_TAG, TAG_BYTES, tag) &&
                            EVP_CipherFinal_ex(context, plain + size, &unused);

    EVP_CIPHER_CTX_free(context);
    buffer_advance(message, is_genuine ? size : 0);
    /* Both ways have one key, so one of our own packets could be sent back to us. */
    return is_genuine && (cipher->sent.count == 0 ||
                          memcmp(cipher->sent.first_nonce, cipher->received.first_nonce,
                                 CIPHER_NONCE_BYTES) != 0);
}

int packet_open(struct cipher *cipher, const unsigned char *packet, size_t length,
                struct buffer *message, struct error *error)
{
    if (cipher == NULL) {
        buffer_add(message, packet + PACKET_HEADER_BYTES, length - PACKET_HEADER_BYTES);
    } else if (!unseal(cipher, packet, length, message)) {
        return error_set(error, "a packet was changed on its way, or is out of turn");
    }
    return packet[0];
}
