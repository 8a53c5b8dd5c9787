/* condor_continue - lets jobs go on that condor_suspend has paused. */

#include "lib/report/job_action.h"

static const struct job_action continuing = {
    .command = "continue-jobs",
    .verb = "continue",
    .done = "continued",
    .already_done = "already running",
    .bad_status = "not running to be continued",
};

int main(int argc, char **argv)
{
    AUTO_JOB_ORDER order = { 0 };

    (void)argc;
    job_order_parse(&order, "Lets jobs go on that condor_suspend has paused.",
                    (struct option_group){ 0 }, argv);
    return job_order_run(&order, &continuing);
}
