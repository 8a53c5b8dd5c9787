/* write_behind.h - writes a large file in a thread, while its next part is received.
 *
 * Filling the kernel's cache can take as long as reading and decrypting do. */
#pragma once

#include "lib/base/buffer.h"

struct write_behind;

/* NULL if no thread can be had. It does not own `fd`. */
struct write_behind *write_behind_new(int fd);

/* Takes what `bytes` holds, which must not be nothing, and leaves other memory in its place. It
 * gives -1 with errno set once a write has failed. */
int write_behind_add(struct write_behind *writer, struct buffer *bytes);

/* Waits for all to be written, and frees the writer. Its result is as above. */
int write_behind_finish(struct write_behind *writer);
