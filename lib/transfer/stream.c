#include "lib/transfer/stream.h"

#include <endian.h>
#include <errno.h>
#include <string.h>

struct __attribute__((packed)) header {
    uint8_t type;
    uint32_t code;
    uint64_t amount;
    uint32_t length;
};

void stream_release(struct stream *stream)
{
    buffer_release(&stream->input);
    buffer_release(&stream->output);
}

static int note_break(struct stream *stream, struct error *error)
{
    stream->is_over = true;
    error_prefix(error, "%s: the transfer was cut", stream->side);
    error->number = ECONNRESET;
    return -1;
}

int stream_flush(struct stream *stream, struct error *error)
{
    const struct conduit *conduit = &stream->conduit;
    struct buffer *output = &stream->output;

    if (output->length > 0 &&
        conduit->write(conduit->context, output->data, output->length, error) < 0) {
        return note_break(stream, error);
    }
    buffer_truncate(output, 0);
    return 0;
}

int stream_put(struct stream *stream, const struct record *record, struct error *error)
{
    const struct header header = { record->type, htobe32(record->code), htobe64(record->amount),
                                   htobe32(record->length) };

    ASSERT(record->length <= RECORD_LIMIT_BYTES);
    buffer_add(&stream->output, &header, sizeof(header));
    buffer_add(&stream->output, record->bytes ? record->bytes : "", record->length);
    return stream->output.length >= RECORD_LIMIT_BYTES ? stream_flush(stream, error) : 0;
}

int stream_get(struct stream *stream, const char *types, struct record *record, struct error *error)
{
    const struct conduit *conduit = &stream->conduit;
    struct header header;

    if (stream_flush(stream, error) < 0) {
        return -1;
    }
    if (conduit->read(conduit->context, &header, sizeof(header), error) < 0) {
        return note_break(stream, error);
    }
    *record = (struct record){ header.type, be32toh(header.code), (int64_t)be64toh(header.amount),
                               NULL, be32toh(header.length) };
    if (record->length > RECORD_LIMIT_BYTES || record->amount < 0 ||
        (header.type != RECORD_FAILURE &&
         (header.type == 0 || strchr(types, header.type) == NULL))) {
        return error_set(error, "the peer sent a record that is malformed or out of turn");
    }
    buffer_truncate(&stream->input, 0);
    if (conduit->read(conduit->context, buffer_reserve(&stream->input, record->length),
                      record->length, error) < 0) {
        return note_break(stream, error);
    }
    buffer_advance(&stream->input, record->length);
    record->bytes = buffer_text(&stream->input);
    if (record->type == RECORD_FAILURE) {
        stream->is_over = true;
        error_format(error, (int)(record->code & INT32_MAX), "%s", record->bytes);
        return -1;
    }
    return 0;
}

int stream_fail(struct stream *stream, struct error *error)
{
    const struct conduit *conduit = &stream->conduit;
    struct error ignored;
    char unwanted[4096];

    if (stream->is_over) {
        return -1;
    }
    stream->is_over = true;
    error_prefix(error, "%s", stream->side);
    if (stream->is_one_way) {
        return -1;
    }

    const struct record failure = { RECORD_FAILURE, error->number, 0, error->message,
                                    strlen(error->message) };

    /* To close with input unread would reset the connection, and the message might be lost. */
    if (stream_put(stream, &failure, &ignored) == 0 && stream_flush(stream, &ignored) == 0) {
        conduit->hang_up(conduit->context);
        while (conduit->read(conduit->context, unwanted, sizeof(unwanted), &ignored) == 0) {
        }
    }
    return -1;
}

bool transfer_failure_may_pass(const struct error *error)
{
    switch (error->number) {
    case EAGAIN:
    case ECONNRESET:
    case EDQUOT:
    case EIO:
    case EMFILE:
    case ENFILE:
    case ENOMEM:
    case ENOSPC:
    case ESTALE:
    case ETIMEDOUT:
        return true;
    default:
        return false;
    }
}
