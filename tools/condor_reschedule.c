/* condor_reschedule - has the negotiator try every waiting job on every slot again. */
#include <stdio.h>

#include "lib/base/tool.h"
#include "lib/report/job_edit.h"

static const struct option_row options[] = {
    { "addr", 2, .value = "ADDRESS", .apply = option_set_text,
      .field = offsetof(struct destination, address),
      .help = "act at the schedd with this address" },
    { "all", 2, .apply = option_refuse },
    { "constraint", 1, .apply = option_refuse },
    { 0 },
};

static int reschedule(const struct destination *schedd, struct error *error)
{
    AUTO(config) *config = config_load(&(struct config_request){ 0 }, error);
    AUTO(client) *client = config ? client_open(config, schedd, error) : NULL;
    AUTO(classad) *request = message_header("reschedule");
    AUTO_MESSAGE reply = { 0 };

    if (client == NULL || client_call(client, request, NULL, &reply, error) < 0) {
        return -1;
    }
    if (schedd->name == NULL && schedd->address == NULL) {
        puts("Sent \"Reschedule\" command to local schedd");
    } else {
        printf("Sent \"Reschedule\" command to schedd %s\n",
               schedd->name ? schedd->name : schedd->address);
    }
    return 0;
}

int main(int argc, char **argv)
{
    struct destination schedd = { .service = SERVICE_SCHEDD };
    const struct option_group groups[] = { { options, &schedd },
                                           { schedd_options, &schedd },
                                           { 0 } };
    const struct command_line line = {
        .usage = "[OPTION]...",
        .summary = "Forces a negotiation cycle. Jobs and slots that change are matched without it.",
        .groups = groups,
    };
    struct error error;

    (void)argc;
    if (options_parse(&line, argv, &error) < 0 || reschedule(&schedd, &error) < 0) {
        return tool_fail(&error);
    }
    return tool_finish(EXIT_SUCCESS);
}
