/* condor_on - has a host's master start daemons that are off. */
#include "lib/report/power_order.h"

int main(int argc, char **argv)
{
    (void)argc;
    return power_order_main(POWER_ON, argv);
}
