/* containment.h - the means by which this host confines jobs. The warm parent finds them once, and
 * every starter and keeper inherits them. */
#pragma once

#include "daemons/starter/hierarchy.h"

struct containment {
    struct cgroup_bases *cgroups; /* NULL if there are none to be had */
    bool has_namespaces;
    int usher_fd; /* for where a job's mounts hide Kuntur's own folder */
    bool can_graft;
};

const struct containment *containment(void);

/* For the warm parent. The first also kills whatever an earlier one left in cgroups. */
void containment_prepare(const struct site *site);
unsigned containment_survey(const struct site *site);
bool containment_wants_own_pids(const struct site *site);
void containment_finish(void);
