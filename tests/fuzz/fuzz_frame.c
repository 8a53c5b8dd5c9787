/* Any bytes can be read as a stream of frames, and as the inside of one, which spares the fuzzer
 * the guessing of lengths. What is read can be sent on, and taken for a query, a run's result or a
 * job. */
#include <arpa/inet.h>

#include "lib/daemon/query.h"
#include "lib/job/run.h"
#include "lib/wire/message.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void send_on(const struct message *message)
{
    const struct buffer body = { .data = (char *)message->body,
                                 .length = message->end - message->body };
    AUTO_BUFFER frame = { 0 };
    AUTO_MESSAGE again = { 0 };
    struct error error;

    ASSERT(message_frame(message->header, &body, &frame, &error) == 0);
    ASSERT(message_parse(frame.data, frame.length - 1, FRAME_LIMIT_BYTES, &again, &error) == 0);
    ASSERT(message_parse(frame.data, frame.length, FRAME_LIMIT_BYTES, &again, &error) ==
           (ptrdiff_t)frame.length);
    ASSERT(again.end - again.body == message->end - message->body);
}

static void take_for_a_job(const struct classad *job, const struct classad *slot)
{
    ASSERT(run_heartbeat_ms(run_lease_ms(job)) > 0);
    ASSERT(run_vacate_ms(job, slot) >= 0 && run_deferral_ms(job, 1769860800000) >= 0);
    ASSERT(run_signal(job, "KillSig") > 0);
    (void)run_id_of(job);
}

static void act_on(struct message *message)
{
    struct query query = { 0 };
    struct error error;

    (void)message_check_hello(message->header, &error);
    classad_unref(run_result_vetted(message->header, &error));
    classad_unref(run_transfer_vetted(message->header, &error));
    query_read(&query, message->header);
    while (message_has_more(message)) {
        AUTO(classad) *ad = message_next_ad(message, &error);

        if (ad == NULL) {
            break;
        }
        if (query.room > 0 && query_admits(&query, ad)) {
            query_add(&query, ad);
        }
        take_for_a_job(ad, message->header);
    }
    query_release(&query);
}

static void read_frames(const char *bytes, size_t size)
{
    struct error error;

    for (size_t at = 0; at < size;) {
        AUTO_MESSAGE message = { 0 };
        const ptrdiff_t length =
            message_parse(bytes + at, size - at, FRAME_LIMIT_BYTES, &message, &error);

        if (length <= 0) {
            break;
        }
        at += length;
        ASSERT(at <= size);
        send_on(&message);
        act_on(&message);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint32_t prefix = htonl(size);
    AUTO_BUFFER framed = { 0 };

    read_frames((const char *)data, size);
    buffer_add(&framed, &prefix, sizeof(prefix));
    buffer_add(&framed, data, size);
    read_frames(framed.data, framed.length);
    return 0;
}
