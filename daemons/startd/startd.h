/* startd.h - the startd's state, and its claims.
 *
 *     matched --accept-claim--> served by a starter --its end, with all its processes--> released
 *
 * The startd is the only judge of a claim: whatever the negotiator believed, it checks the match,
 * and then each job, against the slot as it is. */
#pragma once

#include "daemons/startd/departure.h"
#include "daemons/startd/drain.h"
#include "daemons/startd/guests.h"
#include "daemons/startd/images.h"
#include "daemons/startd/set_aside.h"
#include "daemons/startd/slots.h"
#include "daemons/startd/tally.h"
#include "daemons/startd/troubles.h"
#include "lib/base/unique_id.h"
#include "lib/daemon/spawner.h"
#include "lib/wire/layers.h"

struct startd {
    struct daemon daemon;
    struct spawner *spawner;
    struct slots *slots;
    struct unique_id start_id;
    struct map schedds; /* of struct schedd, by address */
    size_t claim_count;
    struct map lent_accounts; /* the latest claim to run as each, which for a slot account is the
                                 only one */
    char *sole_user;          /* whose they all are, if it serves guests and has any */
    struct troubles troubles;
    struct input_cache *input_cache;
    struct images *images;
    struct layer_memory cluster; /* of the last job that was checked */

    struct sensors sensors;
    struct timer *poll;
    int64_t killing_timeout_ms;
    int64_t refresh_due_ms;
    struct tally job_starts;
    struct tally job_preemptions;
    struct departure departure;
    struct drain drain;
    struct set_aside set_aside;
    struct cron *cron;
    struct plugin_call *plugin_survey; /* while one is under way */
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

/* schedd.c: the standing connection to each. All that matters is said again on connecting. */
struct schedd *schedd_at(struct startd *startd, const char *address);

/* claim.c. Of these, only claim_release may end the claim before it returns. */
command_fn handle_take_matches;
command_fn handle_preempt_claim;
bool claim_is_accepted(const struct claim *claim);
void claim_offer(const struct claim *claim);
void claim_accept(struct claim *claim);
/* Ends it at once, killing its job. */
void claim_release(struct claim *claim);
/* Refuses any further job, and so ends it when its job does. */
void claim_close(struct claim *claim, const char *reason);
/* The same for a claim whose starter has an old configuration. It still gets its first job. */
void claim_outdate(struct claim *claim);
/* Sends its starter a notice, if it has one. */
void claim_tell(const struct claim *claim, const struct classad *notice);
void claim_kill_starter(const struct claim *claim);
/* Has its slot reviewed at that time, in place of any set before; with 0, at none. */
void claim_wake_at(const struct claim *claim, int64_t time_ms);

/* warden.c: applying the policy. */
/* For a slot whose claim, job or ad has changed. */
void warden_review(struct startd *startd, struct slot *slot);
/* Reads the sensors and reviews every slot, now and again each POLLING_INTERVAL. */
loop_fn warden_poll;
/* Puts in the ad of a slot with a job how long that may yet retire, by which the negotiator chooses
 * whom to preempt. Returns it in milliseconds. */
int64_t warden_show_retirement(const struct startd *startd, const struct slot *slot);
/* Has every slot's ad sent, if UPDATE_INTERVAL calls for that. */
loop_fn warden_refresh;
void warden_evict(struct startd *startd, struct slot *slot, enum haste haste, const char *reason);
/* Lets every running job finish, but no claim take another. */
void warden_close_claims(const struct startd *startd, const char *reason);

/* orders.c: what administrators and commands ask. */
command_fn handle_vacate_slots;
command_fn handle_query_slots;

/* gpu_meter.c: samples the GPUs for as long as the process lives, if there are any. */
void gpu_meter_start(struct startd *startd);
