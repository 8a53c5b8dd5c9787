/* factory.h - late materialisation: a cluster whose jobs enter the queue as there is room for them.
 *
 * The submit describes and checks every job as usual, but they lie dormant in the store (stock.h).
 * Each then passes the site's rules again, as they are when it is queued. A job is queued in the
 * commit that takes it from the stock, so none is lost or made twice. The factory lasts, and keeps
 * its cluster, until it has nothing more to make and its last job has left. */
#pragma once

#include "daemons/schedd/schedd.h"

/* For a submit: gives the cluster a factory, adds its jobs, and then commits it or takes it back.
 * factory_open queues the first jobs, and leaves it to the caller to announce them. It returns how
 * often it will run `logged`. */
void factory_begin(struct schedd *schedd, struct cluster *cluster);
int factory_add(struct factory *factory, struct classad *job, char **warning, struct error *error);
size_t factory_open(struct factory *factory, const struct sequel *logged);
void factory_abort(struct factory *factory);

/* For store_load. */
void factory_restore(struct schedd *schedd, struct cluster *cluster, struct classad *state,
                     struct classad *edits);

/* One of its jobs has changed or is leaving. Accepts NULL. */
void factory_note_change(struct factory *factory);

/* The cluster's ad, with the factory's state. */
struct classad *factory_ad(const struct factory *factory);
int32_t factory_next_proc(const struct factory *factory);
/* How many jobs it has yet to make. */
int32_t factory_dormant_count(const struct factory *factory);

/* True if it has dormant jobs, and `constraint` (which may be NULL) is sure to hold for them all.
 */
bool factory_satisfies(const struct factory *factory, const struct expr *constraint);

/* What commands do to the dormant jobs. Each is false if it does not apply to them as they are. */
typedef bool factory_action_fn(struct factory *factory, const struct classad *details);
factory_action_fn factory_remove;
factory_action_fn factory_hold;           /* Reason, HoldReasonCode */
factory_action_fn factory_release;        /* Reason */
factory_action_fn factory_edit;           /* the attributes to set */
factory_action_fn factory_shift_priority; /* By */

/* While a command goes through its jobs it makes no more, so that none is acted on twice. */
void factory_keep_still(struct factory *factory, bool is_still);
