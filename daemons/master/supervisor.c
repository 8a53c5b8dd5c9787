#include "daemons/master/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/config/reload.h"
#include "lib/daemon/inheritance.h"
#include "lib/daemon/log.h"
#include "lib/daemon/loop.h"
#include "lib/daemon/process.h"
#include "lib/wire/local.h"

/* How long a restart waits for a dead daemon's processes to die, should one be stuck in a mount. */
enum {
    STRAY_PATIENCE_MS = 10 * 1000
};

enum phase {
    PHASE_STARTING,
    PHASE_RUNNING,
    PHASE_VACATING, /* the startd stops first, while the schedd can still record its evictions */
    PHASE_STOPPING,
    PHASE_QUITTING,
    PHASE_KILLING,
};

/* One daemon. The router stands in for the master itself. */
struct ward {
    struct supervisor *supervisor;
    enum service service;
    char *program; /* NULL if this host does not run it */
    int listener_fd;
    int route_fds[2];

    pid_t pid; /* 0 while it is not running */
    int64_t started_ms;
    unsigned deaths; /* in a row, each soon after its start */
    struct timer *restart;
    bool awaits_strays;

    int ready_fd;
    struct watch *ready_watch; /* exists until it has said whether it could start */
};

struct supervisor {
    const struct site *site;
    struct config *checked_config; /* during a reconfiguration */
    struct supervisor_owner owner;
    int port_fd;
    int order_fds[2];
    struct ward wards[SERVICE_COUNT];
    enum phase phase;
    struct timer *deadline;
    ARRAY(pid_t) schedd_sessions; /* of every schedd that it has started */
    bool has_failed;
    struct error failure; /* why the pool could not start */
};

#define WARD_FOREACH(ward, supervisor)                                                             \
    for (struct ward * (ward) = (supervisor)->wards; (ward) < (supervisor)->wards + SERVICE_COUNT; \
         (ward)++)

/* A scheduler or local job runs on when its schedd dies, under a minder that the next schedd finds.
 * That leads a process group in the old schedd's session, which no job can join. */
static bool is_minder(const struct supervisor *supervisor, pid_t pid)
{
    const pid_t session = getsid(pid);
    bool is_of_schedd = false;

    ARRAY_FOREACH(known, &supervisor->schedd_sessions) {
        is_of_schedd |= *known == session;
    }
    return is_of_schedd && session != pid && getpgid(pid) == pid &&
           (supervisor->phase <= PHASE_VACATING || supervisor->wards[SERVICE_SCHEDD].pid != 0);
}

static bool is_ward(pid_t pid, void *context)
{
    struct supervisor *supervisor = context;

    WARD_FOREACH(ward, supervisor) {
        if (ward->pid == pid) {
            return true;
        }
    }
    return is_minder(supervisor, pid);
}

static void advance(struct supervisor *supervisor);

static void enter_phase(struct supervisor *supervisor, enum phase phase)
{
    static const int signals[] = {
        [PHASE_VACATING] = SIGTERM,
        [PHASE_STOPPING] = SIGTERM,
        [PHASE_QUITTING] = SIGQUIT,
        [PHASE_KILLING] = SIGKILL,
    };
    const char *knob =
        phase < PHASE_QUITTING ? "SHUTDOWN_GRACEFUL_TIMEOUT" : "SHUTDOWN_FAST_TIMEOUT";

    if (phase <= supervisor->phase) {
        return;
    }
    supervisor->phase = phase;
    timer_after(supervisor->deadline, 1000 * config_integer(supervisor->site->config, knob));
    WARD_FOREACH(ward, supervisor) {
        if (ward->pid != 0 && (phase != PHASE_VACATING || ward->service == SERVICE_STARTD)) {
            (void)kill(ward->pid, signals[phase]);
        }
    }
    advance(supervisor);
}

static void fail_to_start(struct supervisor *supervisor, const struct error *why)
{
    if (supervisor->phase == PHASE_STARTING) {
        supervisor->has_failed = true;
        supervisor->failure = *why;
        enter_phase(supervisor, PHASE_QUITTING);
    }
}

static void on_ready(void *context)
{
    struct ward *ward = context;
    struct error said = { 0 };
    struct error why;

    if (read(ward->ready_fd, said.message, sizeof(said.message) - 1) <= 0) {
        error_set(&said, "it died; see its log in %s", site_text(ward->supervisor->site, "LOG"));
    }
    watch_free(TAKE(ward->ready_watch));
    close_at(&ward->ready_fd);
    if (!text_equal(said.message, READY_MESSAGE)) {
        error_set(&why, "%s cannot start: %s", ward->program, said.message);
        log_warning("%s", why.message);
        fail_to_start(ward->supervisor, &why);
    }
    advance(ward->supervisor);
}

static int launch(struct ward *ward, struct error *error)
{
    const struct supervisor *supervisor = ward->supervisor;
    AUTO_FREE char *log_knob = xasprintf("%s_LOG", service_names[ward->service].subsystem);
    AUTO_CLOSE int log_fd = log_open(site_text(supervisor->site, log_knob), error);
    int ready[2];

    ward->started_ms = clock_steady_ms();
    if (log_fd < 0) {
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
        [FD_PUBLIC] = supervisor->port_fd,
        [FD_ORDERS] = supervisor->order_fds[1],
    };

    for (enum service service = 0; service < SERVICE_COUNT; service++) {
        fds[FD_FIRST_ROUTE + service] = supervisor->wards[service].route_fds[1];
    }

    const size_t count = ward->service == SERVICE_MASTER ? ROUTER_FD_COUNT : DAEMON_FD_COUNT;
    const pid_t pid = process_start(ward->program, fds, count, true, error);

    if (pid < 0) {
        return -1;
    }
    log_info("started %s as process %d", ward->program, pid);
    ward->pid = pid;
    if (ward->service == SERVICE_SCHEDD) {
        ARRAY_PUSH(&ward->supervisor->schedd_sessions, pid);
    }
    watch_free(ward->ready_watch);
    close_at(&ward->ready_fd);
    ward->ready_fd = take_fd(&our_end);
    ward->ready_watch = watch_new(ward->ready_fd, WATCH_READ, on_ready, ward);
    watch_enable(ward->ready_watch, true);
    return 0;
}

/* The first restart is at once, and later ones back off as HTCondor's do. */
static void plan_restart(struct ward *ward)
{
    struct config *config = ward->supervisor->site->config;
    const double factor = config_real(config, "MASTER_BACKOFF_FACTOR");

    if (clock_steady_ms() - ward->started_ms >
        1000 * config_integer(config, "MASTER_RECOVER_FACTOR")) {
        ward->deaths = 0;
    }
    if (ward->deaths++ == 0) {
        ward->awaits_strays = true;
        timer_after(ward->restart, STRAY_PATIENCE_MS);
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
    if (ward->supervisor->phase <= PHASE_RUNNING && launch(ward, &error) < 0) {
        log_warning("%s", error.message);
        plan_restart(ward);
    }
}

/* Does whatever the last event has made possible. What a dead daemon leaves falls to the master,
 * and is killed before the daemon starts again: a restarted startd can then promise that its old
 * jobs are gone, and a schedd that no old agent still writes a log. */
static void advance(struct supervisor *supervisor)
{
    const bool has_strays = process_kill_strays(is_ward, supervisor) > 0;
    bool is_any_starting = false;
    bool is_any_running = false;

    WARD_FOREACH(ward, supervisor) {
        is_any_starting |= ward->ready_watch != NULL;
        is_any_running |= ward->pid != 0;
        if (ward->awaits_strays && !has_strays) {
            timer_soon(ward->restart);
        }
    }
    if (supervisor->phase == PHASE_STARTING && !is_any_starting) {
        supervisor->phase = PHASE_RUNNING;
        supervisor->owner.started(NULL, supervisor->owner.context);
    } else if (supervisor->phase == PHASE_VACATING && supervisor->wards[SERVICE_STARTD].pid == 0) {
        enter_phase(supervisor, PHASE_STOPPING);
    } else if (supervisor->phase > PHASE_VACATING && !is_any_running &&
               (!has_strays || supervisor->phase == PHASE_KILLING)) {
        if (supervisor->has_failed) {
            supervisor->owner.started(&supervisor->failure, supervisor->owner.context);
        }
        supervisor->owner.stopped(supervisor->owner.context);
    }
}

static void on_child(void *context)
{
    struct supervisor *supervisor = context;
    int wait_status = 0;

    for (pid_t pid; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
        WARD_FOREACH(ward, supervisor) {
            if (ward->pid != pid) {
                continue;
            }
            ward->pid = 0;
            if (supervisor->phase <= PHASE_RUNNING || wait_status != 0) {
                AUTO_FREE char *end = process_describe_end(wait_status);

                log_warning("%s (process %d) %s", ward->program, pid, end);
                plan_restart(ward);
            }
        }
    }
    advance(supervisor);
}

static void stop_gracefully(void *context)
{
    log_info("stopping gracefully");
    enter_phase(context, PHASE_VACATING);
}

static void stop_fast(void *context)
{
    log_info("stopping at once");
    enter_phase(context, PHASE_QUITTING);
}

static void on_deadline(void *context)
{
    struct supervisor *supervisor = context;

    log_warning("the daemons have not stopped in the time allowed");
    enter_phase(supervisor, supervisor->phase < PHASE_QUITTING ? PHASE_QUITTING : PHASE_KILLING);
}

/* The router leads a reconfiguration. */
static void on_hangup(void *context)
{
    const struct supervisor *supervisor = context;

    if (supervisor->wards[SERVICE_MASTER].pid != 0) {
        (void)kill(supervisor->wards[SERVICE_MASTER].pid, SIGHUP);
    }
}

static void answer(const struct supervisor *supervisor, const char *text)
{
    (void)local_send(supervisor->order_fds[0], text, strlen(text), -1);
}

/* A daemon that keeps dying may be what the new configuration mends, so it waits no longer. */
static void check_config(struct supervisor *supervisor)
{
    AUTO_STRINGS told_by_router = { 0 };
    struct error error;

    config_free(supervisor->checked_config);
    supervisor->checked_config = config_reread(supervisor->site->config, &told_by_router, &error);
    answer(supervisor, supervisor->checked_config ? READY_MESSAGE : error.message);
    WARD_FOREACH(ward, supervisor) {
        if (supervisor->checked_config && ward->program && ward->pid == 0 && !ward->awaits_strays) {
            timer_after(ward->restart, 0);
        }
    }
}

static void on_order(void *context)
{
    struct supervisor *supervisor = context;
    char order = 0;

    if (read(supervisor->order_fds[0], &order, 1) != 1) {
        return;
    }
    if (order == ORDER_CHECK_CONFIG) {
        check_config(supervisor);
    } else if (order == ORDER_ADOPT_CONFIG && supervisor->checked_config != NULL) {
        config_replace(supervisor->site->config, TAKE(supervisor->checked_config));
        answer(supervisor, READY_MESSAGE);
    } else if (order == ORDER_STOP_FAST) {
        stop_fast(supervisor);
    } else if (order == ORDER_STOP_GRACEFULLY) {
        stop_gracefully(supervisor);
    }
}

static int check_daemon_list(struct config *config, struct error *error)
{
    AUTO_STRINGS names = { 0 };

    config_list(config, "DAEMON_LIST", &names);
    ARRAY_FOREACH(name, &names) {
        if (service_named(*name) == SERVICE_COUNT) {
            log_warning("DAEMON_LIST names %s, which Kuntur does not have; it is skipped", *name);
        }
    }
    if (service_is_listed(config, SERVICE_NEGOTIATOR) &&
        !service_is_listed(config, SERVICE_COLLECTOR)) {
        return error_set(error, "DAEMON_LIST has NEGOTIATOR without COLLECTOR; run both on the "
                                "central manager");
    }
    return 0;
}

static int prepare_ward(struct ward *ward, struct error *error)
{
    struct config *config = ward->supervisor->site->config;
    const enum service service = ward->service;
    AUTO_FREE char *path = local_socket_path(config, service);

    ward->ready_fd = ward->route_fds[0] = ward->route_fds[1] = -1;
    if (!service_is_listed(config, service)) {
        return 0;
    }
    ward->program =
        xasprintf("condor_%s", service == SERVICE_MASTER ? "router" : service_names[service].name);
    ward->restart = timer_new(on_restart, ward);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ward->route_fds) < 0) {
        return error_set_errno(error, "cannot make a socket");
    }
    ward->listener_fd = local_listen(path, error);
    return ward->listener_fd < 0 ? -1 : 0;
}

int supervisor_start(const struct site *site, const struct port *port,
                     const struct supervisor_owner *owner, struct error *error)
{
    struct supervisor *supervisor = NEW(struct supervisor);

    *supervisor = (struct supervisor){ .site = site, .owner = *owner, .port_fd = port->fd };
    supervisor->deadline = timer_new(on_deadline, supervisor);
    process_adopt_orphans();
    loop_on_signal(SIGCHLD, on_child, supervisor);
    loop_on_signal(SIGTERM, stop_gracefully, supervisor);
    loop_on_signal(SIGINT, stop_gracefully, supervisor);
    loop_on_signal(SIGQUIT, stop_fast, supervisor);
    loop_on_signal(SIGHUP, on_hangup, supervisor);
    if (check_daemon_list(site->config, error) < 0) {
        return -1;
    }
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0,
                   supervisor->order_fds) < 0) {
        return error_set_errno(error, "cannot make a socket");
    }
    watch_enable(watch_new(supervisor->order_fds[0], WATCH_READ, on_order, supervisor), true);

    WARD_FOREACH(ward, supervisor) {
        ward->supervisor = supervisor;
        ward->service = ward - supervisor->wards;
        if (prepare_ward(ward, error) < 0) {
            return -1;
        }
    }
    WARD_FOREACH(ward, supervisor) {
        struct error why;

        if (ward->program != NULL && supervisor->phase == PHASE_STARTING &&
            launch(ward, &why) < 0) {
            fail_to_start(supervisor, &why);
        }
    }
    return 0;
}
