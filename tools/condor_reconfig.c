/* condor_reconfig - has a host's daemons read their configuration again. */
#include <stdio.h>

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/report/host_order.h"

/* A reconfiguration is always a full one. */
static int accept_flag(struct option_use *use, struct error *error)
{
    (void)use;
    (void)error;
    return 0;
}

static const struct option_row options[] = {
    { "full", 2, .apply = accept_flag },
    { 0 },
};

static void report(const char *host, const struct classad *answer, void *context)
{
    const char *daemon = service_names[*(const enum service *)context].name;
    AUTO_STRINGS warnings = { 0 };

    text_split(classad_string(answer, "Warnings", ""), "\n", &warnings);
    ARRAY_FOREACH(warning, &warnings) {
        tool_warn("%s%s%s", host ? host : "", host ? ": " : "", *warning);
    }
    if (host == NULL) {
        printf("Sent \"Reconfig\" command to local %s\n", daemon);
    } else {
        printf("Sent \"Reconfig\" command to %s %s\n", daemon, host);
    }
}

int main(int argc, char **argv)
{
    AUTO_HOST_CHOICE hosts = { .service = SERVICE_MASTER };
    enum service daemon = SERVICE_MASTER;
    const struct option_group groups[] = {
        { host_options, &hosts }, { daemon_options, &daemon }, { options, NULL }, { 0 }
    };
    const struct command_line line = {
        .usage = "[OPTION]... [HOST]...",
        .summary = "Has the daemons take a changed configuration, and returns when they have it.",
        .groups = groups,
        .operand = host_choice_take_name,
    };
    AUTO(classad) *order = message_header("reconfig");
    struct error error;

    (void)argc;
    if (options_parse(&line, argv, &error) < 0) {
        return tool_fail(&error);
    }
    classad_set_string(order, "Daemon", service_names[daemon].name);
    return host_order_send(&hosts, order, report, &daemon);
}
