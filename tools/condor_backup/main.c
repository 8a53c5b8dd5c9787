/* condor_backup - has a running schedd copy its queue, or puts such a copy back. */
#include <stdio.h>

#include "lib/base/options.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/client/client.h"
#include "tools/condor_backup/restore.h"

struct settings {
    struct destination schedd;
    const char *restored_path;
};

#define TEXT(member) .apply = option_set_text, .field = offsetof(struct settings, member)

static const struct option_row options[] = {
    { "restore", 1, .value = "FILE", TEXT(restored_path),
      .help = "make that backup the queue of this host's stopped schedd" },
    { "name", 1, .value = "NAME", TEXT(schedd.name), .help = "ask the schedd of that name" },
    { "pool", 1, .value = "HOST[:PORT]", TEXT(schedd.pool), .help = "find it in this collector" },
    { 0 },
};

static int back_up(const struct destination *schedd, struct error *error)
{
    AUTO(config) *config = config_load(&(struct config_request){ 0 }, error);
    AUTO(client) *client = config ? client_open(config, schedd, error) : NULL;
    AUTO(classad) *request = message_header("back-up-queue");
    AUTO_MESSAGE reply = { 0 };

    if (client == NULL || client_call(client, request, NULL, &reply, error) < 0) {
        return -1;
    }
    puts(classad_string(reply.header, "Path", ""));
    return 0;
}

static int restore(const struct settings *settings, struct error *error)
{
    if (settings->schedd.name != NULL || settings->schedd.pool != NULL) {
        return error_set(error, "-restore works only on this host, so it takes no -name or -pool");
    }
    if (restore_queue(settings->restored_path, error) < 0) {
        return -1;
    }
    puts("The queue is restored. Start the schedd with condor_on -schedd.");
    return 0;
}

int main(int argc, char **argv)
{
    struct settings settings = { .schedd.service = SERVICE_SCHEDD };
    const struct option_group groups[] = { { options, &settings }, { 0 } };
    const struct command_line line = {
        .usage = "[OPTION]...",
        .summary = "Has a running schedd copy its queue, and prints the copy's path.",
        .groups = groups,
    };
    struct error error;

    (void)argc;
    if (options_parse(&line, argv, &error) < 0 ||
        (settings.restored_path ? restore(&settings, &error) : back_up(&settings.schedd, &error)) <
            0) {
        return tool_fail(&error);
    }
    return tool_finish(EXIT_SUCCESS);
}
