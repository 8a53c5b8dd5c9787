/* demand.h - keeping the negotiator told which jobs wait. */
#pragma once

#include "daemons/schedd/schedd.h"

struct demand *demand_new(struct schedd *schedd);

/* An autocluster has changed. */
void demand_note_change(struct demand *demand, enum urgency urgency);

/* A match has been taken or turned down, and the next report allows for it. With a `refusal`,
 * that match is not to be made again. */
void demand_settle_match(struct demand *demand, const char *claim_id, const char *refusal);

/* MAX_JOBS_RUNNING has been reached, or no longer is. */
void demand_note_limit(struct demand *demand);

/* Asks the negotiator for a cycle. */
command_fn handle_reschedule;

/* What the negotiator last said of the pool's slots, or NULL. */
const struct classad *demand_pool_profile(const struct demand *demand);
