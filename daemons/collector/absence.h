/* absence.h - the slots of machines that have vanished without saying that they were leaving.
 *
 * They are kept apart from the registry, so that nothing is matched with them, and stored, so that
 * they outlast the collector. */
#pragma once

#include "daemons/collector/registry.h"
#include "lib/daemon/daemon.h"

struct absence;

/* Reads those that are stored. A file that cannot be used is logged and left alone. */
struct absence *absence_new(const struct daemon *daemon);

/* Its context is the absence. */
registry_loss_fn absence_note;

/* If the ad or label is a slot's, forgets every slot of its startd. */
void absence_forget(struct absence *absence, const struct classad *ad);

/* Adds a reference to each ad. */
void absence_list(struct absence *absence, struct ad_list *ads);
