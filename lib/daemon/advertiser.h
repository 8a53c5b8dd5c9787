/* advertiser.h - keeps the collector's copies of a daemon's ads true.
 *
 * The daemon changes its ads in place and says which. Only differences travel, and everything
 * again after a new connection. */
#pragma once

#include "lib/daemon/dialer.h"

struct advertiser;

enum urgency {
    ADVERTISE_NOW,  /* resources were freed or taken */
    ADVERTISE_SOON, /* within a second, and at most once a second */
};

/* Dials the collector as `plan` says. Before changes are sent, and every `interval_s`, it calls
 * `refresh` with the plan's context, to bring figures up to date. */
struct advertiser *advertiser_new(const struct dial_plan *plan, loop_fn *refresh,
                                  int64_t interval_s);

void advertiser_set_interval(struct advertiser *advertiser, int64_t interval_s);

/* The ad, which has MyType and Name of its own, is new or has changed. A reference is kept. */
void advertiser_update(struct advertiser *advertiser, struct classad *ad, enum urgency urgency);
void advertiser_withdraw(struct advertiser *advertiser, const struct classad *ad);

/* Sends what has changed, so that it arrives before whatever is sent next. */
void advertiser_flush(struct advertiser *advertiser);

/* For a daemon that is about to exit: withdraws every ad and hangs up, so that it is not missed. */
void advertiser_leave(struct advertiser *advertiser);

/* The channel to the collector, or NULL while there is none. */
struct channel *advertiser_channel(const struct advertiser *advertiser);

/* Asks the collector for every ad of the type and each change to them. Call it on connecting. */
void advertiser_watch(const struct advertiser *advertiser, const char *type);
