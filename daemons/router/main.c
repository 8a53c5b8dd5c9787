/* condor_router - the master's unprivileged half: it serves the host's TCP port, advertises the
 * master, and passes on to it the few orders that it takes. */
#include <signal.h>
#include <unistd.h>

#include "daemons/router/reconfiguration.h"
#include "lib/base/file.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/daemon.h"
#include "lib/daemon/inheritance.h"
#include "lib/daemon/log.h"

static int handle_stop_master(struct request *request, struct error *error)
{
    const bool is_fast = classad_boolean(request->header, "Fast", false);
    const char order = is_fast ? ORDER_STOP_FAST : ORDER_STOP_GRACEFULLY;

    log_info("%s has asked the master to stop", request->peer->user);
    classad_set_integer(reply_header(request->reply), "MasterPid", getppid());
    if (file_write_all(FD_ORDERS, &order, sizeof(order)) < 0) {
        return error_set_errno(error, "cannot pass the order to the master");
    }
    return 0;
}

static void show_knob(const struct daemon *daemon, const char *attribute, const char *knob)
{
    AUTO(expr) *value = site_formula(&daemon->site, knob);

    if (value != NULL) {
        classad_set(daemon->ad, attribute, value);
    }
}

static const struct command commands[] = {
    { .name = "stop-master", .access = ACCESS_ADMINISTRATOR, .handle = handle_stop_master },
    { .name = "reconfig", .access = ACCESS_ADMINISTRATOR, .handle = handle_reconfig },
    { 0 },
};

static const struct command relayed_commands[] = {
    { .name = "reconfig", .access = ACCESS_PARTNER, .handle = handle_reconfig },
    { 0 },
};

int main(int argc, char **argv)
{
    struct daemon daemon;
    struct switchboard switchboard;

    (void)argc;
    daemon_begin(&daemon, SERVICE_MASTER, argv, "Passes connections to this host's daemons.");
    daemon_settle(&daemon, ACCESS_ADVERTISE_MASTER);
    show_knob(&daemon, "DetectedCpus", "DETECTED_CPUS");
    show_knob(&daemon, "DetectedMemory", "DETECTED_MEMORY");
    switchboard_start(&switchboard, daemon.config);

    struct reconfigurer *reconfigurer = reconfigurer_new(&switchboard);

    loop_on_signal(SIGHUP, reconfigure_all, reconfigurer);
    daemon_serve(&daemon, &(struct daemon_role){
                              .context = reconfigurer,
                              .commands = commands,
                              .collector_commands = relayed_commands,
                          });
}
