/* condor_rm - removes jobs from the queue. */

#include "lib/report/job_action.h"

static const struct job_action removal = {
    .command = "remove-jobs",
    .verb = "remove",
    .done = "marked for removal",
    .already_done = "already marked for removal",
    .bad_status = "cannot be removed in its present state",
};

static const struct job_action forced_removal = {
    .command = "remove-jobs",
    .flag = "Force",
    .verb = "remove",
    .done = "removed locally (remote state unknown)",
    .already_done = "already marked for forced removal",
    .bad_status = "not in `X' state to be forcibly removed",
};

static const struct option_row options[] = {
    { "forcex", 1, .apply = option_set_flag,
      .help = "drop jobs that are already removed, without waiting for them" },
    { "transfer", 2, .apply = option_refuse },
    { 0 },
};

int main(int argc, char **argv)
{
    AUTO_JOB_ORDER order = { 0 };
    bool is_forced = false;

    (void)argc;
    job_order_parse(&order, "Removes jobs from the queue, and stops those that are running.",
                    (struct option_group){ options, &is_forced }, argv);
    return job_order_run(&order, is_forced ? &forced_removal : &removal);
}
