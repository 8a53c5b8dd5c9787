/* condor_vacate - evicts the jobs of machines or slots. They stay in their queues. */
#include <stdio.h>

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/report/host_order.h"

static int choose_haste(struct option_use *use, struct error *error)
{
    (void)error;
    *(bool *)use->target = text_equal(use->row->name, "fast");
    return 0;
}

static const struct option_row options[] = {
    { "graceful", 1, .apply = choose_haste,
      .help = "give jobs their retirement and vacate times (the default)" },
    { "fast", 1, .apply = choose_haste, .help = "kill them at once" },
    { 0 },
};

static void report(const char *startd, const struct classad *answer, void *context)
{
    (void)answer;
    printf("Sent \"Vacate-All-%s\" command to %s%s\n", *(const bool *)context ? "Fast" : "Claims",
           startd ? "startd " : "local startd", startd ? startd : "");
}

int main(int argc, char **argv)
{
    AUTO_HOST_CHOICE hosts = { .service = SERVICE_STARTD };
    bool is_fast = false;
    const struct option_group groups[] = { { host_options, &hosts }, { options, &is_fast }, { 0 } };
    const struct command_line line = {
        .usage = "[OPTION]... [HOST | SLOT]...",
        .summary = "Evicts the jobs of machines or slots, to run again wherever they match.",
        .groups = groups,
        .operand = host_choice_take_name,
    };
    AUTO(classad) *order = message_header("vacate-slots");
    struct error error;

    (void)argc;
    if (options_parse(&line, argv, &error) < 0) {
        return tool_fail(&error);
    }
    classad_set_boolean(order, "Fast", is_fast);
    return host_order_send(&hosts, order, report, &is_fast);
}
