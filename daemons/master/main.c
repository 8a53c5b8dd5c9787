/* condor_master - starts this host's daemons and keeps them running.
 *
 * In a system pool it stays root, so it reads nothing from the network: its child, the router,
 * speaks for it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemons/master/premises.h"
#include "daemons/master/rotation.h"
#include "daemons/master/supervisor.h"
#include "daemons/master/systemd.h"
#include "lib/base/file.h"
#include "lib/base/options.h"
#include "lib/base/tool.h"
#include "lib/base/version.h"
#include "lib/daemon/inheritance.h"
#include "lib/daemon/log.h"
#include "lib/daemon/loop.h"

enum {
    EXIT_ALREADY_RUNNING = 3
};

struct master {
    bool stays_in_front;
    const char *pid_file;

    struct site site;
    char *pid_path;
    int terminal_fd; /* the caller's standard error, until the pool has started */
    int status_fd;   /* to the process that waits in front, or -1 */
    int status;
};

static int go_to_background(struct option_use *use, struct error *error)
{
    (void)error;
    *(bool *)use->target = false;
    return 0;
}

static const struct option_row options[] = {
    { "foreground", 1, .apply = option_set_flag, .field = offsetof(struct master, stays_in_front),
      .help = "stay in front, as a service manager wants" },
    { "background", 1, .apply = go_to_background, .field = offsetof(struct master, stays_in_front),
      .help = "go to the background once the daemons have started (the default)" },
    { "pidfile", 2, .value = "FILE", .apply = option_set_text,
      .field = offsetof(struct master, pid_file), .help = "write the master's process id there" },
    { 0 },
};

static void print_error(enum config_severity severity, const char *message, void *context)
{
    struct error error;

    (void)context;
    if (severity == CONFIG_ERROR) {
        error_set(&error, "%s", message);
        (void)tool_fail(&error);
    }
}

static void log_finding(enum config_severity severity, const char *message, void *context)
{
    (void)severity;
    (void)context;
    log_warning("%s", message);
}

/* Returns in a new process. The old one waits to hear how the start went, and exits with that. */
static int detach(struct master *master, struct error *error)
{
    int ends[2];
    char status = EXIT_FAILURE;
    const pid_t pid = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();

    if (pid < 0) {
        return error_set_errno(error, "cannot go to the background");
    }
    if (pid > 0) {
        close_at(&ends[1]);
        _exit(read(ends[0], &status, 1) == 1 ? status : EXIT_FAILURE);
    }
    close_at(&ends[0]);
    master->status_fd = ends[1];
    return setsid() < 0 ? error_set_errno(error, "cannot leave the terminal") : 0;
}

static int write_pid_file(struct master *master, struct error *error)
{
    AUTO_FREE char *here = get_current_dir_name();
    AUTO_FREE char *text = xasprintf("%d\n", getpid());

    if (master->pid_file == NULL) {
        return 0;
    }
    master->pid_path = path_join(here ? here : "", master->pid_file);
    return file_replace(master->pid_path, text, strlen(text), 0644, error);
}

/* Lets go of the caller's folder and descriptors, and logs from here on. */
static int leave_caller(struct master *master, const struct address *address, struct error *error)
{
    const char *config_path = getenv("CONDOR_CONFIG");
    AUTO_FREE char *full_config_path = config_path ? realpath(config_path, NULL) : NULL;
    AUTO_FREE char *address_text = address_format(address, NULL);
    AUTO_CLOSE int log_fd = log_open(site_text(&master->site, "MASTER_LOG"), error);
    AUTO_CLOSE int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);

    if (log_fd < 0) {
        return -1;
    }
    if ((full_config_path != NULL && setenv("CONDOR_CONFIG", full_config_path, true) < 0) ||
        setenv(ADDRESS_VARIABLE, address_text, true) < 0 || chdir("/") < 0 ||
        dup2(null_fd, STDIN_FILENO) < 0 || dup2(null_fd, STDOUT_FILENO) < 0 ||
        dup2(log_fd, STDERR_FILENO) < 0) {
        return error_set_errno(error, "cannot set the master up");
    }
    log_info("condor_master of Kuntur %s is starting a %s pool at %s", KUNTUR_VERSION,
             master->site.is_personal ? "personal" : "system", address_text);
    (void)config_check(master->site.config, log_finding, NULL);
    return 0;
}

static void on_started(const struct error *why, void *context)
{
    struct master *master = context;

    if (why != NULL) {
        (void)dup2(master->terminal_fd, STDERR_FILENO);
        master->status = tool_fail(why);
        return; /* whoever waits hears of it when we exit, so that the lock is free by then */
    }
    close_at(&master->terminal_fd);
    systemd_tell_ready(master->site.config);
    if (master->status_fd >= 0) {
        (void)file_write_all(master->status_fd, &(char){ EXIT_SUCCESS }, 1);
        close_at(&master->status_fd);
    }
}

/* The new master may be of a newer release. It keeps the process id, which others may know. */
static void become_new_master(struct master *master)
{
    AUTO_FREE char *program = path_beside_program("condor_master");

    log_info("restarting");
    (void)execl(program, program, "-foreground", master->pid_path ? "-pidfile" : NULL,
                master->pid_path, NULL);
    log_warning("cannot execute %s: %s", program, strerror(errno));
    master->status = EXIT_FAILURE;
}

static _Noreturn void on_stopped(bool is_restart, void *context)
{
    struct master *master = context;

    systemd_tell_ending(is_restart);
    premises_retract_address(&master->site);
    if (is_restart) {
        become_new_master(master);
    }
    if (master->pid_path != NULL) {
        (void)unlink(master->pid_path);
    }
    if (master->status == EXIT_SUCCESS) {
        log_info("stopped");
    }
    exit(master->status);
}

static int start(struct master *master, struct error *error)
{
    const struct supervisor_owner owner = { master, on_started, on_stopped };
    const struct site *site = &master->site;
    struct port port;

    if (premises_make_key(site, error) < 0 || port_open(site->config, &port, error) < 0 ||
        (!master->stays_in_front && detach(master, error) < 0) ||
        write_pid_file(master, error) < 0 ||
        premises_publish_address(site, &port.address, error) < 0 ||
        leave_caller(master, &port.address, error) < 0) {
        return -1;
    }
    loop_open();
    systemd_feed_watchdog();
    rotation_start(site);
    return supervisor_start(site, &port, &owner, error);
}

int main(int argc, char **argv)
{
    static struct master master = { .status_fd = -1 };
    const struct option_group groups[] = { { options, &master }, { 0 } };
    const struct command_line line = {
        .usage = "[OPTION]...",
        .summary = "Starts the daemons of DAEMON_LIST and keeps them running.",
        .groups = groups,
    };
    struct error error;

    (void)argc;
    /* Nothing that is opened later may take the place of a standard stream that was closed. */
    for (int fd = 0; fd >= 0 && fd <= STDERR_FILENO;) {
        fd = open("/dev/null", O_RDWR);
    }
    closefrom(STDERR_FILENO + 1);
    (void)signal(SIGPIPE, SIG_IGN);
    umask(022);
    if (options_parse(&line, argv, &error) < 0 || site_load(&master.site, "MASTER", &error) < 0) {
        return tool_fail(&error);
    }
    if (config_check(master.site.config, print_error, NULL) > 0) {
        return EXIT_FAILURE;
    }
    if (premises_occupy(&master.site, &error) < 0) {
        (void)tool_fail(&error);
        return error.number == EWOULDBLOCK ? EXIT_ALREADY_RUNNING : EXIT_FAILURE;
    }
    master.terminal_fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (start(&master, &error) < 0) {
        on_started(&error, &master);
        on_stopped(false, &master);
    }
    loop_run();
}
