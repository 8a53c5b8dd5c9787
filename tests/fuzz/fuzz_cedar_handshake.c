/* Any bytes can be what a stranger sends to the front door, in pieces of any size. The first byte
 * says what size, and whether the folder of FS is found. */
#include <sys/param.h>

#include "daemons/cedar/handshake.h"
#include "daemons/cedar/shared_port.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void let_in(struct handshake *handshake, bool has_folder, const uint8_t *data, size_t size)
{
    struct introduction result = handshake_take_result(handshake);
    const size_t length = packet_length(data, size);
    AUTO_BUFFER bytes = { 0 };
    struct error error;

    /* Nobody can answer a fresh challenge from a recording, nor seal a packet with a fresh key. */
    ASSERT(has_folder && result.proof.token == NULL && result.proof.uid == 1000);
    handshake_add_verdict(&result.cipher, "ana", NULL, &bytes);
    ASSERT(length > size || packet_open(&result.cipher, data, length, &bytes, &error) < 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct signing_key key = { .issuer = (char *)"pool", .name = (char *)"POOL" };
    const struct terms terms = { &key, "/tmp" };
    const struct error absence = { .message = "there is no such folder" };
    enum handshake_step step = HANDSHAKE_WANTS_BYTES;
    AUTO(handshake) *handshake = handshake_new();
    AUTO_BUFFER answers = { 0 };
    struct error error;

    if (size-- == 0) {
        return 0;
    }

    const bool has_folder = (*data & 1) != 0;
    const size_t piece = 1 + (*data++ >> 1);

    if (packet_length(data, size) <= size) {
        (void)shared_port_name(data, packet_length(data, size));
    }
    for (size_t at = 0; at < size && step == HANDSHAKE_WANTS_BYTES; at += piece) {
        step =
            handshake_read(handshake, &terms, data + at, MIN(piece, size - at), &answers, &error);
        if (step == HANDSHAKE_WANTS_OWNER) {
            step = handshake_take_owner(handshake, 1000, has_folder ? NULL : &absence, &answers,
                                        &error);
        }
    }
    ASSERT(answers.length < 8192); /* the door counts on its socket to take them all */
    if (step == HANDSHAKE_DONE) {
        let_in(handshake, has_folder, data, size);
    }
    return 0;
}
