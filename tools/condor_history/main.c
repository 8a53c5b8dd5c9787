/* condor_history - shows finished jobs, from a schedd or from a history file of HTCondor's. */

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/job/job_id.h"
#include "lib/report/constraint.h"
#include "lib/report/fetch.h"
#include "lib/report/job_selection.h"
#include "lib/report/report_options.h"
#include "tools/condor_history/history_file.h"

struct search {
    struct report report;
    struct job_selection jobs;
    struct strings submitters;
    const char *schedd_name;
    const char *path;
    struct expr *since; /* the search ends at the first job that satisfies it; may be NULL */
    int64_t scan_limit; /* 0 for none */
    bool is_forwards;
    bool is_usual; /* set by options that ask for what is done anyway */
    int64_t scanned;
};

static void search_release(struct search *search)
{
    report_release(&search->report);
    job_selection_release(&search->jobs);
    strings_release(&search->submitters);
    expr_unref(search->since);
}

/* The command line */

static int end_search_at(struct search *search, const char *condition, struct error *error)
{
    expr_unref(TAKE(search->since));
    return constraint_narrow(&search->since, condition, error);
}

static int set_since(struct option_use *use, struct error *error)
{
    struct job_id id;

    if (!job_id_parse(use->value, &id)) {
        return end_search_at(use->target, use->value, error);
    }
    AUTO_FREE char *condition =
        id.proc == WHOLE_CLUSTER
            ? xasprintf("ClusterId == %d", id.cluster)
            : xasprintf("ClusterId == %d && ProcId == %d", id.cluster, id.proc);

    return end_search_at(use->target, condition, error);
}

static int set_completed_since(struct option_use *use, struct error *error)
{
    /* A removed job has no date of completion. */
    AUTO_FREE char *condition = xasprintf(
        "((CompletionDate ?: 0) > 0 ? CompletionDate : EnteredCurrentStatus) <= (%s)", use->value);

    if (end_search_at(use->target, condition, error) < 0) {
        return error_set(error, "-completedsince needs a time in seconds since 1970, not \"%s\"",
                         use->value);
    }
    return 0;
}

static int set_backwards(struct option_use *use, struct error *error)
{
    (void)error;
    *(bool *)use->target = false;
    return 0;
}

static int add_operand(struct option_use *use, struct error *error)
{
    struct search *search = use->target;

    return job_selection_add(&search->jobs, use->value, error);
}

#define AT(member) .field = offsetof(struct search, member)

static const struct option_row options[] = {
    { "name", 1, .value = "NAME", .apply = option_set_text, AT(schedd_name),
      .help = "ask this schedd" },
    { "local", 3, .apply = option_set_flag, AT(is_usual),
      .help = "ask this host's schedd, as is usual" },
    { "file", 2, .value = "FILE", .apply = option_set_text, AT(path),
      .help = "read a history file of HTCondor's" },
    { "submitter", 3, .value = "USER", .apply = option_add_text, AT(submitters),
      .help = "show this user's or group's jobs" },
    { "match", 1, .value = "COUNT", .apply = option_set_limit, AT(report),
      .help = "the same as -limit" },
    { "scanlimit", 4, .value = "COUNT", .apply = option_set_count, AT(scan_limit),
      .help = "stop after looking at so many jobs" },
    { "since", 4, .value = "JOB|EXPRESSION", .apply = set_since,
      .help = "stop at this job, or at the first that satisfies this" },
    { "completedsince", 3, .value = "TIME", .apply = set_completed_since,
      .help = "stop at the first job that ended by this time" },
    { "backwards", 1, .apply = set_backwards, AT(is_forwards),
      .help = "start with the latest job, as is usual" },
    { "forwards", 4, "nobackwards", .apply = option_set_flag, AT(is_forwards),
      .help = "start with the earliest job" },
    { "stream-results", 6, .apply = option_set_flag, AT(is_usual),
      .help = "print jobs as they come, as is usual" },
    { "daemon", 3, OPTION_LACKING },
    { "debug", 3, OPTION_LACKING },
    { "directory", 3, OPTION_LACKING },
    { "epochs", 2, OPTION_LACKING },
    { "extract", 2, OPTION_LACKING },
    { "schedd", 3, OPTION_LACKING },
    { "search", 3, OPTION_LACKING },
    { "startd", 3, OPTION_LACKING },
    { "transfer-history", 2, OPTION_LACKING },
    { "type", 2, OPTION_LACKING },
    { "userlog", 1, OPTION_LACKING },
    { 0 },
};

static int parse(struct search *search, char **argv, struct error *error)
{
    const struct command_line line = {
        .usage = "[OPTION]... [CLUSTER.PROC | CLUSTER | USER]...",
        .summary = "Shows jobs that have left the queue, the latest first.",
        .groups = (const struct option_group[]){ { options, search },
                                                 { report_options, &search->report },
                                                 { 0 } },
        .operand = add_operand,
    };

    if (options_parse(&line, argv, error) < 0) {
        return -1;
    }
    if (search->path != NULL && search->schedd_name != NULL) {
        return error_set(error, "give only one of -file and -name");
    }
    return constraint_narrow_to_submitters(&search->report.constraint, &search->submitters, error);
}

/* The search */

/* No column fits its values, so that rows appear as they are found. */
static const struct column_spec columns[] = {
    { " ID", NULL, { .width = 7 }, .renderer = "JOB_ID" },
    { "OWNER", "Owner", { .width = 14 }, .absent = "?" },
    { "SUBMITTED", "QDate", { .width = 11 }, .format = "%Y" },
    { "RUN_TIME", "RemoteWallClockTime ?: 0", { .width = 12 }, .format = "%T" },
    { "ST", NULL, { .width = 2 }, .renderer = "JOB_STATUS", .absent = "?" },
    { "COMPLETED",
      "CompletionDate > 0 ? CompletionDate : undefined",
      { .width = 11 },
      .format = "%Y" },
    { "CMD", NULL, { .width = 15 }, .renderer = "JOB_COMMAND" },
    { 0 },
};

static bool take_from_file(struct classad *job, void *context)
{
    struct search *search = context;

    if (search->since != NULL && expr_holds(search->since, job, NULL)) {
        return false;
    }
    if (job_selection_admits(&search->jobs, job) && report_admits(&search->report, job)) {
        report_add(&search->report, job);
    }
    return ++search->scanned != search->scan_limit && !report_is_full(&search->report);
}

static int ask_schedd(struct search *search, struct error *error)
{
    const struct destination schedd = { .service = SERVICE_SCHEDD,
                                        .name = search->schedd_name,
                                        .pool = search->report.pool };
    AUTO(classad) *request = report_request(&search->report, "query-history");
    AUTO(config) *config = NULL;

    job_selection_put(&search->jobs, request);
    if (search->since != NULL) {
        classad_set(request, "Since", search->since);
    }
    if (search->scan_limit > 0) {
        classad_set_integer(request, "ScanLimit", search->scan_limit);
    }
    if (search->is_forwards) {
        classad_set_boolean(request, "Forwards", true);
    }
    return ad_query(&config, &schedd, request, report_take, &search->report, NULL, error);
}

static int run(struct search *search, struct error *error)
{
    struct report *report = &search->report;

    if (!report->is_custom) {
        report_add_view(report, columns);
    }
    report_start(report, stdout);

    const int damaged_count =
        search->path != NULL
            ? history_file_read(search->path, search->is_forwards, take_from_file, search, error)
            : ask_schedd(search, error);

    if (damaged_count < 0) {
        return -1;
    }
    report_flush(report);
    /* JSON and XML stay unclosed, so that no reader takes them for the whole. */
    if (damaged_count > 0) {
        return error_set(error, "%d of the jobs in %s cannot be read, and are left out",
                         damaged_count, search->path);
    }
    report_finish(report);
    /* Unlike condor_q, HTCondor's condor_history prints an array even if it found no job. */
    if (report->form == AD_FORM_JSON && report->writer.count == 0) {
        puts("[\n]");
    }
    return 0;
}

int main(int argc, char **argv)
{
    __attribute__((cleanup(search_release))) struct search search = { 0 };
    struct error error;

    (void)argc;
    if (parse(&search, argv, &error) < 0 || run(&search, &error) < 0) {
        return tool_fail(&error);
    }
    return tool_finish(EXIT_SUCCESS);
}
