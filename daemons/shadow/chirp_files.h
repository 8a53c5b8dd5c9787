/* chirp_files.h - the file commands of one Chirp connection. They block, and touch no ad.
 *
 * A command goes in steps, so that a file of any size passes in bounded memory. */
#pragma once

#include "daemons/shadow/fence.h"
#include "lib/base/buffer.h"

struct chirp_files;

struct chirp_step {
    struct buffer input;  /* a request's line, or else what the last step called for */
    struct buffer output; /* for the client */

    int64_t wanted_bytes; /* the next step takes up to so many of the client's bytes */
    bool has_more;        /* the next step takes nothing, and gives more output */
    bool is_broken;       /* the answer cannot be completed, so the connection has to end */
    bool holds_files;     /* if not, a new chirp_files would do as well as this one */
};

/* Takes ownership of `fence`. `user` is what whoami answers. */
struct chirp_files *chirp_files_new(struct fence fence, const char *user);
void chirp_files_free(struct chirp_files *files);

void chirp_files_step(struct chirp_files *files, struct chirp_step *step);
