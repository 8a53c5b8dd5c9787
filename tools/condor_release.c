/* condor_release - lets held jobs run again. */

#include "lib/report/job_action.h"

static const struct job_action releasing = {
    .command = "release-jobs",
    .verb = "release",
    .done = "released",
    .already_done = "already released",
    .bad_status = "not held to be released",
};

int main(int argc, char **argv)
{
    AUTO_JOB_ORDER order = { 0 };

    (void)argc;
    job_order_parse(&order, "Releases held jobs.", (struct option_group){ 0 }, argv);
    return job_order_run(&order, &releasing);
}
