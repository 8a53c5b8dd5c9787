/* description.h - what slots' ads say of the machine and its policy. */
#pragma once

#include "daemons/startd/slots.h"

/* Sets what the machine offers: what it has, less what is reserved, unless NUM_CPUS or MEMORY say.
 */
int description_measure(struct slots *slots, struct error *error);
int description_measure_disk(const struct daemon *daemon, struct disk_room *room,
                             struct error *error);

/* Puts the machine's facts into the daemon's ad. `warm_abilities` are the warm parent's. */
void describe_machine(const struct slots *slots, unsigned warm_abilities);

/* Adds the slot's policy and the attributes of STARTD_ATTRS to `ad`, and fills empty `rules`. */
int describe_policy(struct config *config, const struct slot *slot, struct classad *ad,
                    struct rules *rules, struct error *error);
