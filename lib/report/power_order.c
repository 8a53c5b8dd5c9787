#include "lib/report/power_order.h"

#include <poll.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/report/host_order.h"
#include "lib/report/report_options.h"
#include "lib/wire/power.h"

enum {
    PATIENCE_MS = 5000, /* after this long, the user is told what the wait is for */
    GLANCE_MS = 20,
};

static const struct {
    const char *command;
    const char *summary;
} actions[] = {
    [POWER_ON] = { "start-daemons", "Has a host's master start daemons that are off." },
    [POWER_OFF] = { "stop-daemons", "Stops a host's daemons. Queued jobs are kept." },
    [POWER_RESTART] = { "restart-daemons", "Stops a host's daemons, and starts them again." },
};

struct settings {
    enum power_action action;
    enum service daemon;
    enum manner manner;
    pid_t master_pid; /* once this host's has taken the order */
};

static int choose_manner(struct option_use *use, struct error *error)
{
    enum manner *manner = use->target;

    if (*manner != MANNER_NONE && *manner != manner_named(use->row->name)) {
        return error_set(error, "give only one of -%s and -%s", manner_names[*manner],
                         use->row->name);
    }
    *manner = manner_named(use->row->name);
    return 0;
}

static const struct option_row manner_options[] = {
    { "graceful", 1, .apply = choose_manner,
      .help = "give running jobs time to exit (the default)" },
    { "fast", 2, .apply = choose_manner, .help = "kill running jobs at once" },
    { "peaceful", 2, .apply = choose_manner, .help = "let running jobs finish, and start no more" },
    { "force-graceful", 2, .apply = choose_manner,
      .help = "give up a peaceful stop for a graceful one" },
    { "drain", 2, .apply = choose_manner,
      .help = "give running jobs all their retirement time, however long" },
    { "annex", 2, OPTION_LACKING },
    { "check", 2, OPTION_LACKING },
    { "exec", 1, OPTION_LACKING },
    { "reason", 3, OPTION_LACKING },
    { "request-id", 3, OPTION_LACKING },
    { "start", 0, OPTION_LACKING },
    { 0 },
};

/* Scripts read these lines, so they have HTCondor's words. */
static void report(const char *host, const struct classad *answer, void *context)
{
    struct settings *settings = context;
    const bool is_about_one = settings->daemon != SERVICE_ALL;
    const bool is_restart = settings->action == POWER_RESTART;
    const char *manner = settings->manner == MANNER_FAST       ? "-Fast"
                         : settings->manner != MANNER_PEACEFUL ? ""
                         : is_restart                          ? "-Peaceful"
                                                               : "-Peacefully";
    const char *daemon = is_restart ? service_names[settings->daemon].name : "master";

    if (is_restart) {
        printf("Sent \"Restart%s\" command", manner);
    } else {
        printf("Sent \"%s-%s%s\" command", settings->action == POWER_ON ? "Spawn" : "Kill",
               is_about_one ? "Daemon" : "All-Daemons", manner);
    }
    if (is_about_one && !is_restart) {
        printf(" for \"%s\"", service_names[settings->daemon].name);
    }
    if (host != NULL) {
        printf(" to %s %s\n", daemon, host);
    } else {
        printf(" to local %s\n", daemon);
        settings->master_pid = (pid_t)classad_integer(answer, "MasterPid", 0);
    }
}

static bool is_in_state(const struct classad *states, enum service service, enum daemon_state state)
{
    return text_equal(classad_string(states, service_names[service].name, ""),
                      daemon_state_names[state]);
}

/* 1 once the daemons of the order are neither starting nor stopping, and 0 until then. */
static int is_done(const struct settings *settings, struct config *config, struct error *error)
{
    AUTO(client) *client =
        client_open(config, &(struct destination){ .service = SERVICE_MASTER }, error);
    AUTO(classad) *query = message_header("query-daemons");
    AUTO_MESSAGE reply = { 0 };
    bool is_any_moving = false;

    if (client == NULL || client_call(client, query, NULL, &reply, error) < 0) {
        return client == NULL || client_is_lost(client) ? 0 : -1;
    }
    for (enum service service = 0; service < SERVICE_COUNT; service++) {
        if (settings->daemon != service && settings->daemon != SERVICE_MASTER &&
            (settings->daemon != SERVICE_ALL || service == SERVICE_MASTER)) {
            continue;
        }
        if (is_in_state(reply.header, service, DAEMON_FAILING)) {
            return error_set(error, "the %s cannot start; %s says why", service_names[service].name,
                             config_text(config, "MASTER_LOG"));
        }
        is_any_moving |= is_in_state(reply.header, service, DAEMON_STARTING) ||
                         is_in_state(reply.header, service, DAEMON_STOPPING);
    }
    return !is_any_moving;
}

static int await_effect(const struct settings *settings, struct error *error)
{
    const bool ends_master = settings->action == POWER_OFF && settings->daemon == SERVICE_MASTER;
    const int64_t warning_due_ms = clock_steady_ms() + PATIENCE_MS;
    AUTO(config) *config = config_load(&(struct config_request){ .is_quiet = true }, error);
    AUTO_CLOSE int master_fd = (int)syscall(SYS_pidfd_open, settings->master_pid, 0);
    bool has_warned = false;
    int status = config ? 0 : -1;

    while (status == 0) {
        if (master_fd < 0 || poll(&(struct pollfd){ master_fd, POLLIN, 0 }, 1, GLANCE_MS) > 0) {
            return settings->action == POWER_OFF
                       ? 0
                       : error_set(error, "the master has stopped; %s says why",
                                   config_text(config, "MASTER_LOG"));
        }
        if (!has_warned && clock_steady_ms() >= warning_due_ms) {
            tool_warn("still waiting, perhaps for jobs to exit; condor_off -fast kills them");
            has_warned = true;
        }
        status = ends_master ? 0 : is_done(settings, config, error);
    }
    return status;
}

int power_order_main(enum power_action action, char **argv)
{
    AUTO_HOST_CHOICE hosts = { .service = SERVICE_MASTER };
    struct settings settings = { .action = action,
                                 .daemon = action == POWER_RESTART ? SERVICE_MASTER : SERVICE_ALL };
    const struct option_group groups[] = {
        { host_options, &hosts },
        { action == POWER_ON ? &(struct option_row){ 0 } : manner_options, &settings.manner },
        { daemon_options, &settings.daemon },
        { 0 },
    };
    const struct command_line line = {
        .usage = "[OPTION]... [HOST]...",
        .summary = actions[action].summary,
        .groups = groups,
        .operand = host_choice_take_name,
    };
    AUTO(classad) *order = message_header(actions[action].command);
    struct error error;

    if (options_parse(&line, argv, &error) < 0) {
        return tool_fail(&error);
    }
    settings.manner = settings.manner ?: MANNER_GRACEFUL;
    classad_set_string(order, "Manner", manner_names[settings.manner]);
    if (settings.daemon != SERVICE_ALL) {
        classad_set_string(order, "Daemon", service_names[settings.daemon].name);
    }

    const int status = host_order_send(&hosts, order, report, &settings);
    const bool waits = settings.master_pid > 0 && settings.manner >= MANNER_GRACEFUL;

    return waits && await_effect(&settings, &error) < 0 ? tool_fail(&error) : status;
}
