#include "daemons/master/supervisor.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemons/master/upgrades.h"
#include "daemons/master/ward.h"
#include "lib/config/reload.h"
#include "lib/daemon/log.h"
#include "lib/daemon/process.h"
#include "lib/wire/local.h"

enum phase {
    PHASE_STARTING,
    PHASE_RUNNING,
    PHASE_RESTARTING,
    PHASE_STOPPING,
};

struct supervisor {
    struct household household;
    struct config *checked_config; /* during a reconfiguration */
    struct supervisor_owner owner;
    enum phase phase;
    struct timer *last_wait; /* for the strays of the last daemon */
    bool has_failed;
    struct error failure; /* why the pool could not start */
};

/* A scheduler or local job runs on when its schedd dies or restarts, under a minder that the next
 * schedd finds. That leads a process group in the old schedd's session, which no job can join. */
static bool is_minder(const struct household *household, pid_t pid)
{
    const struct ward *schedd = &household->wards[SERVICE_SCHEDD];
    const pid_t session = getsid(pid);
    bool is_of_schedd = false;

    ARRAY_FOREACH(known, &household->schedd_sessions) {
        is_of_schedd |= *known == session;
    }
    return is_of_schedd && session != pid && getpgid(pid) == pid &&
           (ward_will_return(schedd) || ward_state(schedd) == DAEMON_STOPPING);
}

/* The master that executed this one has left it no children but minders. */
static bool inherit_minder(pid_t pid, void *context)
{
    ARRAY_PUSH(&((struct household *)context)->schedd_sessions, getsid(pid));
    return true;
}

static bool is_ward(pid_t pid, void *context)
{
    struct household *household = context;

    WARD_FOREACH(ward, household) {
        if (ward->pid == pid) {
            return true;
        }
    }
    return is_minder(household, pid);
}

/* The startd stops first, while the schedd can still record its jobs' ends; and the schedd before
 * the router, through which it hears of them. */
static void press_in_turn(struct household *household)
{
    static const enum service turns[] = { SERVICE_STARTD, SERVICE_SCHEDD };
    bool is_any_ahead = false;

    for (size_t i = 0; i < COUNT_OF(turns) && !is_any_ahead; i++) {
        ward_press(&household->wards[turns[i]]);
        is_any_ahead = household->wards[turns[i]].wanted != MANNER_NONE;
    }
    WARD_FOREACH(ward, household) {
        if (!is_any_ahead || ward->wanted >= MANNER_FAST) {
            ward_press(ward);
        }
    }
}

static void conclude(void *context)
{
    const struct supervisor *supervisor = context;

    if (supervisor->has_failed) {
        supervisor->owner.started(&supervisor->failure, supervisor->owner.context);
    }
    supervisor->owner.stopped(supervisor->phase == PHASE_RESTARTING, supervisor->owner.context);
}

/* Does whatever the last event has made possible. What a dead daemon leaves falls to the master,
 * and is killed before the daemon starts again: a restarted startd can then promise that its old
 * jobs are gone, and a schedd that no old agent still writes a log. */
static void advance(struct supervisor *supervisor)
{
    struct household *household = &supervisor->household;
    const bool has_strays = process_kill_strays(is_ward, household) > 0;
    bool is_any_starting = false;
    bool is_any_running = false;

    press_in_turn(household);
    WARD_FOREACH(ward, household) {
        is_any_starting |= ward->ready_watch != NULL;
        is_any_running |= ward->pid != 0;
        if (ward->awaits_strays && !has_strays) {
            timer_soon(ward->restart);
        }
    }
    if (supervisor->phase == PHASE_STARTING && !is_any_starting) {
        supervisor->phase = PHASE_RUNNING;
        supervisor->owner.started(NULL, supervisor->owner.context);
    } else if (supervisor->phase > PHASE_RUNNING && !is_any_running && has_strays) {
        timer_within(supervisor->last_wait,
                     1000 * config_integer(household->site->config, "SHUTDOWN_FAST_TIMEOUT"));
    } else if (supervisor->phase > PHASE_RUNNING && !is_any_running) {
        conclude(supervisor);
    }
}

/* Commands that find no socket wait while this mark is there. */
static void mark_restart(const struct household *household, bool is_restarting)
{
    AUTO_FREE char *path = local_restart_mark_path(household->site->config);

    if (is_restarting) {
        AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
    } else {
        (void)unlink(path);
    }
}

static void stop_all(struct supervisor *supervisor, enum phase phase, enum manner manner)
{
    mark_restart(&supervisor->household, phase == PHASE_RESTARTING);
    supervisor->phase = phase;
    supervisor->household.is_restarting = phase == PHASE_RESTARTING;
    WARD_FOREACH(ward, &supervisor->household) {
        ward_want_stop(ward, manner, true);
    }
}

static void on_reported(const struct error *why, void *context)
{
    struct supervisor *supervisor = context;

    if (why != NULL && supervisor->phase == PHASE_STARTING) {
        supervisor->has_failed = true;
        supervisor->failure = *why;
        stop_all(supervisor, PHASE_STOPPING, MANNER_FAST);
    }
    advance(supervisor);
}

static bool has_left(const struct ward *ward, int wait_status)
{
    return ward->service == SERVICE_STARTD && WIFEXITED(wait_status) &&
           WEXITSTATUS(wait_status) == EXIT_LEAVING;
}

static void on_child(void *context)
{
    struct supervisor *supervisor = context;
    int wait_status = 0;

    for (pid_t pid; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
        WARD_FOREACH(ward, &supervisor->household) {
            if (ward->pid == pid && has_left(ward, wait_status)) {
                log_info("stopping, since the startd has left the pool");
                stop_all(supervisor, PHASE_STOPPING, MANNER_FORCED);
                ward->told = ward->wanted;
                ward_note_end(ward, 0);
            } else if (ward->pid == pid) {
                ward_note_end(ward, wait_status);
            }
        }
    }
    advance(supervisor);
}

static void stop_gracefully(void *context)
{
    log_info("stopping gracefully");
    stop_all(context, PHASE_STOPPING, MANNER_FORCED);
    advance(context);
}

static void stop_fast(void *context)
{
    log_info("stopping at once");
    stop_all(context, PHASE_STOPPING, MANNER_FAST);
    advance(context);
}

/* The router leads a reconfiguration. */
static void on_hangup(void *context)
{
    const struct household *household = context;

    if (household->wards[SERVICE_MASTER].pid != 0) {
        (void)kill(household->wards[SERVICE_MASTER].pid, SIGHUP);
    }
}

static struct config *reread_config(const struct supervisor *supervisor, struct error *error)
{
    AUTO_STRINGS told_by_router = { 0 };

    return config_reread(supervisor->household.site->config, &told_by_router, error);
}

/* A daemon that keeps dying may be what the new configuration mends, so it waits no longer. */
static int check_config(struct supervisor *supervisor, struct error *error)
{
    config_free(supervisor->checked_config);
    supervisor->checked_config = reread_config(supervisor, error);
    if (supervisor->checked_config == NULL) {
        return -1;
    }
    WARD_FOREACH(ward, &supervisor->household) {
        if (!ward->is_off) {
            ward_turn_on(ward);
        }
    }
    return 0;
}

static int adopt_config(struct supervisor *supervisor, struct error *error)
{
    if (supervisor->checked_config == NULL) {
        return error_set(error, "there is no checked configuration to adopt");
    }
    config_replace(supervisor->household.site->config, TAKE(supervisor->checked_config));
    return 0;
}

/* No daemon is stopped for a restart that is bound to fail. */
static int check_start(const struct supervisor *supervisor, struct error *error)
{
    AUTO(config) *config = reread_config(supervisor, error);

    return config ? 0 : error_prefix(error, "nothing is started with this configuration");
}

static int switch_daemons(struct supervisor *supervisor, const struct master_order *order,
                          struct error *error)
{
    struct household *household = &supervisor->household;
    const bool is_off = order->kind == ORDER_OFF;
    const bool is_about_master = order->service == SERVICE_MASTER && order->kind != ORDER_ON;
    const bool is_about_all = order->service == SERVICE_MASTER || order->service == SERVICE_ALL;

    if (!is_about_all && household->wards[order->service].program == NULL) {
        return error_set(error, "DAEMON_LIST gives this host no %s",
                         service_names[order->service].name);
    }
    if (!is_off && !is_about_master && supervisor->phase > PHASE_RUNNING) {
        return error_set(error, "the master is stopping");
    }
    if (!is_off && check_start(supervisor, error) < 0) {
        return -1;
    }
    if (is_about_master) {
        stop_all(supervisor, is_off ? PHASE_STOPPING : PHASE_RESTARTING, order->manner);
        return 0;
    }
    WARD_FOREACH(ward, household) {
        if (is_about_all ? ward->service != SERVICE_MASTER : ward->service == order->service) {
            ward->deaths = 0;
            ward_want_stop(ward, order->kind == ORDER_ON ? MANNER_NONE : order->manner, is_off);
        }
    }
    if (!is_about_all) {
        ward_press(&household->wards[order->service]); /* it waits for no other's turn */
    }
    return 0;
}

/* Only a startd's restart costs jobs, so no other daemon is left in peace. */
static int restart_for_upgrade(enum service service, enum manner manner, void *context,
                               struct error *error)
{
    struct supervisor *supervisor = context;
    const struct master_order order = {
        .kind = ORDER_RESTART,
        .service = service,
        .manner = service == SERVICE_STARTD ? manner : MAX(manner, MANNER_GRACEFUL),
    };

    if (supervisor->phase != PHASE_RUNNING) {
        return error_set(error, "the master is starting or stopping");
    }
    if (check_start(supervisor, error) < 0) {
        return -1;
    }
    if (service == SERVICE_MASTER) {
        ward_want_stop(&supervisor->household.wards[SERVICE_STARTD], manner, false);
    }

    const int status = switch_daemons(supervisor, &order, error);

    advance(supervisor);
    return status;
}

static int obey(struct supervisor *supervisor, const struct master_order *order,
                struct error *error)
{
    if (order->kind > ORDER_RESTART || order->service > SERVICE_ALL ||
        order->manner > MANNER_FAST) {
        return error_set(error, "the master takes no such order");
    }
    switch (order->kind) {
    case ORDER_REPORT:
        return 0;
    case ORDER_CHECK_CONFIG:
        return check_config(supervisor, error);
    case ORDER_ADOPT_CONFIG:
        return adopt_config(supervisor, error);
    default:
        return switch_daemons(supervisor, order, error);
    }
}

static void on_order(void *context)
{
    struct supervisor *supervisor = context;
    struct household *household = &supervisor->household;
    struct master_order order;
    struct master_answer answer = { 0 };

    if (read(household->order_fds[0], &order, sizeof(order)) != sizeof(order)) {
        return;
    }
    answer.serial = order.serial;
    answer.is_refused = obey(supervisor, &order, &answer.refusal) < 0;
    WARD_FOREACH(ward, household) {
        answer.states[ward->service] = ward_state(ward);
    }
    (void)local_send(household->order_fds[0], &answer, sizeof(answer), -1);
    advance(supervisor);
}

static int check_daemon_list(struct config *config, struct error *error)
{
    if (service_is_listed(config, SERVICE_NEGOTIATOR) &&
        !service_is_listed(config, SERVICE_COLLECTOR)) {
        return error_set(error, "DAEMON_LIST has NEGOTIATOR without COLLECTOR; run both on the "
                                "central manager");
    }
    return 0;
}

int supervisor_start(const struct site *site, const struct port *port,
                     const struct supervisor_owner *owner, struct error *error)
{
    struct supervisor *supervisor = NEW(struct supervisor);
    struct household *household = &supervisor->household;

    *household = (struct household){
        .site = site,
        .port_fd = port->fd,
        .reported = on_reported,
        .context = supervisor,
    };
    supervisor->owner = *owner;
    supervisor->last_wait = timer_new(conclude, supervisor);
    process_adopt_orphans();
    (void)process_kill_strays(inherit_minder, household);
    loop_on_signal(SIGCHLD, on_child, supervisor);
    loop_on_signal(SIGTERM, stop_gracefully, supervisor);
    loop_on_signal(SIGINT, stop_gracefully, supervisor);
    loop_on_signal(SIGQUIT, stop_fast, supervisor);
    loop_on_signal(SIGHUP, on_hangup, household);
    if (check_daemon_list(site->config, error) < 0) {
        return -1;
    }
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0,
                   household->order_fds) < 0) {
        return error_set_errno(error, "cannot make a socket");
    }
    watch_enable(watch_new(household->order_fds[0], WATCH_READ, on_order, supervisor), true);
    upgrades_watch(household, restart_for_upgrade, supervisor);

    WARD_FOREACH(ward, household) {
        if (ward_prepare(ward, household, error) < 0) {
            return -1;
        }
    }
    mark_restart(household, false);
    WARD_FOREACH(ward, household) {
        struct error why;

        if (ward->program != NULL && supervisor->phase == PHASE_STARTING &&
            ward_launch(ward, &why) < 0) {
            on_reported(&why, supervisor);
        }
    }
    return 0;
}
