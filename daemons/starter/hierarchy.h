/* hierarchy.h - where this host's jobs get their cgroups: in a base beneath the daemons' own.
 *
 * The unified hierarchy (v2) tracks, freezes and kills. On a hybrid host the memory and cpu
 * controllers each have a hierarchy of their own (v1), with a base in each. */
#pragma once

#include "lib/daemon/site.h"

enum hierarchy {
    HIERARCHY_UNIFIED,
    HIERARCHY_MEMORY,
    HIERARCHY_CPU,
    HIERARCHY_COUNT,
};

struct cgroup_bases {
    char *name;
    int fds[HIERARCHY_COUNT]; /* -1 for a hierarchy that is not used */
    bool has_memory;          /* the controller, in whichever hierarchy */
    bool has_cpu;
};

/* Makes the bases, or takes over those that an earlier warm parent of this pool left. */
struct cgroup_bases *cgroup_bases_open(const struct site *site, struct error *error);

/* Removes them, if they are empty. Accepts NULL. */
void cgroup_bases_close(struct cgroup_bases *bases);
