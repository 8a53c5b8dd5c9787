/* holdings.h - a slot's part of the custom resources, and how its ad and its jobs are told of it.
 */
#pragma once

#include "daemons/startd/inventory.h"
#include "lib/job/custom_resources.h"

struct holding {
    int64_t amount;
    struct units units; /* as many, if the resource is named */
};

/* One for each stock of the inventory, in its order. */
struct holdings {
    ARRAY_FIELDS(struct holding);
};

/* Nothing of any. */
struct holdings holdings_empty(const struct inventory *inventory);
struct holdings holdings_copy(const struct holdings *holdings);
void holdings_release(struct holdings *holdings);

/* Moves shares that were chosen from the ad that shows `from`. */
void holdings_move(const struct inventory *inventory, const struct custom_shares *shares,
                   struct holdings *from, struct holdings *to);
void holdings_give_back(const struct holdings *from, struct holdings *to);

/* Sets X and AvailableX: what the slot can give to a job. Devices that are offline do not count. */
void holdings_show_free(const struct inventory *inventory, const struct holdings *spare,
                        struct classad *ad);

/* Sets TotalSlotX, AssignedX, the devices' properties, and for the starter AssignedEnvironment and
 * DeniedDevices. A dynamic slot's ad hides what it would otherwise inherit of those. */
void holdings_show_owned(struct config *config, const struct inventory *inventory,
                         const struct holdings *owned, struct classad *ad);

/* The LocalCpus of its devices, as one list that the caller frees; NULL if they name none. */
char *holdings_local_cpus(const struct holdings *holdings);
