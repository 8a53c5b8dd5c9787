/* registry.h - the pool's ads, who keeps each alive, and who watches them.
 *
 * A daemon's ads last as long as its connection. Others last for their lifetime. */
#pragma once

#include "lib/base/array.h"
#include "lib/daemon/ad_table.h"
#include "lib/daemon/channel.h"

struct registry;

struct ad_list {
    ARRAY_FIELDS(struct classad *);
};

#define AUTO_AD_LIST __attribute__((cleanup(ad_list_release))) struct ad_list

void ad_list_release(struct ad_list *ads);

/* Gets an ad that is about to be dropped although nobody withdrew it. */
typedef void registry_loss_fn(const struct classad *ad, void *context);

struct registry *registry_new(registry_loss_fn *lost, void *context);

/* For ads that name no ClassAdLifetime, from their next change on. */
void registry_set_lifetime(struct registry *registry, int64_t default_lifetime_s);

/* Applies a change to the ad of that type and name, and tells its watchers. A new ad is kept alive
 * by `source` or, if that is NULL, by its lifetime. */
void registry_change(struct registry *registry, enum ad_change change, struct classad *ad,
                     struct channel *source);

/* Sends every ad of the type, and from then on each change. */
void registry_watch(struct registry *registry, const char *type, struct channel *channel);

/* Drops the ads and the watches of a channel that has closed. */
void registry_forget(struct registry *registry, struct channel *channel);

/* The channel of the daemon with that ad (any of the type, if `name` is NULL), or NULL. */
struct channel *registry_source(struct registry *registry, const char *type, const char *name);

/* Adds a reference to each ad of the type, or to all if that is NULL. */
void registry_list(const struct registry *registry, const char *type, struct ad_list *ads);
