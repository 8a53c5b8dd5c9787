/* condor_transfer_data - fetches the outputs of jobs that were submitted with -spool. */
#include <stdio.h>

#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/job/spool.h"
#include "lib/report/constraint.h"
#include "lib/report/fetch.h"
#include "lib/report/job_selection.h"
#include "tools/condor_transfer_data/retrieval.h"

struct settings {
    struct job_selection selection;
    struct expr *constraint;
    bool wants_all;
    struct destination schedd;
};

struct found {
    struct ad_list jobs;
    int64_t unspooled_count;
};

static int add_operand(struct option_use *use, struct error *error)
{
    return job_selection_add(&((struct settings *)use->target)->selection, use->value, error);
}

static int add_constraint(struct option_use *use, struct error *error)
{
    return constraint_narrow(use->target, use->value, error);
}

#define SETS(name) .field = offsetof(struct settings, name)

/* clang-format off */
static const struct option_row options[] = {
    { "all", 2, .apply = option_set_flag, SETS(wants_all), .help = "all of your spooled jobs" },
    { "constraint", 1, .value = "EXPRESSION", .apply = add_constraint, SETS(constraint),
      .help = "those that satisfy this" },
    { "name", 1, .value = "NAME", .apply = option_set_text, SETS(schedd.name),
      .help = "fetch from the schedd of this name" },
    { "pool", 1, .value = "HOST[:PORT]", .apply = option_set_text, SETS(schedd.pool),
      .help = "look that name up at this central manager" },
    { "addr", 2, "address", .value = "ADDRESS", .apply = option_set_text, SETS(schedd.address),
      .help = "fetch from the schedd at this address" },
    { "debug", 1, .has_modifiers = true, .apply = option_refuse },
    { 0 },
};
/* clang-format on */

static int read_command_line(char **argv, struct settings *settings, struct error *error)
{
    const struct command_line line = {
        .usage = "[OPTION]... [CLUSTER.PROC | CLUSTER | USER]...",
        .summary = "Fetches the outputs of jobs that were submitted with -spool or -remote.",
        .groups = (const struct option_group[]){ { options, settings }, { 0 } },
        .operand = add_operand,
    };

    if (options_parse(&line, argv, error) < 0) {
        return -1;
    }

    const bool names_some = !job_selection_is_empty(&settings->selection);

    if (!names_some && !settings->wants_all && settings->constraint == NULL) {
        return error_set(error, "name a job, a cluster or a user, or give -constraint or -all");
    }
    if (names_some && settings->wants_all) {
        return error_set(error, "-all cannot be given with a job, a cluster or a user");
    }
    return 0;
}

static int take_job(struct classad *job, void *context, struct error *error)
{
    struct found *found = context;

    found->unspooled_count += !job_is_spooled(job);
    return job_is_spooled(job) ? ad_list_take(job, &found->jobs, error) : 0;
}

static int find_jobs(struct client *client, const struct settings *settings, struct found *found,
                     struct error *error)
{
    AUTO(classad) *query = message_header("query-jobs");

    job_selection_put(&settings->selection, query);
    classad_set_boolean(query, "Mine", job_selection_is_empty(&settings->selection));
    if (settings->constraint != NULL) {
        classad_set(query, "Constraint", settings->constraint);
    }
    if (client_query(client, query, take_job, found, NULL, error) < 0) {
        return -1;
    }
    if (found->jobs.count == 0) {
        return error_set(error, found->unspooled_count > 0
                                    ? "none of those jobs was submitted with -spool, so their "
                                      "outputs come back by themselves"
                                    : "the queue has no such job; one whose outputs were fetched "
                                      "has left it");
    }
    return 0;
}

/* One job's failure does not keep back the others. */
static int fetch_all(const struct settings *settings, struct config *config, struct found *found)
{
    struct error error;
    AUTO(client) *client = client_open(config, &settings->schedd, &error);
    int status = EXIT_SUCCESS;
    size_t unfinished_count = 0;
    struct haul haul = { .meter = { .label = "Fetching", .unit = PROGRESS_BYTES } };

    if (client == NULL || find_jobs(client, settings, found, &error) < 0) {
        return tool_fail(&error);
    }
    puts("Fetching data files...");
    (void)fflush(stdout);
    ARRAY_FOREACH(job, &found->jobs) {
        haul.expected_bytes += classad_integer(*job, "TransferOutputBytes", 0);
    }
    ARRAY_FOREACH(job, &found->jobs) {
        const struct job_id id = job_id_of(*job);

        if (client == NULL && (client = client_open(config, &settings->schedd, &error)) == NULL) {
            return tool_fail(&error);
        }
        if (retrieve(client, *job, &haul, &error) < 0) {
            meter_clear(&haul.meter);
            error_prefix(&error, "cannot fetch the files of job %d.%d", id.cluster, id.proc);
            status = tool_fail(&error);
            client_free(TAKE(client));
        } else {
            unfinished_count += classad_integer(*job, "JobStatus", 0) != JOB_COMPLETED;
        }
    }
    meter_clear(&haul.meter);
    if (unfinished_count > 0) {
        tool_warn("%zu of the jobs had not completed; fetch their files again once they have",
                  unfinished_count);
    }
    return status;
}

int main(int argc, char **argv)
{
    struct settings settings = { .schedd.service = SERVICE_SCHEDD };
    struct found found = { 0 };
    AUTO(config) *config = NULL;
    struct error error;

    (void)argc;

    const bool is_ready =
        read_command_line(argv, &settings, &error) == 0 && config_require(&config, &error) == 0;
    const int status = is_ready ? fetch_all(&settings, config, &found) : tool_fail(&error);

    ad_list_release(&found.jobs);
    job_selection_release(&settings.selection);
    expr_unref(settings.constraint);
    return tool_finish(status);
}
