/* porter.h - keeps a claim's line, and serves it while the schedd has given the claim a turn. */
#pragma once

#include "lib/auth/tls.h"
#include "lib/classad/classad.h"
#include "lib/daemon/site.h"

struct porter;

/* `lookup` gives the claim's token. */
struct porter *porter_new(const struct site *site, tls_lookup_fn *lookup, void *context);

/* Takes ownership of a connection, which becomes the line if it proves that token. */
void porter_take_connection(struct porter *porter, int fd);

/* `order` is the header of a `transfer-go`, to which this adds the limits that apply. */
void porter_begin_turn(struct porter *porter, struct classad *order, struct classad *job,
                       struct classad *slot);
/* If the starter has given the transfer up, what is still on its way must not land. */
void porter_end_turn(struct porter *porter, bool has_failed);

/* The starter is gone: ends the turn, and whatever is under way. */
void porter_reset(struct porter *porter);

/* As chore_abandon. */
void porter_abandon(struct porter *porter);
