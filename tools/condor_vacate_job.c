/* condor_vacate_job - stops running jobs, which then wait to run again. */

#include "lib/report/job_action.h"

static const struct job_action vacating = {
    .command = "vacate-jobs",
    .verb = "vacate",
    .done = "vacated",
    .already_done = "already vacated",
    .bad_status = "not running to be vacated",
};

static const struct job_action fast_vacating = {
    .command = "vacate-jobs",
    .flag = "Fast",
    .verb = "fast-vacate",
    .done = "fast-vacated",
    .already_done = "already fast-vacated",
    .bad_status = "not running to be fast-vacated",
};

static const struct option_row options[] = {
    { "fast", 1, .apply = option_set_flag, .help = "kill them at once" },
    { 0 },
};

int main(int argc, char **argv)
{
    AUTO_JOB_ORDER order = { 0 };
    bool is_fast = false;

    (void)argc;
    job_order_parse(&order, "Stops running jobs, which stay in the queue to run again.",
                    (struct option_group){ options, &is_fast }, argv);
    return job_order_run(&order, is_fast ? &fast_vacating : &vacating);
}
