/* condor_submit_dag - checks a DAG, and queues the DAGMan job that runs it. */
#include <errno.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/tool.h"
#include "lib/dag/description.h"
#include "lib/dag/files.h"
#include "lib/dag/manager_job.h"
#include "tools/condor_submit_dag/rival.h"
#include "tools/condor_submit_dag/trial.h"

#define RULE "-----------------------------------------------------------------------"

enum {
    SUBDAG_DEPTH_LIMIT = 100
};

struct invocation {
    struct dag_options options;
    const char *schedd;
    bool holds_back;
    bool recurses;
};

#define SETS(apply_, field_) .apply = (apply_), .field = offsetof(struct invocation, field_)

static const struct option_row own_rows[] = {
    { "no_submit", 4, SETS(option_set_flag, holds_back), .help = "only write DAG.condor.sub" },
    { "do_recurse", 4, SETS(option_set_flag, recurses),
      .help = "check the sub-DAGs now, and write their .condor.sub too" },
    { "no_recurse", 4, .apply = dag_option_pass_over },
    { "remote", 3, "r", "NAME", SETS(option_set_text, schedd),
      .help = "submit to that schedd, which has to see the same files" },
    { "schedd-address-file", 8, .apply = option_refuse },
    { "schedd-daemon-ad-file", 8, .apply = option_refuse },
    { "valgrind", 3, .apply = option_refuse },
    { "DumpRescue", 4, .apply = option_refuse },
    { 0 },
};

static int read_options(struct invocation *invocation, char **argv, struct error *error)
{
    const struct command_line line = {
        .usage = "[OPTION]... DAG...",
        .summary = "Checks a DAG, and queues the DAGMan job that runs it.",
        .groups = (const struct option_group[]){ { dag_option_rows, &invocation->options },
                                                 { own_rows, invocation },
                                                 { 0 } },
        .operand = dag_option_add_file,
        .ignores_case = true,
    };

    if (options_parse(&line, argv, error) < 0) {
        return -1;
    }
    if (invocation->options.files.count == 0) {
        return error_set(error, "no DAG file is named; -help shows how");
    }
    return 0;
}

static void warn(const char *message)
{
    tool_warn("%s", message);
}

static int prepare_subdags(const struct dag_options *outer, const struct dag *dag, int depth,
                           struct error *error)
{
    ARRAY_FOREACH(node, &dag->nodes) {
        if (node->kind != DAG_SUBDAG || node->is_done) {
            continue;
        }
        if (depth == SUBDAG_DEPTH_LIMIT) {
            error_set(error, "sub-DAGs are nested more than %d deep here", SUBDAG_DEPTH_LIMIT);
            return dag_blame(dag, node->place, error);
        }

        AUTO_DAG_OPTIONS options = dag_options_inherited(outer, node->source->name);
        AUTO_DAG_PREPARATION prepared = { 0 };
        AUTO_HOME home_fd = dag_enter_folder(node->folder, error);

        if (home_fd < 0 || dag_prepare(&options, warn, &prepared, error) < 0 ||
            prepare_subdags(&options, prepared.dag, depth + 1, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static void print_files(const struct dag_options *options, int64_t rescue_number)
{
    const char *dag = options->files.items[0];
    AUTO_FREE char *out = dag_out_path(options);

    putchar('\n');
    if (rescue_number > 0) {
        printf("Running rescue DAG %" PRId64 "\n", rescue_number);
    }
    printf(RULE "\n"
                "File for submitting this DAG to HTCondor           : %s.condor.sub\n"
                "Log of DAGMan debugging messages                   : %s\n"
                "Log of HTCondor library output                     : %s.lib.out\n"
                "Log of HTCondor library error messages             : %s.lib.err\n"
                "Log of the life of condor_dagman itself            : %s.dagman.log\n\n",
           dag, out, dag, dag, dag);
}

static int submit(const char *description, const char *schedd, struct error *error)
{
    AUTO_FREE char *program = path_beside_program("condor_submit");
    AUTO_FREE char *path = path_join(*description == '-' ? "." : "", description);
    const char *words[] = { program, path, schedd ? "-name" : NULL, schedd, NULL };
    pid_t pid = 0;
    int status = 0;

    fflush(stdout);
    errno = posix_spawn(&pid, program, NULL, NULL, (char *const *)words, environ);
    if (errno != 0 || waitpid(pid, &status, 0) < 0) {
        return error_set_errno(error, "cannot run %s", program);
    }
    /* The job may have been queued all the same, in which case condor_submit has said so. */
    return status == 0 ? 0 : error_set(error, "condor_submit failed to submit the DAG; see above");
}

static int proceed(const struct invocation *invocation, const struct dag_preparation *prepared,
                   const char *description, struct error *error)
{
    if (invocation->recurses &&
        prepare_subdags(&invocation->options, prepared->dag, 0, error) < 0) {
        return -1;
    }
    if (prepared->dag->nodes.count == 0) {
        tool_warn("%s has no nodes", invocation->options.files.items[0]);
    }
    try_nodes(prepared->dag, prepared->config);
    print_files(&invocation->options, prepared->rescue_number);
    if (invocation->holds_back) {
        printf("-no_submit given, not submitting DAG to HTCondor.  You can do this with:\n"
               "\"condor_submit %s\"\n",
               description);
    } else if (submit(description, invocation->schedd, error) < 0) {
        return -1;
    }
    puts(RULE);
    return 0;
}

static int run(struct invocation *invocation, char **argv, struct error *error)
{
    AUTO_DAG_PREPARATION prepared = { 0 };

    if (read_options(invocation, argv, error) < 0 ||
        refuse_if_queued(&invocation->options, invocation->schedd, error) < 0 ||
        dag_prepare(&invocation->options, warn, &prepared, error) < 0) {
        return -1;
    }

    AUTO_FREE char *description = dag_file_path(&invocation->options, ".condor.sub");

    if (proceed(invocation, &prepared, description, error) < 0) {
        (void)unlink(description); /* it would stand in the way of the next try */
        return -1;
    }
    return 0;
}

int main(int argc, char **argv)
{
    struct invocation invocation = { 0 };
    struct error error;

    (void)argc;

    const int status = run(&invocation, argv, &error) < 0 ? tool_fail(&error) : EXIT_SUCCESS;

    dag_options_release(&invocation.options);
    return tool_finish(status);
}
