/* condor_off - stops a host's daemons. */
#include "lib/report/power_order.h"

int main(int argc, char **argv)
{
    (void)argc;
    return power_order_main(POWER_OFF, argv);
}
