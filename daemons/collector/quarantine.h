/* quarantine.h - passes a schedd's complaint on to the machine's startd, as an order to set itself
 * aside. The complaints of all schedds meet here, so here the share of the pool is capped. */
#pragma once

#include "daemons/collector/registry.h"
#include "lib/config/config.h"

/* A zeroed one has ordered nothing. */
struct quarantine {
    struct map ordered; /* by name, the time of each order that an ad may not show yet */
};

/* One may always be set aside, if there is another; and never all. */
size_t quarantine_room(size_t machine_count, double share);

void quarantine_consider(struct quarantine *quarantine, struct registry *registry,
                         struct config *config, const struct classad *complaint);
