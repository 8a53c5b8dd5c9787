/* startd.h - the startd's state, and its claims.
 *
 *     matched --accept-claim--> served by a starter --its end, with all its processes--> released
 *
 * The startd is the only judge of a claim: whatever the negotiator believed, it checks the match,
 * and then each job, against the slot as it is. */
#pragma once

#include "daemons/startd/slots.h"
#include "daemons/startd/troubles.h"
#include "lib/base/unique_id.h"
#include "lib/daemon/spawner.h"

struct startd {
    struct daemon daemon;
    struct spawner *spawner;
    struct slots *slots;
    struct unique_id start_id;
    struct map schedds; /* of struct schedd, by address */
    size_t claim_count;
    struct troubles troubles;
    struct timer *exit; /* exists once it is stopping, and fires when no claim is left */
};

/* A schedd that this host serves, or has lately. */
struct schedd {
    struct startd *startd;
    char *address;
    struct dialer *dialer;
    struct map claims; /* by id */
    int64_t last_used_ms;
};

struct claim;

/* schedd.c: the standing connection to each. All that matters is said again on connecting. */
struct schedd *schedd_at(struct startd *startd, const char *address);

/* claim.c */
command_fn handle_take_matches;
bool claim_is_accepted(const struct claim *claim);
void claim_offer(const struct claim *claim);
void claim_accept(struct claim *claim);
/* Ends it at once, killing its job. */
void claim_release(struct claim *claim);
/* Ends it once its job has had its time to exit. */
void claim_vacate(struct claim *claim, const char *reason);
