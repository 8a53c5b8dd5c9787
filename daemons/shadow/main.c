/* condor_shadow - the schedd's warm parent. It forks a shadow for each claim, an agent for each
 * user whose jobs have a log, and a minder for each scheduler or local job, each running as that
 * user. */
#include <sys/prctl.h>

#include "daemons/shadow/agent.h"
#include "daemons/shadow/minder.h"
#include "daemons/shadow/scratch.h"
#include "daemons/shadow/shadow.h"
#include "daemons/shadow/spooler.h"
#include "daemons/shadow/sweeper.h"
#include "lib/daemon/log.h"
#include "lib/daemon/loop.h"
#include "lib/job/spool.h"

/* Most jobs can do without the folder. */
static int equip(const struct site *site, const struct account *user, struct error *error)
{
    if (spool_prepare(site_text(site, "SPOOL"), user, error) < 0) {
        log_warning("%s", error->message);
    }
    return 0;
}

static void run(const struct forked *forked)
{
    loop_open();
    if (forked->role == ROLE_AGENT) {
        (void)prctl(PR_SET_NAME, "condor_agent");
        agent_start(forked);
    } else if (forked->role == ROLE_MINDER) {
        (void)prctl(PR_SET_NAME, "condor_minder");
        minder_start(forked);
    } else if (forked->role == ROLE_SPOOLER) {
        (void)prctl(PR_SET_NAME, "condor_spooler");
        spooler_start(forked);
    } else if (forked->role == ROLE_SWEEPER) {
        (void)prctl(PR_SET_NAME, "condor_sweeper");
        sweeper_start(forked);
    } else {
        shadow_start(forked);
    }
    loop_run();
}

int main(int argc, char **argv)
{
    (void)argc;
    warm_parent_main(
        &(struct warm_parent){
            .subsystem = "SHADOW", .prepare = scratch_prepare, .equip = equip, .run = run },
        argv);
}
