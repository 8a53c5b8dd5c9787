/* cached_inputs.h - a starter's use of the startd's cache of large inputs.
 *
 * What is cached is a copy without a name, made before the job starts, so no job can alter it. */
#pragma once

#include "daemons/starter/claim_links.h"
#include "lib/daemon/chore.h"
#include "lib/transfer/receiver.h"

struct cached_inputs {
    const struct claim_links *links;
    int sandbox_fd;
    int64_t taken_bytes; /* from the cache, by this run */
    /* The rest is private. */
    struct chore *chore;
    const char *key;
    int64_t size;
    int fd;
    bool is_awaited;     /* the startd wants a copy of the file that is arriving */
    unsigned unanswered; /* questions, of which only the last matters */
};

/* For one chore's reception. Follow it with cached_inputs_finish, on the loop. */
struct stock cached_inputs_stock(struct cached_inputs *cache, struct chore *chore);
void cached_inputs_finish(struct cached_inputs *cache);

/* Takes the startd's `input-found` or `input-missing`. */
void cached_inputs_hear(struct cached_inputs *cache, const struct request *answer);
