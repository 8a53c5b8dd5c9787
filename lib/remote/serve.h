/* serve.h - carries a job's calls out on its submit host. They block.
 *
 * A call that is repeated finds out whether it has had its effect, and then only says so. */
#pragma once

#include "lib/remote/exports.h"

/* Returns an errno, or 0 and what the answer holds. */
int serve_call(struct exports *exports, const struct call *call, struct buffer *out);

/* The rest is for serve.c and serve_names.c. A server fails with errno set. */
struct serving {
    struct exports *exports;
    const struct call *call;
    int fd; /* of the file that the call means, if its row asks for that */
    struct buffer *out;
};

typedef int server_fn(const struct serving *serving);

int serve_facts(int fd, struct buffer *out);

server_fn serve_survey, serve_create, serve_make, serve_link, serve_rename, serve_remove,
    serve_keep, serve_discard, serve_finish;
