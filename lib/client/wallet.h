/* wallet.h - the tokens with which a command can prove its user to another host. */
#pragma once

#include "lib/config/config.h"

/* Adds them in the order in which to try them, and fails if there is none. Of this pool's it takes
 * the first kind that the user can get: their own, one made with the signing key, one from this
 * host's master, or the host's. Their tokens of other pools follow. */
int wallet_gather(struct config *config, struct strings *tokens, struct error *error);
