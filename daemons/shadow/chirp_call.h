/* chirp_call.h - a file command of Chirp's, and the table that declares it. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "daemons/shadow/fence.h"
#include "lib/base/buffer.h"

enum {
    CHIRP_ARGUMENT_LIMIT = 5,
    /* Of an answer that is put together in memory: a listing, or a read in strides. */
    CHIRP_ANSWER_LIMIT_BYTES = 16 * 1024 * 1024,
    CHIRP_MODE_BITS = 0777,
};

struct chirp_call {
    struct chirp_files *files;
    const struct fence *fence;
    int fd;             /* for a command on a file, whether by its path or by its number */
    char *const *words; /* the arguments */
    int64_t numbers[CHIRP_ARGUMENT_LIMIT]; /* their values, for those that are numbers */
    struct buffer *tail;                   /* what follows the answer's number */
};

/* Returns the answer's number, or -1 with errno set. */
typedef int64_t chirp_fn(const struct chirp_call *call);

struct chirp_command {
    const char *name; /* NULL ends a table */
    /* A letter for each argument: w a word, n a number of 0 or more, i any number. A first one of
     * p (a path), l (a path whose last link is not followed) or f (an open file) gives `fd`. */
    const char *arguments;
    chirp_fn *run;
};

/* Those that need no open file of the connection's: see chirp_names.c. */
extern const struct chirp_command chirp_name_commands[];

void chirp_add_stat(struct buffer *out, const struct stat *status);
