#include "lib/daemon/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/version.h"
#include "lib/classad/evaluate.h"
#include "lib/config/map_files.h"
#include "lib/daemon/inheritance.h"
#include "lib/daemon/listener.h"
#include "lib/daemon/log.h"
#include "lib/daemon/metrics.h"
#include "lib/daemon/privilege.h"
#include "lib/daemon/process.h"
#include "lib/daemon/reconfig.h"
#include "lib/daemon/server.h"
#include "lib/daemon/setting.h"
#include "lib/daemon/trust.h"
#include "lib/wire/local.h"

/* A daemon that is serving. */
struct service_state {
    struct daemon *daemon;
    const struct daemon_role *role;
    struct watch *leash;
};

static void tell_master(const char *message)
{
    (void)file_write_all(FD_READY, message, strlen(message));
    (void)close(FD_READY);
}

void daemon_give_up(const struct error *why)
{
    tell_master(why->message);
    log_fatal(why);
}

void daemon_exit(void)
{
    log_info("stopped");
    exit(EXIT_SUCCESS);
}

/* The router shares the log of the master, which has given the same warnings. */
static void log_finding(enum config_severity severity, const char *message, void *context)
{
    if (severity == CONFIG_ERROR || ((const struct daemon *)context)->service != SERVICE_MASTER) {
        log_warning("%s", message);
    }
}

static void describe(struct daemon *daemon)
{
    struct classad *ad = classad_new();

    classad_set_string(ad, "MyType", service_names[daemon->service].ad_type);
    classad_set_string(ad, "Name", daemon->name);
    classad_set_string(ad, "Machine", site_text(&daemon->site, "FULL_HOSTNAME"));
    classad_set_string(ad, "MyAddress", daemon->address);
    classad_set_string(ad, "CondorVersion", CONDOR_VERSION);
    classad_set_string(ad, "KunturVersion", KUNTUR_VERSION);
    classad_set_integer(ad, "DaemonStartTime", clock_wall_s());
    daemon->ad = ad;
}

void daemon_begin(struct daemon *daemon, enum service service, char **argv, const char *summary)
{
    struct address address;
    struct error error;

    inheritance_require(argv, summary);
    (void)signal(SIGPIPE, SIG_IGN);
    *daemon = (struct daemon){ .service = service };
    if (address_parse(getenv(ADDRESS_VARIABLE), 0, &address, &error) < 0 ||
        site_load(&daemon->site, service_names[service].subsystem, &error) < 0) {
        daemon_give_up(&error);
    }
    daemon->config = daemon->site.config;
    daemon->name = service_instance_name(daemon->config, service);
    daemon->address = address_format(&address, service_names[service].name);
    log_info("%s of Kuntur %s is starting at %s", program_invocation_short_name, KUNTUR_VERSION,
             daemon->address);
    if (config_check(daemon->config, log_finding, daemon) > 0) {
        error_set(&error, "the configuration has errors; condor_config_val -check lists them");
        daemon_give_up(&error);
    }
    describe(daemon);
    loop_open();
}

static void raise_descriptor_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        (void)setrlimit(RLIMIT_NOFILE, &limit);
    }
}

void daemon_settle(struct daemon *daemon, unsigned rights)
{
    struct error error;

    daemon->rights = rights;
    if (privilege_become_service(&daemon->site, &error) < 0 ||
        settings_adopt_stored(daemon, &error) < 0 || tls_prepare_for_many(&error) < 0 ||
        trust_open(daemon, &error) < 0) {
        daemon_give_up(&error);
    }

    struct user_maps *maps =
        map_files_read(daemon->config, service_names[daemon->service].subsystem, &error);

    if (maps == NULL) {
        daemon_give_up(&error);
    }
    user_maps_install(maps);
    /* Set only now, since a change of identity clears it. */
    ASSERT(prctl(PR_SET_PDEATHSIG, SIGQUIT) == 0);
    raise_descriptor_limit();
    daemon->lookups = worker_new();
}

struct dial_plan daemon_dial_plan(const struct daemon *daemon, enum service service, void *context)
{
    return (struct dial_plan){
        .config = daemon->config,
        .server_name = service_names[service].name,
        .token = daemon->token,
        .lookups = daemon->lookups,
        .commands_context = context,
        .context = context,
    };
}

const char *request_author(const struct request *request)
{
    const struct peer *peer = request->peer;

    return (peer->rights & ACCESS_PARTNER) != 0
               ? classad_string(request->header, "OrderedBy", peer->user)
               : peer->user;
}

static int handle_query_config(struct request *request, struct error *error)
{
    const struct daemon *daemon = request->context;
    const char *name = classad_string(request->header, "Name", NULL);

    if (name == NULL) {
        return error_set(error, "query-config needs a Name");
    }

    const char *value = config_text(daemon->config, name);

    if (value != NULL) {
        const char *source = config_source(daemon->config, name);

        classad_set_string(reply_header(request->reply), "Value", value);
        classad_set_string(reply_header(request->reply), "Source", source);
    }
    return 0;
}

static int handle_query_metrics(struct request *request, struct error *error)
{
    const struct daemon *daemon = request->context;
    AUTO_BUFFER histograms = { 0 };

    (void)error;
    metrics_encode(daemon->service, &histograms);
    reply_finish(request_defer(request), &histograms);
    return 0;
}

/* The time lets a host that may read nothing else find that its clock is wrong. */
static int handle_timed_ping(struct request *request, struct error *error)
{
    classad_set_integer(reply_header(request->reply), "Time", clock_wall_s());
    return handle_ping(request, error);
}

static const struct command common_commands[] = {
    { .name = "query-config", .access = ACCESS_READ, .handle = handle_query_config },
    { .name = "query-metrics", .access = ACCESS_READ, .handle = handle_query_metrics },
    { .name = "ping", .access = ACCESS_ANYONE, .handle = handle_timed_ping },
    { .name = "fetch-token", .access = ACCESS_READ, .handle = handle_fetch_token },
    { .name = "set-config", .access = ACCESS_ADMINISTRATOR, .handle = handle_set_config },
    { 0 },
};

static const struct command relayed_commands[] = {
    { .name = "set-config", .access = ACCESS_PARTNER, .handle = handle_set_config },
    { .name = "revocations", .access = ACCESS_PARTNER, .handle = handle_revocations },
    { 0 },
};

static void on_routed(void *context)
{
    const struct service_state *state = context;
    const struct daemon_role *role = state->role;
    char name[SERVER_NAME_SIZE] = "";
    struct local_extras extras;

    if (local_receive(FD_ROUTE, name, sizeof(name) - 1, &extras) == 0) {
        (void)raise(SIGQUIT); /* the master, which holds the other end, is gone */
    }

    AUTO_CLOSE int fd = extras.passed_fd;
    const char *claim_id = text_after(name, CLAIM_NAME_PREFIX);
    const char *wanted = text_after(name, CEDAR_NAME_PREFIX);

    if (fd >= 0 && text_equal(name, RECONFIG_NAME)) {
        reconfig_take_part(state->daemon, take_fd(&fd));
    } else if (fd >= 0 && wanted != NULL && role->take_cedar_connection != NULL) {
        role->take_cedar_connection(state->daemon, service_named(wanted), take_fd(&fd));
    } else if (fd >= 0 && claim_id == NULL) {
        server_take_remote(state->daemon->server, take_fd(&fd));
    } else if (fd >= 0 && role->take_claim_connection != NULL) {
        role->take_claim_connection(claim_id, take_fd(&fd), role->context);
    }
}

static void heed_leash(void *context)
{
    struct daemon *daemon = context;

    for (char word; read(FD_LEASH, &word, 1) == 1;) {
        if (word != LEASH_TUG) {
            daemon->will_return = word == LEASH_RETURN;
        }
    }
}

static void on_tug(void *context)
{
    const struct service_state *state = context;

    heed_leash(state->daemon);
    /* The master is gone. A pipe's end stays readable, and this daemon is about to stop. */
    if (poll(&(struct pollfd){ .fd = FD_LEASH }, 1, 0) > 0) {
        state->daemon->will_return = false;
        watch_enable(state->leash, false);
    }
}

static void stop(struct daemon *daemon, bool is_graceful)
{
    heed_leash(daemon);
    if (daemon->role->stop == NULL) {
        daemon_exit();
    }
    daemon->role->stop(is_graceful, daemon->role->context);
}

static void on_terminate(void *context)
{
    stop(context, true);
}

static void on_quit(void *context)
{
    stop(context, false);
}

static void retire(struct daemon *daemon, enum manner manner)
{
    heed_leash(daemon);
    if (daemon->role->retire != NULL) {
        log_info("is stopping once its jobs allow (%s)", manner_names[manner]);
        daemon->role->retire(manner, daemon->role->context);
    } else {
        stop(daemon, true);
    }
}

static void on_peaceful(void *context)
{
    retire(context, MANNER_PEACEFUL);
}

static void on_drain(void *context)
{
    retire(context, MANNER_DRAIN);
}

static void do_nothing(void *context)
{
    (void)context;
}

static void start_advertising(struct daemon *daemon, const struct daemon_role *role,
                              const struct channel_owner *relayed)
{
    struct dial_plan plan = daemon_dial_plan(daemon, SERVICE_COLLECTOR, role->context);

    plan.commands = role->collector_commands;
    plan.more_commands = relayed;
    plan.connected = role->collector_connected;
    plan.failed = role->collector_lost;
    daemon->advertiser = advertiser_new(&plan, role->refresh ? role->refresh : do_nothing,
                                        config_integer(daemon->config, "UPDATE_INTERVAL"));
    advertiser_update(daemon->advertiser, daemon->ad, ADVERTISE_NOW);
}

void daemon_serve(struct daemon *daemon, const struct daemon_role *role)
{
    const struct channel_owner common = { .commands = common_commands, .context = daemon };
    const struct channel_owner relayed = { .commands = relayed_commands, .context = daemon };
    const struct channel_owner owner = { .commands = role->commands,
                                         .context = role->context,
                                         .closed = role->peer_left,
                                         .next = &common };
    struct service_state state = { .daemon = daemon, .role = role };

    daemon->server = server_new(daemon, &owner);
    daemon->role = role;
    ASSERT(fcntl(FD_ROUTE, F_SETFL, O_NONBLOCK) == 0);
    listener_start(FD_LISTENER, server_take_local, daemon->server);
    watch_enable(watch_new(FD_ROUTE, WATCH_READ, on_routed, &state), true);
    state.leash = watch_new(FD_LEASH, WATCH_READ, on_tug, &state);
    watch_enable(state.leash, true);
    loop_on_signal(SIGTERM, on_terminate, daemon);
    loop_on_signal(SIGQUIT, on_quit, daemon);
    loop_on_signal(SIGNAL_PEACEFUL, on_peaceful, daemon);
    loop_on_signal(SIGNAL_DRAIN, on_drain, daemon);
    start_advertising(daemon, role, &relayed);
    tell_master(READY_MESSAGE);
    process_trim(NULL);
    loop_run();
}
