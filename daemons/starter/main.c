/* condor_starter - the startd's warm parent. It forks a starter for each claim, as that claim's
 * user and with a sandbox of its own. */
#include "daemons/starter/keeper.h"
#include "daemons/starter/sandbox.h"
#include "daemons/starter/starter.h"

int main(int argc, char **argv)
{
    static const struct warm_parent starters = {
        .subsystem = "STARTER",
        .prepare = sandboxes_prepare,
        .equip = sandbox_make,
        .run = starter_main,
        .accompany = keeper_main,
        .tidy = sandbox_remove,
    };

    (void)argc;
    warm_parent_main(&starters, argv);
}
