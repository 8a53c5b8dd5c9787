/* description.h - what slots' ads say of the machine and its policy. */
#pragma once

#include "daemons/startd/hardware.h"
#include "lib/daemon/daemon.h"
#include "lib/job/resources.h"

/* What the machine offers: what it has, less what is reserved, unless NUM_CPUS or MEMORY say. */
int description_resources(const struct site *site, const struct hardware *hardware,
                          struct resources *machine, struct error *error);

/* Adds the machine's facts to the daemon's ad. */
void describe_machine(const struct daemon *daemon, const struct hardware *hardware,
                      struct resources machine);

/* Adds the policy, and the attributes of STARTD_ATTRS, to the ad of the slot with that number. */
int describe_policy(struct config *config, int slot_id, struct classad *ad, struct error *error);
