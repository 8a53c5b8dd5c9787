/* condor_dagman - runs one workflow, as a job of the scheduler universe. */
#include <signal.h>
#include <unistd.h>

#include "daemons/dagman/driver.h"
#include "daemons/dagman/ending.h"
#include "daemons/dagman/jobstate.h"
#include "daemons/dagman/lock.h"
#include "daemons/dagman/out.h"
#include "lib/base/clock.h"
#include "lib/base/version.h"
#include "lib/dag/files.h"
#include "lib/dag/reader.h"

static int read_options(struct dag_options *options, char **argv, struct error *error)
{
    /* Every description of a DAGMan job has the first three. It has no port, and never detaches. */
    static const struct option_row own_rows[] = {
        { "p", 0, .value = "PORT", .apply = dag_option_pass_over },
        { "f", 0, .apply = dag_option_pass_over },
        { "l", 0, .value = "FOLDER", .apply = dag_option_pass_over },
        /* A sub-DAG is got ready at its turn either way. */
        { "do_recurse", 4, .apply = dag_option_pass_over },
        { "no_recurse", 4, .apply = dag_option_pass_over },
        { "Dot", 0, .apply = option_refuse },
        { "DryRun", 3, .apply = option_refuse },
        { "WaitForDebug", 4, .apply = option_refuse },
        { 0 },
    };
    const struct command_line line = {
        .usage = "[OPTION]... -Dag FILE...",
        .summary = "Runs a DAG. It is condor_submit_dag that has this program started.",
        .groups = (const struct option_group[]){ { own_rows, options },
                                                 { dag_option_rows, options },
                                                 { 0 } },
        .operand = dag_option_add_file,
        .ignores_case = true,
    };

    if (options_parse(&line, argv, error) < 0) {
        return -1;
    }
    return options->files.count > 0 ? 0 : error_set(error, "no DAG file is named; -help shows how");
}

static void print_banner(const struct dagman *dagman)
{
    out_say("******************************************************");
    out_say("** condor_scheduniv_exec.%d.%d (CONDOR_DAGMAN) STARTING UP", dagman->id.cluster,
            dagman->id.proc);
    out_say("** %s", CONDOR_VERSION);
    out_say("** PID = %d", getpid());
    out_say("******************************************************");
    out_say("Parsing %zu dagfiles", dagman->options.files.count);
    ARRAY_FOREACH(file, &dagman->options.files) {
        out_say("Parsing %s ...", *file);
    }
    out_flush();
}

static int open_out(struct dagman *dagman, struct error *error)
{
    AUTO_FREE char *usual = dag_out_path(&dagman->options);

    dagman->config = config_load(&(struct config_request){ .subsystem = "DAGMAN" }, error);
    return dagman->config ? out_open(config_text(dagman->config, "DAGMAN_LOG") ?: usual, error)
                          : -1;
}

static int set_up(struct dagman *dagman, struct error *error)
{
    const struct dag_options *options = &dagman->options;
    const struct dag_request request = { .warn = out_warn,
                                         .uses_dag_folders = options->uses_dag_folders };
    AUTO_FREE char *lock_path = dag_lock_path(options);

    dagman->dag = dag_read(&request, &options->files, error);
    if (dagman->dag == NULL ||
        dag_configure(dagman->config, options, dagman->dag, out_warn, error) < 0 ||
        (dagman->lock = lock_take(lock_path, error)) == NULL) {
        return -1;
    }
    out_set_verbosity(options->verbosity.is_given
                          ? options->verbosity.value
                          : config_integer(dagman->config, "DAGMAN_VERBOSITY"));
    if (dagman->dag->jobstate_file &&
        (dagman->jobstate = jobstate_open(dagman->dag, error)) == NULL) {
        return -1;
    }
    jobstate_announce(dagman->jobstate, "DAGMAN_STARTED %d.%d", dagman->id.cluster,
                      dagman->id.proc);
    return 0;
}

/* A removal that comes early waits for the loop. */
static void prepare_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

int main(int argc, char **argv)
{
    static struct dagman dagman;
    struct error error;

    (void)argc;
    prepare_signals();
    dagman.start_ms = clock_wall_ms();
    if (!job_id_parse(getenv("CONDOR_ID") ?: "", &dagman.id)) {
        dagman.id = (struct job_id){ -1, -1 };
    }
    if (read_options(&dagman.options, argv, &error) < 0 || open_out(&dagman, &error) < 0) {
        return dagman_report_failure(&error);
    }
    print_banner(&dagman);
    if (set_up(&dagman, &error) < 0) {
        dagman_fail(&dagman, &error);
    }
    drive(&dagman);
}
