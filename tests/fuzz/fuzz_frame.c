/* Any bytes can be read as a stream of frames, and any header judged as a run's result. */
#include "lib/job/run.h"
#include "lib/wire/message.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;

    for (size_t at = 0; at < size;) {
        AUTO_MESSAGE message = { 0 };
        const ptrdiff_t length =
            message_parse((const char *)data + at, size - at, FRAME_LIMIT_BYTES, &message, &error);

        if (length <= 0) {
            break;
        }
        at += length;
        ASSERT(at <= size);
        (void)message_check_hello(message.header, &error);
        classad_unref(run_result_vetted(message.header, &error));
        classad_unref(run_transfer_vetted(message.header, &error));
        while (message_has_more(&message) && !message.is_malformed) {
            classad_unref(message_next_ad(&message, &error));
        }
    }
    return 0;
}
