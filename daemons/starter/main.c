/* condor_starter - the startd's warm parent. It forks a starter for each claim, as that claim's
 * user and with a sandbox of its own. */
#include "daemons/starter/cgroup.h"
#include "daemons/starter/containment.h"
#include "daemons/starter/keeper.h"
#include "daemons/starter/sandbox.h"
#include "daemons/starter/starter.h"
#include "daemons/starter/surroundings.h"

static int prepare(const struct site *site, struct error *error)
{
    if (site->is_personal) {
        (void)surroundings_home(); /* once for all starters */
    }
    containment_prepare(site);
    return sandboxes_prepare(site, error);
}

static bool tidy(const struct site *site, pid_t starter, bool may_wait)
{
    const struct cgroup_bases *cgroups = containment()->cgroups;
    const bool is_removed = cgroups == NULL || cgroup_remove(cgroups, starter, may_wait);

    return sandbox_remove(site, starter, may_wait) && is_removed;
}

static int lodge(pid_t starter, pid_t visitor)
{
    const struct cgroup_bases *cgroups = containment()->cgroups;

    return cgroups ? cgroup_add(cgroups, starter, visitor) : 0;
}

int main(int argc, char **argv)
{
    static const struct warm_parent starters = {
        .subsystem = "STARTER",
        .prepare = prepare,
        .survey = containment_survey,
        .equip = sandbox_make,
        .run = starter_main,
        .isolates = containment_wants_own_pids,
        .equip_companion = keeper_equip,
        .accompany = keeper_main,
        .lodge = lodge,
        .tidy = tidy,
        .finish = containment_finish,
    };

    (void)argc;
    warm_parent_main(&starters, argv);
}
