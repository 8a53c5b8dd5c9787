/* layout.h - how the configuration divides a machine into slots. */
#pragma once

#include "daemons/startd/holdings.h"
#include "lib/job/resources.h"

enum {
    SLOT_LIMIT = 100000
};

struct slot_plan {
    int type;
    bool is_partitionable;
    struct resources size;
    struct holdings holdings;
};

struct layout {
    ARRAY_FIELDS(struct slot_plan);
};

/* By NUM_SLOTS_TYPE_n and SLOT_TYPE_n, or else by NUM_SLOTS, or else one partitionable slot. */
int layout_read(struct config *config, struct resources machine, const struct inventory *inventory,
                struct layout *layout, struct error *error);
void layout_release(struct layout *layout);
