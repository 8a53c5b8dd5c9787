#include "tools/condor_q/settings.h"

#include "lib/base/text.h"
#include "lib/report/constraint.h"
#include "lib/report/report_options.h"

static const struct {
    const char *option;
    const char *constraint;
} filters[] = {
    [RUNNING_JOBS] = { "run", "JobStatus == 2 || JobStatus == 6 || JobStatus == 7" },
    [HELD_JOBS] = { "hold", "JobStatus == 5" },
    [IDLE_JOBS] = { "idle", "JobStatus == 1" },
    [RESERVING_JOBS] = { "reservations", "ReservedSlot isnt undefined" },
};

static int set_filter(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;
    enum job_filter filter = RUNNING_JOBS;

    while (!text_equal(filters[filter].option, use->row->name)) {
        filter++;
    }
    if (settings->filter != ANY_JOB && settings->filter != filter) {
        return error_set(error, "give only one of -run, -hold, -idle and -reservations");
    }
    settings->filter = filter;
    return constraint_narrow(&settings->report.constraint, filters[filter].constraint, error);
}

static int set_analysis(struct option_use *use, struct error *error)
{
    if (*use->modifiers != '\0') {
        return error_set(error, "Kuntur does not have HTCondor's option -%s:%s", use->row->name,
                         use->modifiers);
    }
    return option_set_flag(use, error);
}

static int add_operand(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;

    return job_selection_add(&settings->jobs, use->value, error);
}

#define AT(member) .field = offsetof(struct settings, member)
#define FLAG(member) .apply = option_set_flag, AT(member)

static const struct option_row options[] = {
    { "allusers", 2, "all-users", FLAG(wants_all_users), .help = "show everyone's jobs" },
    { "submitter", 1, .value = "USER", .apply = option_add_text, AT(submitters),
      .help = "show this user's or group's jobs, in every queue" },
    { "run", 1, .apply = set_filter, .help = "show running jobs, and where they run" },
    { "hold", 2, "held", .apply = set_filter, .help = "show held jobs, and why they are held" },
    { "idle", 3, .apply = set_filter, .help = "show idle jobs, and what they ask for" },
    { "reservations", 3, .apply = set_filter, .help = "show jobs that have room kept for them" },
    { "factory", 4, FLAG(wants_factories), .help = "show the clusters that make their jobs late" },
    { "name", 1, .value = "NAME", .apply = option_add_text, AT(schedd_names),
      .help = "show this schedd's queue" },
    { "global", 1, FLAG(is_global), .help = "show every queue of the pool" },
    { "schedd-constraint", 5, .value = "EXPRESSION", .apply = option_add_constraint,
      AT(schedd_constraint), .help = "show the queues of the schedds that satisfy this" },
    { "jobads", 1, .value = "FILE", .has_modifiers = true, .apply = option_set_ad_file,
      AT(job_file), .help = "read the jobs from a file" },
    { "batch", 2, FLAG(wants_batches), .help = "print a line a batch, as is usual" },
    { "nobatch", 3, FLAG(wants_single_jobs), .help = "print a line a job" },
    { "dag", 2, FLAG(wants_tree), .help = "with -nobatch, print each DAG's nodes beneath it" },
    { "totals", 3, FLAG(wants_only_totals), .help = "print only the totals" },
    { "currentrun", 3, FLAG(wants_current_run), .help = "time the latest run, as is usual" },
    { "cumulative-time", 3, FLAG(wants_cumulative_time), .help = "time all of a job's runs" },
    { "cputime", 2, FLAG(wants_cpu_time), .help = "print CPU time in place of run time" },
    { "stream-results", 2, FLAG(wants_streaming), .help = "print ads as they come, as is usual" },
    { "analyze", 2, "analyse", .has_modifiers = true, .apply = set_analysis, AT(wants_analysis),
      .help = "say why each job waits" },
    { "better-analyze", 2, "better-analyse", .has_modifiers = true, .apply = set_analysis,
      AT(wants_details), .help = "the same, with the slots that each condition admits" },
    { "machine", 2, .value = "NAME", .apply = option_add_text, AT(machines),
      .help = "analyze against this machine or slot" },
    { "mconstraint", 2, "slotconstraint", .value = "EXPRESSION", .apply = option_add_constraint,
      AT(slot_constraint), .help = "analyze against the slots that satisfy this" },
    { "slotads", 2, .value = "FILE", .has_modifiers = true, .apply = option_set_ad_file,
      AT(slot_file), .help = "analyze against the slots in a file" },
    { "address", 2, OPTION_LACKING },
    { "autocluster", 5, OPTION_LACKING },
    { "debug", 3, OPTION_LACKING },
    { "expert", 1, OPTION_LACKING },
    { "goodput", 2, OPTION_LACKING },
    { "grid", 2, OPTION_LACKING },
    { "group-by", 3, OPTION_LACKING },
    { "hold-codes", 6, OPTION_LACKING },
    { "io", 2, OPTION_LACKING },
    { "jobset", 5, OPTION_LACKING },
    { "nouserprios", 7, OPTION_LACKING },
    { "reverse-analyze", 3, OPTION_LACKING },
    { "unmatchable", 5, OPTION_LACKING },
    { "userlog", 1, OPTION_LACKING },
    { "userprios", 5, OPTION_LACKING },
    { "verbose", 4, OPTION_LACKING },
    { 0 },
};

static int check(const struct settings *settings, struct error *error)
{
    if (settings->report.has_limit && settings->report.limit == 0) {
        return error_set(error, "-limit needs a number of 1 or more");
    }
    if (settings->wants_current_run && settings->wants_cumulative_time) {
        return error_set(error, "give only one of -currentrun and -cumulative-time");
    }
    if (settings->wants_analysis && (settings->report.is_custom || settings->wants_only_totals)) {
        return error_set(error, "an analysis has a form of its own, so it cannot go with -totals, "
                                "-af, -format, -long or their kin");
    }
    if (settings->wants_factories && (settings->wants_analysis || settings->wants_only_totals ||
                                      settings->job_file.path || settings->filter != ANY_JOB)) {
        return error_set(
            error, "-factory cannot go with -analyze, -totals, -jobads, -run, -hold or -idle");
    }
    if (!settings->wants_analysis && (settings->slot_file.path || settings->slot_constraint)) {
        return error_set(error, "-slotads, -machine and -mconstraint go with -analyze");
    }
    if (settings->job_file.path && (settings->is_global || settings->schedd_names.count > 0)) {
        return error_set(error, "-jobads reads a file, so it cannot go with -name or -global");
    }
    return 0;
}

static int fold_names(struct settings *settings, struct error *error)
{
    static const char is_named[] = "Name == $ || Machine == $";

    if (constraint_narrow_to_names(&settings->slot_constraint, is_named, &settings->machines,
                                   error) < 0 ||
        constraint_narrow_to_names(&settings->schedd_constraint, is_named, &settings->schedd_names,
                                   error) < 0) {
        return -1;
    }
    return constraint_narrow_to_submitters(&settings->report.constraint, &settings->submitters,
                                           error);
}

int settings_parse(struct settings *settings, char **argv, struct error *error)
{
    const struct command_line line = {
        .usage = "[OPTION]... [CLUSTER.PROC | CLUSTER | USER]...",
        .summary = "Shows the jobs in the queue: your own, unless others are named.",
        .groups = (const struct option_group[]){ { options, settings },
                                                 { report_options, &settings->report },
                                                 { 0 } },
        .operand = add_operand,
    };

    if (options_parse(&line, argv, error) < 0) {
        return -1;
    }
    settings->wants_analysis |= settings->wants_details;
    settings->is_global |= settings->schedd_constraint != NULL;
    return fold_names(settings, error) < 0 ? -1 : check(settings, error);
}

void settings_release(struct settings *settings)
{
    strings_release(&settings->schedd_names);
    strings_release(&settings->submitters);
    strings_release(&settings->machines);
    expr_unref(settings->schedd_constraint);
    expr_unref(settings->slot_constraint);
    job_selection_release(&settings->jobs);
    report_release(&settings->report);
}
