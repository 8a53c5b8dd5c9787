/* power_order.h - all of condor_on, condor_off and condor_restart, which differ in a few words. */
#pragma once

enum power_action {
    POWER_ON,
    POWER_OFF,
    POWER_RESTART,
};

/* Returns the command's exit status. */
int power_order_main(enum power_action action, char **argv);
