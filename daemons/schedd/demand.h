/* demand.h - keeping the negotiator told which jobs wait, and hearing its verdicts. */
#pragma once

#include "daemons/schedd/schedd.h"

struct demand *demand_new(struct schedd *schedd);

/* An autocluster or a tenure has changed. */
void demand_note_change(struct demand *demand, enum urgency urgency);

/* The jobs that a match was made for, or NULL if they are gone. A match from before the negotiator
 * last heard of all our claims is void, since it may not have been charged. */
const struct autocluster *demand_matched_by(const struct demand *demand, const struct token *match);

/* MAX_JOBS_RUNNING has been reached or no longer is, or the schedd is stopping. */
void demand_note_limit(struct demand *demand);

/* Asks the negotiator for a cycle. */
command_fn handle_reschedule;

/* False while there is no connection to the negotiator. */
bool demand_is_heard(const struct demand *demand);

/* What the negotiator last said of the pool's slots, or NULL. */
const struct classad *demand_pool_profile(const struct demand *demand);
