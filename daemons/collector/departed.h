/* departed.h - the schedds whose connections have closed lately.
 *
 * One that is only restarting has a master that keeps its callers waiting, if they can find it. */
#pragma once

#include "daemons/collector/registry.h"

/* Zeroed, it is ready. */
struct departed {
    struct map by_name; /* the oldest first */
};

/* For any ad that is lost, and for any that is put or withdrawn. */
void departed_note(struct departed *departed, const struct classad *ad);
void departed_forget(struct departed *departed, const struct classad *ad);

/* Adds a reference to each one's last ad. */
void departed_list(struct departed *departed, struct ad_list *ads);
