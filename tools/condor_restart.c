/* condor_restart - stops a host's daemons, and starts them again. */
#include "lib/report/power_order.h"

int main(int argc, char **argv)
{
    (void)argc;
    return power_order_main(POWER_RESTART, argv);
}
