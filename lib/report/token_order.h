/* token_order.h - what condor_token_create and condor_token_fetch share: the terms of a new token,
 * and where it goes. */
#pragma once

#include "lib/base/options.h"
#include "lib/config/config.h"

struct token_order {
    unsigned levels;    /* none for a token without a scope */
    int64_t lifetime_s; /* begin with -1, for no end */
    const char *key;
    const char *name; /* of a file in SEC_TOKEN_DIRECTORY */
    const char *path;
};

extern const struct option_row token_order_options[];

/* For an int64_t of seconds: more than 0, or -1 for no end. */
option_fn option_set_lifetime;

/* Prints the token, or writes it to a file that only its owner can read. */
int token_order_deliver(const struct token_order *order, struct config *config, const char *token,
                        struct error *error);
