/* enclosure.h - what is set up around one job before it starts: its cgroup and its mounts.
 *
 * In a system pool that takes root, which reads no ads. So the starter, as the user, boils them
 * down to an order of fixed size. */
#pragma once

#include "daemons/starter/cgroup.h"
#include "daemons/starter/graft.h"
#include "daemons/starter/mounts.h"
#include "daemons/starter/spawn.h"

struct enclosure_order {
    struct cgroup_limits limits;
    struct mount_list mounts;
    struct graft_order grafts;
};

struct enclosure {
    struct cgroup *cgroup;    /* NULL if the host has none */
    int64_t memory_limit_mib; /* 0 if there is none */
    struct stand_in stand_in; /* if the user could not start a process in that cgroup */
    struct grafts grafts;     /* until the starter has been handed them */
};

/* Fills in an order that is zeroed but for its grafts. */
int enclosure_plan(const struct site *site, const struct classad *job, const struct classad *slot,
                   struct enclosure_order *order, struct error *error);

/* For the run of that starter. In a system pool the caller is still root, with the user's groups.
 * The enclosure, which was zeroed, has to be released even after a failure. */
int enclosure_build(struct enclosure *enclosure, const struct site *site,
                    const struct account *user, pid_t starter, const struct enclosure_order *order,
                    struct error *error);

void enclosure_release(struct enclosure *enclosure);
