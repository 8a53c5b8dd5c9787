/* roll.h - the hosts that have joined the pool, and the revoking of tokens.
 *
 * A host's name is taken for as long as the token that was issued for it counts. $(SPOOL)/hosts has
 * a file for each name, with that token's identity, which is no secret. */
#pragma once

#include "daemons/collector/registry.h"
#include "lib/daemon/daemon.h"

struct roll;

/* The result lasts as long as the process, which gives up if the folder cannot be read. */
struct roll *roll_open(struct daemon *daemon, struct registry *registry);

/* Each serves the request of that name. */
int roll_enrol(struct roll *roll, struct request *request, struct error *error);
int roll_renew(struct roll *roll, struct request *request, struct error *error);
int roll_revoke(struct roll *roll, struct request *request, struct error *error);
