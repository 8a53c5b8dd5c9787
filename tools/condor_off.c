/* condor_off - stops this host's master, and with it every daemon. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/client/client.h"

/* After this long, the user is told what the wait is for. */
enum {
    PATIENCE_MS = 5000
};

struct settings {
    bool stops_master;
    bool is_fast;
};

static int choose_graceful(struct option_use *use, struct error *error)
{
    (void)error;
    ((struct settings *)use->target)->is_fast = false;
    return 0;
}

static int choose_daemon(struct option_use *use, struct error *error)
{
    if (!text_equal_nocase(use->value, "master")) {
        return error_set(error, "Kuntur cannot stop %s alone; -master stops every daemon",
                         use->value);
    }
    ((struct settings *)use->target)->stops_master = true;
    return 0;
}

static const struct option_row options[] = {
    { "master", 1, .apply = option_set_flag, .field = offsetof(struct settings, stops_master),
      .help = "stop the master and every daemon of this host" },
    { "daemon", 2, .alias = "subsystem", .value = "master", .apply = choose_daemon,
      .help = "the same" },
    { "graceful", 1, .apply = choose_graceful,
      .help = "give running jobs time to exit (the default)" },
    { "fast", 1, .apply = option_set_flag, .field = offsetof(struct settings, is_fast),
      .help = "kill running jobs at once" },
    { "peaceful", 2, .apply = option_refuse },
    { "force-graceful", 2, .apply = option_refuse },
    { "drain", 2, .apply = option_refuse },
    { "name", 1, .apply = option_refuse },
    { "addr", 2, .apply = option_refuse },
    { "all", 2, .apply = option_refuse },
    { "pool", 1, .apply = option_refuse },
    { "constraint", 3, .apply = option_refuse },
    { "startd", 3, .apply = option_refuse },
    { "schedd", 2, .apply = option_refuse },
    { "collector", 3, .apply = option_refuse },
    { "negotiator", 2, .apply = option_refuse },
    { 0 },
};

static void await_exit(int64_t pid)
{
    AUTO_CLOSE int fd = (int)syscall(SYS_pidfd_open, pid, 0);
    struct pollfd exited = { fd, POLLIN, 0 };

    if (fd >= 0 && poll(&exited, 1, PATIENCE_MS) == 0) {
        tool_warn("still waiting for jobs to exit; condor_off -master -fast kills them");
        (void)TEMP_FAILURE_RETRY(poll(&exited, 1, -1));
    }
}

static int stop_master(const struct settings *settings, struct error *error)
{
    const struct destination master = { .service = SERVICE_MASTER };
    AUTO(config) *config = config_load(&(struct config_request){ 0 }, error);
    AUTO(client) *client = config ? client_open(config, &master, error) : NULL;
    AUTO(classad) *request = message_header("stop-master");
    AUTO_MESSAGE reply = { 0 };

    classad_set_boolean(request, "Fast", settings->is_fast);
    if (client == NULL || client_call(client, request, NULL, &reply, error) < 0) {
        return -1;
    }
    printf("Sent \"Kill-Daemon%s\" command for \"master\" to local master\n",
           settings->is_fast ? "-Fast" : "");
    await_exit(classad_integer(reply.header, "MasterPid", -1));
    return 0;
}

int main(int argc, char **argv)
{
    struct settings settings = { 0 };
    const struct option_group groups[] = { { options, &settings }, { 0 } };
    const struct command_line line = {
        .usage = "-master [-graceful | -fast]",
        .summary =
            "Stops this host's daemons, and returns when they are gone. Queued jobs are kept.",
        .groups = groups,
    };
    struct error error;

    (void)argc;
    if (options_parse(&line, argv, &error) < 0) {
        return tool_fail(&error);
    }
    if (!settings.stops_master) {
        error_set(&error, "Kuntur stops a host's daemons together with their master: add -master");
        return tool_fail(&error);
    }
    return stop_master(&settings, &error) < 0 ? tool_fail(&error) : tool_finish(EXIT_SUCCESS);
}
