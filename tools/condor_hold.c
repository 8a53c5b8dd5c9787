/* condor_hold - keeps jobs from running until they are released. */

#include "lib/report/job_action.h"

static const struct job_action holding = {
    .command = "hold-jobs",
    .verb = "hold",
    .done = "held",
    .already_done = "already held",
    .bad_status = "cannot be held, since it has completed or been removed",
};

static const struct option_row options[] = {
    { "subcode", 1, .value = "NUMBER", .apply = option_set_count,
      .field = offsetof(struct job_order, subcode), .help = "record this as HoldReasonSubCode" },
    { 0 },
};

int main(int argc, char **argv)
{
    AUTO_JOB_ORDER order = { 0 };

    (void)argc;
    job_order_parse(&order, "Puts jobs on hold, and stops those that are running.",
                    (struct option_group){ options, &order }, argv);
    return job_order_run(&order, &holding);
}
