/* locate.h - from what a user asked for to where that daemon is. */
#pragma once

#include "lib/client/client.h"
#include "lib/wire/address.h"

struct location {
    bool is_local;          /* it is on this host, behind a Unix socket */
    struct address address; /* otherwise */
};

int locate(struct config *config, const struct destination *destination, struct location *location,
           struct error *error);
