/* daemons.c - checks what runs on this host, and what it can reach. */
#include <errno.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/timex.h>
#include <sys/vfs.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/config/knob.h"
#include "lib/report/fetch.h"
#include "lib/wire/address.h"
#include "lib/wire/power.h"
#include "tools/condor_doctor/doctor.h"

enum {
    TOLERATED_SKEW_S = 30
};

/* The header of the daemon's reply, which the caller owns. */
static struct classad *ask(const struct doctor *doctor, enum service service, const char *command,
                           struct error *error)
{
    AUTO(client) *client =
        client_open(doctor->site.config, &(struct destination){ .service = service }, error);
    AUTO(classad) *request = message_header(command);
    AUTO_MESSAGE reply = { 0 };

    if (client == NULL || client_call(client, request, NULL, &reply, error) < 0) {
        return NULL;
    }
    return classad_ref(reply.header);
}

static void judge_state(struct doctor *doctor, enum service service, const char *state)
{
    const char *name = service_names[service].name;
    AUTO_FREE char *turn_on = xasprintf("condor_on -%s", name);

    if (text_equal(state, daemon_state_names[DAEMON_FAILING])) {
        doctor_say(doctor, VERDICT_ERROR, "condor_fetchlog MASTER says why", "the %s keeps dying",
                   name);
    } else if (text_equal(state, daemon_state_names[DAEMON_OFF])) {
        doctor_say(doctor, VERDICT_WARNING, turn_on, "the %s is off", name);
    } else if (text_equal(state, daemon_state_names[DAEMON_UNLISTED])) {
        doctor_say(doctor, VERDICT_WARNING, "condor_restart",
                   "the %s has been added to DAEMON_LIST since the master started", name);
    } else if (!text_equal(state, daemon_state_names[DAEMON_RUNNING])) {
        doctor_say(doctor, VERDICT_WARNING, NULL, "the %s's state is %s", name, state);
    }
}

void check_daemons(struct doctor *doctor)
{
    struct error error;
    AUTO(classad) *states = ask(doctor, SERVICE_MASTER, "query-daemons", &error);

    doctor->is_master_running =
        states != NULL || (error.number != ENOENT && error.number != ECONNREFUSED);
    if (!doctor->is_master_running) {
        doctor_say(doctor, VERDICT_ERROR, "systemctl start condor, or condor_master",
                   "the master is not running");
    } else if (states == NULL) {
        doctor_say(doctor, VERDICT_ERROR, NULL, "%s", error.message);
    }
    for (enum service service = 0; states != NULL && service < SERVICE_COUNT; service++) {
        if (service_is_listed(doctor->site.config, service)) {
            judge_state(doctor, service, classad_string(states, service_names[service].name, "?"));
        }
    }
}

/* It binds without listening, which takes the port from nobody. */
static int try_port(struct config *config, int port, struct error *error)
{
    struct address address = { .host = "0.0.0.0", .port = port };
    const int yes = 1;

    if (!config_boolean(config, "BIND_ALL_INTERFACES")) {
        snprintf(address.host, sizeof(address.host), "%s", config_text(config, "IP_ADDRESS") ?: "");
    }

    AUTO(addrinfo) *place = address_resolve(&address, AI_NUMERICHOST, error);

    if (place == NULL) {
        return -1;
    }

    AUTO_CLOSE int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) < 0 ||
        bind(fd, place->ai_addr, place->ai_addrlen) < 0) {
        return error_set_errno(error, "port %d of %s cannot be had", port, address.host);
    }
    return 0;
}

static void check_taken_port(struct doctor *doctor)
{
    AUTO_FREE char *path = address_file_of_host(doctor->site.config);
    struct address address;
    struct error error;

    if (address_read_file(path, &address, &error) < 0) {
        doctor_say(doctor, VERDICT_ERROR, "condor_restart", "%s", error.message);
    } else if (!doctor->site.is_personal &&
               (text_after(address.host, "127.") || text_equal(address.host, "::1"))) {
        doctor_say(doctor, VERDICT_WARNING, "for a pool of several hosts, set NETWORK_INTERFACE",
                   "this host is known as %s, where no other can reach it", address.host);
    } else {
        doctor_say(doctor, VERDICT_GOOD, NULL, "the master listens on TCP port %d of %s",
                   address.port, address.host);
    }
}

void check_port(struct doctor *doctor)
{
    struct config *config = doctor->site.config;
    const bool is_manager = service_is_listed(config, SERVICE_COLLECTOR);
    struct address own = { .port = (int)config_integer(config, "SHARED_PORT_PORT") };
    struct error error;

    if (!is_manager && !service_is_listed(config, SERVICE_SCHEDD)) {
        doctor_say(doctor, VERDICT_GOOD, NULL, "an execute host needs none");
    } else if (doctor->is_master_running) {
        check_taken_port(doctor);
    } else if ((is_manager && address_configured_collector(config, NULL, &own, &error) < 0) ||
               try_port(config, own.port, &error) < 0) {
        doctor_say(doctor, VERDICT_ERROR,
                   is_manager ? "stop what holds it (ss -ltnp), or put another in COLLECTOR_HOST"
                              : "stop what holds it (ss -ltnp), or set SHARED_PORT_PORT",
                   "%s", error.message);
    } else {
        doctor_say(doctor, VERDICT_GOOD, NULL, "it is free");
    }
}

static void compare_clocks(struct doctor *doctor, int64_t theirs_s)
{
    const long long ahead_s = clock_wall_s() - theirs_s;

    if (llabs(ahead_s) > TOLERATED_SKEW_S) {
        doctor_say(doctor, VERDICT_WARNING, "run chrony or systemd-timesyncd on both",
                   "this host's clock is %lld seconds %s the manager's, which upsets the expiry of "
                   "tokens and the times of jobs",
                   llabs(ahead_s), ahead_s > 0 ? "ahead of" : "behind");
    }
}

/* The collector answers a ping even if it will answer nothing else. */
static void judge_welcome(struct doctor *doctor, const struct classad *answer)
{
    const char *identity = classad_string(answer, "Identity", "?");
    bool has_level = false;

    for (const char *const *level = knob_levels; *level != NULL; level++) {
        has_level |= classad_boolean(answer, *level, false);
    }
    if (has_level) {
        doctor_say(doctor, VERDICT_GOOD, NULL, "its collector answers, and knows you as %s",
                   identity);
    } else {
        doctor_say(doctor, VERDICT_ERROR,
                   "condor_join with a new token, or mend the manager's ALLOW_ and DENY_ lists",
                   "its collector refuses %s: %s", identity,
                   classad_string(answer, "ADVERTISE_MASTER", "?"));
    }
}

void check_manager(struct doctor *doctor)
{
    struct error error;

    if (!doctor->is_master_running && service_is_listed(doctor->site.config, SERVICE_COLLECTOR)) {
        return;
    }

    AUTO(classad) *answer = ask(doctor, SERVICE_COLLECTOR, "ping", &error);

    if (answer == NULL) {
        doctor_say(doctor, VERDICT_ERROR,
                   "run condor_doctor on the manager too, and let its port through any firewall",
                   "%s", error.message);
        return;
    }
    judge_welcome(doctor, answer);
    compare_clocks(doctor, classad_integer(answer, "Time", clock_wall_s()));
}

void check_clock(struct doctor *doctor)
{
    const int state = adjtimex(&(struct timex){ 0 });

    if (state >= 0 && state != TIME_ERROR) {
        doctor_say(doctor, VERDICT_GOOD, NULL, "it is synchronised");
    } else if (state >= 0 && !doctor->site.is_personal) {
        doctor_say(doctor, VERDICT_WARNING, "run chrony or systemd-timesyncd",
                   "nothing keeps it synchronised");
    }
}

static bool is_cgroup2(const char *path)
{
    struct statfs mount;

    return statfs(path, &mount) == 0 && mount.f_type == CGROUP2_SUPER_MAGIC;
}

/* What a startd may do depends on the cgroup that it was started in, so only it can tell. */
void check_cgroups(struct doctor *doctor)
{
    static const char remedy[] = "start the master from its systemd unit, which has Delegate=yes, "
                                 "and leave BASE_CGROUP set; StartLog has the cause";
    AUTO(classad) *query = message_header("query-slots");
    AUTO_AD_LIST slots = { 0 };
    struct error error;

    if (!service_is_listed(doctor->site.config, SERVICE_STARTD)) {
        return;
    }
    classad_set_string(query, "Type", "Machine");
    classad_set_integer(query, "Limit", 1);
    if (!is_cgroup2("/sys/fs/cgroup") && !is_cgroup2("/sys/fs/cgroup/unified")) {
        doctor_say(doctor, VERDICT_WARNING, "boot with systemd.unified_cgroup_hierarchy=1",
                   "cgroup v2 is not mounted, so jobs' memory is sampled and not limited");
    } else if (ad_query(&doctor->site.config, &(struct destination){ .service = SERVICE_STARTD },
                        query, ad_list_take, &slots, NULL, &error) < 0 ||
               slots.count == 0) {
        doctor_say(
            doctor, VERDICT_WARNING, NULL,
            "cgroup v2 is mounted, but only a running startd can tell whether it may use it");
    } else if (!text_equal(classad_string(slots.items[0], "Containment", ""), "cgroup")) {
        doctor_say(doctor, VERDICT_WARNING, remedy, "jobs get no cgroups of their own");
    } else if (!classad_boolean(slots.items[0], "CgroupEnforced", false)) {
        doctor_say(doctor, VERDICT_WARNING, remedy, "jobs get cgroups, but no limit on memory");
    } else {
        doctor_say(doctor, VERDICT_GOOD, NULL, "jobs get cgroups, with a limit on memory");
    }
}
