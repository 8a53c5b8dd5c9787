#include "daemons/master/ward.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemons/master/upgrades.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/daemon/log.h"
#include "lib/daemon/process.h"
#include "lib/wire/local.h"

/* How long a restart waits for a dead daemon's processes to die, should one be stuck in a mount. */
enum {
    STRAY_PATIENCE_MS = 10 * 1000
};

static int open_doors(struct ward *ward, struct error *error)
{
    AUTO_FREE char *path = local_socket_path(ward->household->site->config, ward->service);

    watch_enable(ward->route_watch, false);
    if (ward->listener_fd < 0) {
        ward->listener_fd = local_listen(path, error);
    }
    return ward->listener_fd < 0 ? -1 : 0;
}

static void close_doors(struct ward *ward)
{
    close_at(&ward->listener_fd);
    watch_enable(ward->route_watch, true);
}

/* The connection that comes with the packet is closed, since there is no room given for it. */
static void hang_up(void *context)
{
    const struct ward *ward = context;

    (void)recv(ward->route_fds[0], NULL, 0, MSG_DONTWAIT);
}

static void on_ready(void *context)
{
    struct ward *ward = context;
    const struct household *household = ward->household;
    struct error said = { 0 };
    struct error why;

    if (read(ward->ready_fd, said.message, sizeof(said.message) - 1) <= 0) {
        error_set(&said, "it died; see its log in %s", site_text(household->site, "LOG"));
    }
    watch_free(TAKE(ward->ready_watch));
    close_at(&ward->ready_fd);
    ward->has_started = text_equal(said.message, READY_MESSAGE);
    if (!ward->has_started) {
        error_set(&why, "%s cannot start: %s", ward->program, said.message);
        log_warning("%s", why.message);
    } else if (ward->pid != 0) {
        leash_watch(ward->leash, household->site->config, ward->service, ward->pid);
    }
    household->reported(ward->has_started ? NULL : &why, household->context);
}

int ward_launch(struct ward *ward, struct error *error)
{
    struct household *household = ward->household;
    AUTO_FREE char *log_knob = xasprintf("%s_LOG", service_names[ward->service].subsystem);
    AUTO_CLOSE int log_fd = log_open(site_text(household->site, log_knob), error);
    AUTO_CLOSE int leash_fd = -1;
    AUTO(leash) *leash = log_fd < 0 ? NULL : leash_new(&leash_fd, error);
    int ready[2];

    ward->started_ms = clock_steady_ms();
    ward->stamp = upgrades_stamp(ward->service);
    if (leash == NULL || open_doors(ward, error) < 0) {
        return -1;
    }
    if (pipe2(ready, O_CLOEXEC) < 0) {
        return error_set_errno(error, "cannot make a pipe");
    }

    AUTO_CLOSE int our_end = ready[0];
    AUTO_CLOSE int their_end = ready[1];
    int fds[ROUTER_FD_COUNT] = {
        [STDIN_FILENO] = -1,
        [STDOUT_FILENO] = -1,
        [STDERR_FILENO] = log_fd,
        [FD_LISTENER] = ward->listener_fd,
        [FD_ROUTE] = ward->route_fds[0],
        [FD_READY] = their_end,
        [FD_LEASH] = leash_fd,
        [FD_PUBLIC] = household->port_fd,
        [FD_ORDERS] = household->order_fds[1],
    };

    for (enum service service = 0; service < SERVICE_COUNT; service++) {
        fds[FD_FIRST_ROUTE + service] = household->wards[service].route_fds[1];
    }

    const size_t count = ward->service == SERVICE_MASTER ? ROUTER_FD_COUNT : DAEMON_FD_COUNT;
    const pid_t pid = process_start(ward->program, fds, count, true, error);

    if (pid < 0) {
        return -1;
    }
    log_info("started %s as process %d", ward->program, pid);
    ward->pid = pid;
    ward->leash = TAKE(leash);
    if (ward->service == SERVICE_SCHEDD) {
        ARRAY_PUSH(&household->schedd_sessions, pid);
    }
    watch_free(ward->ready_watch);
    close_at(&ward->ready_fd);
    ward->ready_fd = take_fd(&our_end);
    ward->ready_watch = watch_new(ward->ready_fd, WATCH_READ, on_ready, ward);
    watch_enable(ward->ready_watch, true);
    return 0;
}

static void restart_promptly(struct ward *ward)
{
    ward->awaits_strays = true;
    timer_after(ward->restart, STRAY_PATIENCE_MS);
}

/* The first restart is at once, and later ones back off as HTCondor's do. */
static void plan_restart(struct ward *ward)
{
    struct config *config = ward->household->site->config;
    const double factor = config_real(config, "MASTER_BACKOFF_FACTOR");

    if (clock_steady_ms() - ward->started_ms >
        1000 * config_integer(config, "MASTER_RECOVER_FACTOR")) {
        ward->deaths = 0;
    }
    if (ward->deaths++ == 0) {
        restart_promptly(ward);
        return;
    }

    const double delay_s = fmin((double)config_integer(config, "MASTER_BACKOFF_CONSTANT") +
                                    pow(factor, ward->deaths - 2),
                                (double)config_integer(config, "MASTER_BACKOFF_CEILING"));

    log_info("%s keeps dying, so it will be started again in %.0f seconds", ward->program, delay_s);
    timer_after(ward->restart, (int64_t)(1000 * delay_s));
}

static void on_restart(void *context)
{
    struct ward *ward = context;
    struct error error;

    ward->awaits_strays = false;
    if (ward_launch(ward, &error) < 0) {
        log_warning("%s", error.message);
        plan_restart(ward);
    }
}

static void on_deadline(void *context)
{
    struct ward *ward = context;

    log_warning("%s has not stopped in the time allowed", ward->program);
    ward->wanted = ward->told < MANNER_FAST ? MANNER_FAST : MANNER_KILL;
    ward_press(ward);
}

int ward_prepare(struct ward *ward, struct household *household, struct error *error)
{
    const enum service service = ward - household->wards;

    *ward = (struct ward){
        .household = household,
        .service = service,
        .listener_fd = -1,
        .route_fds = { -1, -1 },
        .ready_fd = -1,
    };
    if (!service_is_listed(household->site->config, service)) {
        return 0;
    }
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ward->route_fds) < 0) {
        return error_set_errno(error, "cannot make a socket");
    }
    ward->program =
        xasprintf("condor_%s", service == SERVICE_MASTER ? "router" : service_names[service].name);
    ward->restart = timer_new(on_restart, ward);
    ward->deadline = timer_new(on_deadline, ward);
    ward->route_watch = watch_new(ward->route_fds[0], WATCH_READ, hang_up, ward);
    return open_doors(ward, error);
}

void ward_turn_on(struct ward *ward)
{
    ward->is_off = false;
    if (ward->program != NULL && ward->pid == 0 && !ward->awaits_strays) {
        restart_promptly(ward);
    }
}

static void turn_off(struct ward *ward)
{
    ward->is_off = true;
    ward->awaits_strays = false;
    timer_cancel(ward->restart);
    if (ward->pid == 0) {
        close_doors(ward);
    }
}

/* It has stopped, as it was meant to. */
static void conclude_stop(struct ward *ward)
{
    ward->wanted = MANNER_NONE;
    if (ward->is_off) {
        turn_off(ward);
    } else {
        restart_promptly(ward);
    }
}

void ward_want_stop(struct ward *ward, enum manner manner, bool stays_off)
{
    if (ward->program == NULL) {
        return;
    }
    if (ward->pid != 0 && (ward->wanted != MANNER_PEACEFUL || manner >= MANNER_FORCED)) {
        ward->wanted = MAX(ward->wanted, manner);
    }
    if (stays_off) {
        turn_off(ward);
    } else {
        ward_turn_on(ward);
    }
}

bool ward_will_return(const struct ward *ward)
{
    return ward->program != NULL && (!ward->is_off || ward->household->is_restarting);
}

void ward_press(struct ward *ward)
{
    static const struct {
        int signal;
        const char *limit;
    } ways[] = {
        [MANNER_PEACEFUL] = { SIGNAL_PEACEFUL, NULL },
        [MANNER_DRAIN] = { SIGNAL_DRAIN, NULL },
        [MANNER_GRACEFUL] = { SIGTERM, "SHUTDOWN_GRACEFUL_TIMEOUT" },
        [MANNER_FORCED] = { SIGTERM, "SHUTDOWN_GRACEFUL_TIMEOUT" },
        [MANNER_FAST] = { SIGQUIT, "SHUTDOWN_FAST_TIMEOUT" },
        [MANNER_KILL] = { SIGKILL, NULL },
    };
    const char *limit = ways[ward->wanted].limit;

    if (ward->told == ward->wanted) {
        return;
    }
    if (ward->pid == 0) {
        conclude_stop(ward);
        return;
    }
    ward->told = ward->wanted;
    leash_say(ward->leash, ward_will_return(ward) ? LEASH_RETURN : LEASH_LEAVE);
    (void)kill(ward->pid, ways[ward->told].signal);
    if (limit != NULL) {
        timer_after(ward->deadline, 1000 * config_integer(ward->household->site->config, limit));
    }
}

void ward_note_end(struct ward *ward, int wait_status)
{
    const bool was_asked = ward->told != MANNER_NONE;
    AUTO_FREE char *end = process_describe_end(wait_status);

    if (!was_asked || wait_status != 0) {
        log_warning("%s (process %d) %s", ward->program, ward->pid, end);
    }
    ward->pid = 0;
    ward->told = MANNER_NONE;
    leash_free(TAKE(ward->leash));
    timer_cancel(ward->deadline);
    if (was_asked) {
        conclude_stop(ward);
    } else {
        plan_restart(ward);
    }
}

enum daemon_state ward_state(const struct ward *ward)
{
    if (ward->program == NULL) {
        return DAEMON_UNLISTED;
    }
    if (ward->wanted != MANNER_NONE) {
        return DAEMON_STOPPING;
    }
    if (ward->pid == 0) {
        return ward->is_off ? DAEMON_OFF : ward->awaits_strays ? DAEMON_STARTING : DAEMON_FAILING;
    }
    return ward->ready_watch == NULL && ward->has_started ? DAEMON_RUNNING : DAEMON_STARTING;
}
