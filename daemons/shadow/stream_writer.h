/* stream_writer.h - writes the pieces of a job's streamed output where the committed job says.
 *
 * It keeps nothing between pieces, so a new shadow goes on where the last one stopped. */
#pragma once

#include "daemons/shadow/desk.h"

/* Zeroed but for `desk`, it is ready. */
struct stream_writer {
    struct desk *desk;
    size_t waiting; /* pieces */
};

/* For the notice `stream-piece`. */
int stream_writer_take(struct stream_writer *writer, const struct request *request,
                       struct error *error);

/* Blocks. Writes `bytes` at `*offset` and moves that past them. If the file has lost some of what
 * lies before, it only moves `*offset` back to the file's end. A piece at 0 begins the file anew.
 */
int stream_write_piece(const char *path, const struct buffer *bytes, bool is_last, int64_t *offset,
                       struct error *error);
