/* condor_drain - empties a machine, and keeps it so until the drain is cancelled. */
#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/report/host_order.h"

struct settings {
    struct host_choice hosts; /* first, for the operands */
    bool cancels;
    bool is_verbose;
    const char *request_id;
    const char *haste;
    const char *sequel; /* an option's name, which goes on with -on-completion */
    const char *reason;
    const char *check;
    const char *start;
};

static int set_own_name(struct option_use *use, struct error *error)
{
    const char **chosen = use->target;

    if (*chosen != NULL && *chosen != use->row->name) {
        return error_set(error, "give only one of -%s and -%s", *chosen, use->row->name);
    }
    *chosen = use->row->name;
    return 0;
}

#define AT(member) .field = offsetof(struct settings, member)
#define CHOICE(member) .apply = set_own_name, AT(member)
#define TEXT(member) .apply = option_set_text, AT(member)

static const struct option_row options[] = {
    { "graceful", 1, CHOICE(haste),
      .help = "give jobs their retirement and vacate times (the default)" },
    { "quick", 1, CHOICE(haste), .help = "give them only their vacate time" },
    { "fast", 1, CHOICE(haste), .help = "kill them at once" },
    { "reason", 3, .value = "TEXT", TEXT(reason), .help = "show this as DrainReason" },
    { "resume-on-completion", 4, CHOICE(sequel), .help = "take jobs again once it is empty" },
    { "reconfig-on-completion", 3, CHOICE(sequel),
      .help = "the same, with the configuration read anew" },
    { "restart-on-completion", 4, CHOICE(sequel), .help = "restart the startd once it is empty" },
    { "check", 2, .value = "EXPRESSION", TEXT(check),
      .help = "do nothing unless this is true of every slot" },
    { "start", 1, .value = "EXPRESSION", TEXT(start),
      .help = "take jobs for which this is true meanwhile" },
    { "cancel", 2, .apply = option_set_flag, AT(cancels), .help = "end a drain" },
    { "request-id", 3, .value = "ID", TEXT(request_id), .help = "end only that drain" },
    { "verbose", 4, .apply = option_set_flag, AT(is_verbose),
      .help = "print the drain's request id" },
    { "exit-on-completion", 1, .apply = option_refuse },
    { 0 },
};

static int set_expression(struct classad *order, const char *name, const char *option,
                          const char *text, struct error *error)
{
    return text == NULL || classad_set_text(order, name, text, error) == 0
               ? 0
               : error_prefix(error, "-%s", option);
}

static void set_text(struct classad *order, const char *name, const char *text)
{
    if (text != NULL) {
        classad_set_string(order, name, text);
    }
}

static int make_order(const struct settings *settings, struct classad *order, struct error *error)
{
    const struct host_choice *hosts = &settings->hosts;
    const char *sequel = settings->sequel;
    AUTO_FREE char *sequel_word = sequel ? xstrndup(sequel, strcspn(sequel, "-")) : NULL;

    if (hosts->names.count == 0 && hosts->constraint == NULL && !hosts->wants_all) {
        return error_set(error, "name the machine, as condor_status -af Machine shows it");
    }
    if (settings->cancels && (settings->haste || sequel || settings->check || settings->start)) {
        return error_set(error, "-cancel takes no option that describes a drain, but -request-id");
    }
    if (!settings->cancels && settings->request_id != NULL) {
        return error_set(error, "-request-id goes only with -cancel");
    }
    if (settings->start && settings->haste && !text_equal(settings->haste, "graceful")) {
        return error_set(error, "-start goes only with a graceful drain");
    }
    classad_set_string(order, "Command", settings->cancels ? "cancel-drain" : "drain");
    set_text(order, "RequestId", settings->request_id);
    set_text(order, "Haste", settings->haste);
    set_text(order, "OnCompletion", sequel_word);
    set_text(order, "Reason", settings->reason);
    return set_expression(order, "Check", "check", settings->check, error) < 0
               ? -1
               : set_expression(order, "Start", "start", settings->start, error);
}

static void report(const char *startd, const struct classad *answer, void *context)
{
    const struct settings *settings = context;

    if (settings->cancels) {
        printf("Sent request to cancel draining on %s\n", startd);
        return;
    }
    printf("Sent request to drain the startd %s\n", startd);
    if (settings->is_verbose) {
        printf("\tRequest id: %s\n", classad_string(answer, "RequestId", ""));
    }
}

int main(int argc, char **argv)
{
    struct settings settings = { .hosts.service = SERVICE_STARTD };
    const struct option_group groups[] = { { options, &settings },
                                           { host_options, &settings.hosts },
                                           { 0 } };
    const struct command_line line = {
        .usage = "[OPTION]... MACHINE...",
        .summary = "Evicts a machine's jobs, and has it take no more.",
        .groups = groups,
        .operand = host_choice_take_name,
    };
    AUTO(classad) *order = classad_new();
    struct error error;
    const int status =
        options_parse(&line, argv, &error) < 0 || make_order(&settings, order, &error) < 0
            ? tool_fail(&error)
            : host_order_send(&settings.hosts, order, report, &settings);

    (void)argc;
    host_choice_release(&settings.hosts);
    return status;
}
