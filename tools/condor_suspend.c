/* condor_suspend - pauses running jobs, which keep their slots. */

#include "lib/report/job_action.h"

static const struct job_action suspending = {
    .command = "suspend-jobs",
    .verb = "suspend",
    .done = "suspended",
    .already_done = "already suspended",
    .bad_status = "not running to be suspended",
};

int main(int argc, char **argv)
{
    AUTO_JOB_ORDER order = { 0 };

    (void)argc;
    job_order_parse(&order, "Pauses running jobs, which keep their slots and their memory.",
                    (struct option_group){ 0 }, argv);
    return job_order_run(&order, &suspending);
}
