/* read_ahead.h - serves the reads of one open file, and fetches ahead of those that come in order.
 *
 * The kernel keeps only some 256 KiB under way, which is too little for a fast or a long link. This
 * fetches as much ahead as has been read in a row, up to a limit, so that a short read stays cheap.
 */
#pragma once

#include <stdint.h>
#include <sys/queue.h>

struct fuse_req;
struct handle;

struct read_ahead {
    struct handle *handle;
    STAILQ_HEAD(, piece) pieces; /* without gaps, up to `end` */
    int64_t end;
    int64_t next_offset; /* of a read that would be in order */
    int64_t streak_bytes;
};

void read_ahead_init(struct read_ahead *ahead, struct handle *handle);
void read_ahead_serve(struct read_ahead *ahead, struct fuse_req *request, int64_t offset,
                      int64_t size);
/* Reads that wait already are still served. */
void read_ahead_forget(struct read_ahead *ahead);
