/* claim.h - a claim, as claim.c and runs.c share it. Others use the functions in startd.h. */
#pragma once

#include "daemons/startd/input_cache.h"
#include "daemons/startd/startd.h"

struct claim {
    struct schedd *schedd;
    struct token *token;
    const char *id;
    char *account;
    struct slot *slot;
    struct child *starter;      /* NULL until the schedd accepts */
    struct cache_client *cache; /* likewise */
    struct image_use *image;    /* of its run; may be NULL */
    struct timer *timer;
    struct timer *review;
    int64_t began_ms;
    int64_t run_count;
    bool is_outdated;
    char *end_reason; /* why the startd ended it, if it did */
};

/* runs.c: what a starter may say. Their context is its claim. */
extern const struct command starter_commands[];
cache_answer_fn tell_of_cached_input;
