/* condor_router - the master's unprivileged half: it serves the host's TCP port, advertises the
 * master, and passes on to it the few orders that it takes. */
#include <signal.h>

#include "daemons/router/reconfiguration.h"

static void show_knob(const struct daemon *daemon, const char *attribute, const char *knob)
{
    AUTO(expr) *value = site_formula(&daemon->site, knob);

    if (value != NULL) {
        classad_set(daemon->ad, attribute, value);
    }
}

static const struct command commands[] = {
    { .name = "query-daemons", .access = ACCESS_READ, .handle = handle_query_daemons },
    { .name = "start-daemons", .access = ACCESS_ADMINISTRATOR, .handle = handle_start_daemons },
    { .name = "stop-daemons", .access = ACCESS_ADMINISTRATOR, .handle = handle_stop_daemons },
    { .name = "restart-daemons", .access = ACCESS_ADMINISTRATOR, .handle = handle_restart_daemons },
    { .name = "reconfig", .access = ACCESS_ADMINISTRATOR, .handle = handle_reconfig },
    { .name = "fetch-log", .access = ACCESS_ADMINISTRATOR, .handle = handle_fetch_log },
    { 0 },
};

static const struct command relayed_commands[] = {
    { .name = "start-daemons", .access = ACCESS_PARTNER, .handle = handle_start_daemons },
    { .name = "stop-daemons", .access = ACCESS_PARTNER, .handle = handle_stop_daemons },
    { .name = "restart-daemons", .access = ACCESS_PARTNER, .handle = handle_restart_daemons },
    { .name = "reconfig", .access = ACCESS_PARTNER, .handle = handle_reconfig },
    { .name = "fetch-log", .access = ACCESS_PARTNER, .handle = handle_fetch_log },
    { 0 },
};

int main(int argc, char **argv)
{
    struct router router = { 0 };
    struct daemon *daemon = &router.daemon;

    (void)argc;
    daemon_begin(daemon, SERVICE_MASTER, argv, "Passes connections to this host's daemons.");
    daemon_settle(daemon, ACCESS_ADVERTISE_MASTER);
    show_knob(daemon, "DetectedCpus", "DETECTED_CPUS");
    show_knob(daemon, "DetectedMemory", "DETECTED_MEMORY");
    classad_set_boolean(daemon->ad, "HasCollector",
                        service_is_listed(daemon->config, SERVICE_COLLECTOR));
    switchboard_start(&router.switchboard, daemon->config);
    router.liaison = liaison_new();
    router.reconfigurer = reconfigurer_new(&router);
    loop_on_signal(SIGHUP, reconfigure_all, &router);
    daemon_serve(daemon, &(struct daemon_role){
                             .context = &router,
                             .commands = commands,
                             .collector_commands = relayed_commands,
                             .stop = router_stop,
                         });
}
