/* condor_resubmit - queues the failed jobs of a cluster again, as a new cluster. */
#include <inttypes.h>
#include <string.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/report/fetch.h"
#include "lib/report/job_edit.h"
#include "lib/report/report_options.h"
#include "lib/submit/transaction.h"
#include "tools/condor_resubmit/edits.h"
#include "tools/condor_resubmit/failures.h"

struct settings {
    struct search search;
    struct edits edits;
    struct destination schedd;
    bool is_dry_run;
    bool is_terse;
};

static int add_edit(struct option_use *use, struct error *error)
{
    return edits_add(&((struct settings *)use->target)->edits, use->value, error);
}

static int take_operand(struct option_use *use, struct error *error)
{
    struct job_id *jobs = &((struct settings *)use->target)->search.jobs;

    if (strchr(use->value, '=') != NULL) {
        return add_edit(use, error);
    }
    if (jobs->cluster != 0) {
        return error_set(error, "\"%s\" is one too many: give one cluster, and edits as NAME=VALUE",
                         use->value);
    }
    if (!job_id_parse(use->value, jobs)) {
        return error_set(error, "\"%s\" is neither a cluster, such as 7, nor a job, such as 7.0",
                         use->value);
    }
    return 0;
}

#define AT(member) .field = offsetof(struct settings, member)

static const struct option_row options[] = {
    { "append", 1, .value = "LINE", .apply = add_edit,
      .help = "an edit, such as request_memory=4G" },
    { "constraint", 1, .value = "EXPRESSION", .apply = option_add_constraint, AT(search.constraint),
      .help = "take only the failed jobs that satisfy this" },
    { "removed", 1, .apply = option_set_flag, AT(search.takes_removed),
      .help = "take the jobs that condor_rm ended too" },
    { "dry-run", 1, .apply = option_set_flag, AT(is_dry_run),
      .help = "list the jobs and why they failed, and queue nothing" },
    { "terse", 1, .apply = option_set_flag, AT(is_terse),
      .help = "print only the range of job ids" },
    { 0 },
};

static void list_failures(const struct failures *failures)
{
    ARRAY_FOREACH(failure, failures) {
        AUTO_BUFFER why = { 0 };

        text_add_printable(&why, failure->why);
        printf("%" PRId32 ".%" PRId32 " %s\n", failure->latest.cluster, failure->latest.proc,
               buffer_text(&why));
    }
}

static int check_job(const struct classad *job, const struct classad *grant, struct error *error)
{
    const char *owner = classad_string(job, "Owner", "");

    if (!text_equal(owner, classad_string(grant, "Owner", ""))) {
        return error_set(error, "only its owner, %s, can queue it again", owner);
    }
    if (classad_lookup(job, "DAGManJobId") != NULL) {
        return error_set(error,
                         "it is a node of a DAG; submit the DAG again, which reruns what failed");
    }
    if (classad_lookup(job, "SUBMIT_Iwd") != NULL) {
        return error_set(error, "its files were spooled, and go with it; use condor_submit");
    }
    return 0;
}

/* The whole ad of the job that takes the failed one's place, or NULL. */
static struct classad *successor_of(const struct failure *failure, struct edits *edits,
                                    struct error *error)
{
    AUTO(classad) *job = classad_flatten(failure->ad);

    classad_set_integer(job, "ResubmitClusterId", failure->first.cluster);
    classad_set_integer(job, "ResubmitProcId", failure->first.proc);
    /* It has been released since, and its time has come. */
    classad_set_integer(job, "JobStatus", JOB_IDLE);
    classad_remove(job, "HoldReason");
    classad_remove(job, "HoldReasonCode");
    if (classad_integer(job, "DeferralTime", INT64_MAX) <= clock_wall_s()) {
        classad_set_integer(job, "DeferralWindow", INT32_MAX);
    }
    if (check_job(job, edits->grant, error) < 0 ||
        edits_apply(edits, job, failure->first.proc, error) < 0) {
        error_prefix(error, "job %" PRId32 ".%" PRId32, failure->latest.cluster,
                     failure->latest.proc);
        return NULL;
    }
    return TAKE(job);
}

static int send_successors(struct transaction *transaction, const struct failures *failures,
                           struct edits *edits, struct error *error)
{
    AUTO(classad) *cluster = NULL;

    ARRAY_FOREACH(failure, failures) {
        AUTO(classad) *job = successor_of(failure, edits, error);

        if (job == NULL) {
            return -1;
        }
        if (cluster == NULL) {
            cluster = classad_ref(job);
        }

        AUTO(classad) *own = ad_over(cluster, job);

        if (transaction_add(transaction, own, job == cluster, error) < 0) {
            return -1;
        }
    }
    return transaction_commit(transaction, error);
}

/* A release would otherwise run them beside their successors. */
static void remove_held(struct client *schedd, const struct failures *failures, int64_t cluster)
{
    AUTO(classad) *request = message_header("remove-jobs");
    AUTO_FREE char *reason = xasprintf("queued again in cluster %" PRId64, cluster);
    AUTO_BUFFER jobs = { 0 };
    AUTO_MESSAGE reply = { 0 };
    struct error error;

    ARRAY_FOREACH(failure, failures) {
        if (failure->is_held) {
            buffer_printf(&jobs, "%" PRId32 ".%" PRId32 " ", failure->latest.cluster,
                          failure->latest.proc);
        }
    }
    classad_set_string(request, "Jobs", buffer_text(&jobs));
    classad_set_string(request, "Reason", reason);
    if (jobs.length > 0 && client_call(schedd, request, NULL, &reply, &error) < 0) {
        tool_warn("the held jobs are still in the queue; remove them with condor_rm: %s",
                  error.message);
    }
}

static int queue_again(struct settings *settings, const struct failures *failures,
                       struct error *error)
{
    __attribute__((cleanup(transaction_release))) struct transaction transaction = { 0 };
    struct edits *edits = &settings->edits;

    edits->grant = transaction_begin(&transaction, edits->config, &settings->schedd, error);
    if (edits->grant == NULL || send_successors(&transaction, failures, edits, error) < 0) {
        return -1;
    }

    const int64_t cluster = classad_integer(edits->grant, "ClusterId", 0);

    if (transaction.warning != NULL) {
        tool_warn("%s", transaction.warning);
    }
    remove_held(transaction.client, failures, cluster);
    if (settings->is_terse) {
        printf("%" PRId64 ".0 - %" PRId64 ".%zu\n", cluster, cluster, failures->count - 1);
    } else {
        printf("%zu job(s) submitted to cluster %" PRId64 ".\n", failures->count, cluster);
    }
    return 0;
}

static int resubmit(struct settings *settings, struct error *error)
{
    if (settings->search.jobs.cluster == 0) {
        return error_set(error, "name the cluster whose failed jobs are to be queued again");
    }
    if (config_require(&settings->edits.config, error) < 0) {
        return -1;
    }

    AUTO(client) *schedd = client_open(settings->edits.config, &settings->schedd, error);
    AUTO_FAILURES failures = { 0 };

    if (schedd == NULL || failures_find(schedd, &settings->search, &failures, error) < 0) {
        return -1;
    }
    if (failures.unfinished_count > 0) {
        tool_warn("%zu job(s) have not ended yet, and are left as they are",
                  failures.unfinished_count);
    }
    if (failures.missing_count > 0) {
        tool_warn(
            "%" PRId64
            " job(s) cannot be judged: they have not entered the queue, or have left the history",
            failures.missing_count);
    }
    if (failures.count == 0) {
        fputs("No job has failed, so none is queued again.\n", stderr);
    } else if (settings->is_dry_run) {
        list_failures(&failures);
    } else {
        return queue_again(settings, &failures, error);
    }
    return 0;
}

int main(int argc, char **argv)
{
    static struct settings settings = { .schedd.service = SERVICE_SCHEDD };
    const struct option_group groups[] = { { options, &settings },
                                           { schedd_options, &settings.schedd },
                                           { 0 } };
    const struct command_line line = {
        .usage = "[OPTION]... CLUSTER[.PROC] [NAME=VALUE]...",
        .summary =
            "Queues the jobs of a cluster that failed again, with these submit commands changed.",
        .groups = groups,
        .operand = take_operand,
    };
    struct error error;

    (void)argc;
    if (options_parse(&line, argv, &error) < 0 || resubmit(&settings, &error) < 0) {
        return tool_fail(&error);
    }
    return tool_finish(EXIT_SUCCESS);
}
