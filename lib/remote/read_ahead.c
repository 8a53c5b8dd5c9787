#include "lib/remote/read_ahead.h"

#include <sys/param.h>

#include "lib/base/array.h"
#include "lib/remote/operation.h"

enum {
    PIECE_BYTES = 128 * 1024,
    LEAST_STREAK_BYTES = 256 * 1024,
    FILE_LIMIT_BYTES = 4 * 1024 * 1024,
    PROCESS_LIMIT_BYTES = 32 * 1024 * 1024,
};

struct reader {
    fuse_req_t request;
    int64_t offset;
    int64_t size;
    ARRAY(struct piece *) pieces;
};

struct piece {
    int64_t offset;
    int64_t size; /* that was asked for */
    unsigned references;
    bool is_here;
    int error;
    struct buffer bytes;
    ARRAY(struct reader *) readers; /* that need no later one; pieces come in order */
    STAILQ_ENTRY(piece) link;
};

static int64_t held_bytes;

static void drop(struct piece *piece)
{
    if (--piece->references == 0) {
        held_bytes -= piece->size;
        buffer_release(&piece->bytes);
        free(piece);
    }
}

static void reply(struct reader *reader)
{
    AUTO_FREE struct iovec *parts = xcalloc(reader->pieces.count + 1, sizeof(*parts));
    int64_t offset = reader->offset;
    int count = 0;
    int error = 0;

    /* What follows a piece that is short lies beyond the file's end. */
    ARRAY_FOREACH(each, &reader->pieces) {
        const struct piece *piece = *each;
        const int64_t end =
            MIN(reader->offset + reader->size, piece->offset + (int64_t)piece->bytes.length);

        error = error ?: piece->error;
        if (piece->offset <= offset && offset < end) {
            parts[count++] =
                (struct iovec){ piece->bytes.data + (offset - piece->offset), end - offset };
            offset = end;
        }
    }
    (void)(error != 0 ? fuse_reply_err(reader->request, error)
                      : fuse_reply_iov(reader->request, parts, count));
    ARRAY_FOREACH(each, &reader->pieces) {
        drop(*each);
    }
    ARRAY_RELEASE(&reader->pieces);
    free(reader);
}

static void note_arrival(struct operation *operation, struct answer *answer)
{
    struct piece *piece = operation->context;

    piece->is_here = true;
    piece->error = answer->error;
    if (piece->references > 1 && answer->length > 0) {
        buffer_add(&piece->bytes, answer->bytes, MIN(answer->length, (size_t)piece->size));
    }
    ARRAY_FOREACH(reader, &piece->readers) {
        queue_end_wait(operation->volume->owner.queue);
        reply(*reader);
    }
    ARRAY_RELEASE(&piece->readers);
    drop(piece);
}

static void fetch(struct read_ahead *ahead, int64_t size)
{
    struct handle *handle = ahead->handle;
    struct operation *operation = operation_new_own(handle->volume, CALL_READ, handle->node);
    struct piece *piece = NEW(struct piece);

    *piece = (struct piece){ .offset = ahead->end, .size = size, .references = 2 };
    STAILQ_INSERT_TAIL(&ahead->pieces, piece, link);
    ahead->end += size;
    held_bytes += size;
    operation->handle = handle;
    operation->context = piece;
    operation->pending.call.offset = piece->offset;
    operation->pending.call.size = size;
    operation_start(operation, note_arrival);
}

static void drop_before(struct read_ahead *ahead, int64_t offset)
{
    struct piece *piece = NULL;

    while ((piece = STAILQ_FIRST(&ahead->pieces)) != NULL &&
           piece->offset + piece->size <= offset) {
        STAILQ_REMOVE_HEAD(&ahead->pieces, link);
        drop(piece);
    }
}

static void await(struct read_ahead *ahead, struct reader *reader)
{
    struct piece *piece = NULL;

    STAILQ_FOREACH(piece, &ahead->pieces, link)
    {
        piece->references++;
        ARRAY_PUSH(&reader->pieces, piece);
        if (piece->offset + piece->size >= reader->offset + reader->size) {
            break;
        }
    }
    if (piece == NULL || piece->is_here) {
        reply(reader);
    } else {
        queue_begin_wait(ahead->handle->volume->owner.queue);
        ARRAY_PUSH(&piece->readers, reader);
    }
}

static bool wants_more(const struct read_ahead *ahead)
{
    return ahead->streak_bytes >= LEAST_STREAK_BYTES && held_bytes < PROCESS_LIMIT_BYTES &&
           ahead->end < ahead->handle->node->facts.size &&
           ahead->end - ahead->next_offset < MIN(ahead->streak_bytes, FILE_LIMIT_BYTES);
}

void read_ahead_serve(struct read_ahead *ahead, struct fuse_req *request, int64_t offset,
                      int64_t size)
{
    struct reader *reader = NEW(struct reader);

    *reader = (struct reader){ .request = request, .offset = offset, .size = size };
    drop_before(ahead, offset);
    if (STAILQ_EMPTY(&ahead->pieces) || STAILQ_FIRST(&ahead->pieces)->offset > offset) {
        drop_before(ahead, INT64_MAX);
        ahead->end = offset;
    }
    ahead->streak_bytes = size + (offset == ahead->next_offset ? ahead->streak_bytes : 0);
    ahead->next_offset = offset + size;
    while (ahead->end < ahead->next_offset) {
        fetch(ahead, MIN(ahead->next_offset - ahead->end, CALL_LIMIT_BYTES));
    }
    await(ahead, reader);
    drop_before(ahead, ahead->next_offset);
    while (wants_more(ahead)) {
        fetch(ahead, PIECE_BYTES);
    }
}

void read_ahead_init(struct read_ahead *ahead, struct handle *handle)
{
    *ahead = (struct read_ahead){ .handle = handle };
    STAILQ_INIT(&ahead->pieces);
}

void read_ahead_forget(struct read_ahead *ahead)
{
    drop_before(ahead, INT64_MAX);
    ahead->streak_bytes = 0;
}
