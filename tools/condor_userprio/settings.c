#include "tools/condor_userprio/settings.h"

#include <string.h>
#include <time.h>

#include "lib/base/text.h"
#include "lib/report/report_options.h"

static int choose_action(struct settings *settings, const char *option, struct error *error)
{
    if (settings->action != NULL) {
        return error_set(error, "give only one of -%s and -%s", settings->action, option);
    }
    settings->action = option;
    return 0;
}

static int begin_edit(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;

    if (choose_action(settings, use->row->name, error) < 0) {
        return -1;
    }
    settings->edit = message_header("edit-account");
    if (use->value != NULL) {
        classad_set_string(settings->edit, "Name", use->value);
    }
    return 0;
}

/* The words are HTCondor's. */
static const struct figure {
    const char *option;
    const char *attribute;
    const char *words;
    bool is_whole;
} figures[] = {
    { "setprio", "RealPriority", "priority", false },
    { "setfactor", "PriorityFactor", "priority factor", false },
    { "setfloor", "Floor", "floor", true },
    { "setceiling", "Ceiling", "ceiling", true },
    { "setaccum", "WeightedAccumulatedUsage", "Accumulated Usage", false },
    { "setbegin", "BeginUsageTime", "Begin Usage Time", true },
    { "setlast", "LastUsageTime", "Last Usage Time", true },
};

static int set_figure(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;
    const struct figure *figure = figures;
    const char *text = *use->rest;
    double value = 0;
    int64_t whole = 0;

    while (!text_equal(figure->option, use->row->name)) {
        figure++;
    }
    if (text == NULL || !text_to_real(text, &value) ||
        (figure->is_whole && !text_to_integer(text, INT64_MIN, INT64_MAX, &whole))) {
        return error_set(error, "-%s needs a submitter and then a %snumber", figure->option,
                         figure->is_whole ? "whole " : "");
    }
    if (begin_edit(use, error) < 0) {
        return -1;
    }
    use->rest++;
    classad_set_real(settings->edit, figure->attribute, value);
    settings->edit_done = xasprintf("The %s of %s was set to %.*f", figure->words, use->value,
                                    figure->is_whole ? 0 : 6, value);
    return 0;
}

static int reset_usage(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;

    if (begin_edit(use, error) < 0) {
        return -1;
    }
    classad_set_boolean(settings->edit, "ResetUsage", true);
    classad_set_boolean(settings->edit, "All", use->value == NULL);
    settings->edit_done = use->value
                              ? xasprintf("The accumulated usage of %s was reset", use->value)
                              : xstrdup("The accumulated usage was reset for all users");
    return 0;
}

static int delete_record(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;

    if (begin_edit(use, error) < 0) {
        return -1;
    }
    classad_set_boolean(settings->edit, "Delete", true);
    settings->edit_done = xasprintf("The accountant record named %s was deleted", use->value);
    return 0;
}

static int set_import(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;

    settings->import_path = use->value;
    return choose_action(settings, use->row->name, error);
}

static int set_listing(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;

    settings->claims_of = use->value;
    settings->wants_limits = text_equal(use->row->name, "limits");
    settings->wants_usage_report = text_equal(use->row->name, "report");
    return choose_action(settings, use->row->name, error);
}

static int add_detail(struct option_use *use, struct error *error)
{
    static const struct {
        const char *option;
        enum detail detail;
    } details[] = { { "most", DETAIL_MOST },       { "priority", DETAIL_PRIORITY },
                    { "usage", DETAIL_USAGE },     { "quotas", DETAIL_QUOTAS },
                    { "surplus", DETAIL_SURPLUS }, { "all", DETAIL_ALL } };

    (void)error;
    for (size_t i = 0; i < COUNT_OF(details); i++) {
        if (text_equal(details[i].option, use->row->name)) {
            ((struct settings *)use->target)->details |= details[i].detail;
        }
    }
    return 0;
}

static int set_active_from(struct option_use *use, struct error *error)
{
    int64_t month = 0;
    int64_t day = 0;
    int64_t year = 0;

    if (!text_to_integer(use->value, 1, 12, &month) || use->rest[0] == NULL ||
        !text_to_integer(use->rest[0], 1, 31, &day) || use->rest[1] == NULL ||
        !text_to_integer(use->rest[1], 1971, 9999, &year)) {
        return error_set(error, "-activefrom needs a month, a day and a year, such as 12 31 2026");
    }
    use->rest += 2;
    *(int64_t *)use->target = mktime(&(struct tm){ .tm_year = (int)year - 1900,
                                                   .tm_mon = (int)month - 1,
                                                   .tm_mday = (int)day,
                                                   .tm_isdst = -1 });
    return 0;
}

static int set_month(struct option_use *use, struct error *error)
{
    const char *text = use->value;
    int64_t month = 0;

    if (strspn(text, "0123456789") != 4 || text[4] != '-' || strlen(text) != 7 ||
        !text_to_integer(text + 5, 1, 12, &month)) {
        return error_set(error, "-%s needs a month such as 2026-03, not %s", use->row->name, text);
    }
    return option_set_text(use, error);
}

static int clear_flag(struct option_use *use, struct error *error)
{
    (void)error;
    *(bool *)use->target = false;
    return 0;
}

static int change_nothing(struct option_use *use, struct error *error)
{
    (void)use;
    (void)error;
    return 0;
}

static int add_operand(struct option_use *use, struct error *error)
{
    (void)error;
    strings_add(&((struct settings *)use->target)->names, use->value);
    return 0;
}

#define AT(member) .field = offsetof(struct settings, member)
#define FLAG(member) .apply = option_set_flag, AT(member)
#define FIGURE .value = "SUBMITTER N", .apply = set_figure

static const struct option_row options[] = {
    { "most", 2, .apply = add_detail, .help = "show the most useful columns, as is usual" },
    { "all", 0, .apply = add_detail, .help = "show every column" },
    { "priority", 4, .apply = add_detail, .help = "show priorities and factors" },
    { "usage", 2, .apply = add_detail, .help = "show what is in use, and has been" },
    { "quotas", 1, .apply = add_detail, .help = "show groups, and their quotas" },
    { "surplus", 3, .apply = add_detail, .help = "show which groups accept surplus" },
    { "allusers", 4, FLAG(wants_all_users), .help = "show submitters who are not active too" },
    { "activefrom", 2, .value = "MONTH DAY YEAR", .apply = set_active_from, AT(active_from_s),
      .help = "show those who have been active since then" },
    { "hierarchical", 2, .apply = clear_flag, AT(is_flat),
      .help = "list submitters beneath their groups, as is usual" },
    { "flat", 2, FLAG(is_flat), .help = "list submitters by priority alone" },
    { "grouporder", 6, FLAG(has_groups_first), .help = "list the groups, and then the submitters" },
    { "grouprollup", 6, FLAG(rolls_up), .help = "count subgroups in a group's figures" },
    { "getreslist", 3, .value = "SUBMITTER", .apply = set_listing,
      .help = "show the slots that a submitter has" },
    { "limits", 6, .apply = set_listing, .help = "show the concurrency limits that are in use" },
    { "report", 3, .apply = set_listing, .help = "show CPU and GPU hours" },
    { "by", 0, .value = "KEYS", .apply = option_set_text, AT(keys),
      .help = "sum the report by some of month, group and user" },
    { "from", 0, .value = "YYYY-MM", .apply = set_month, AT(first_month),
      .help = "begin the report with this month" },
    { "to", 0, .value = "YYYY-MM", .apply = set_month, AT(last_month),
      .help = "end it with this one" },
    { "csv", 0, FLAG(wants_csv), .help = "write the report as CSV" },
    { "setprio", 4, FIGURE, .help = "set a real priority" },
    { "setfactor", 5, FIGURE, .help = "set a priority factor" },
    { "setfloor", 5, FIGURE, .help = "serve a submitter first up to this weight; 0 for none" },
    { "setceiling", 4, FIGURE, .help = "give a submitter no more than this weight; -1 for any" },
    { "setaccum", 4, FIGURE, .help = "set the total usage, in seconds" },
    { "setbegin", 4, FIGURE, .help = "set the time of the first use" },
    { "setlast", 4, FIGURE, .help = "set the time of the last use" },
    { "resetusage", 6, .value = "SUBMITTER", .apply = reset_usage,
      .help = "set the total usage to nothing" },
    { "resetall", 6, .apply = reset_usage, .help = "do that for every submitter" },
    { "delete", 3, .value = "SUBMITTER", .apply = delete_record, .help = "forget a submitter" },
    { "import", 2, .value = "FILE", .apply = set_import,
      .help = "take usage and factors from HTCondor's -allusers -long" },
    { "name", 2, .value = "NAME", .apply = option_set_text, AT(negotiator),
      .help = "ask this negotiator" },
    { "negotiator", 3, .apply = change_nothing, .help = "ask the negotiator, as is always done" },
    { "modular", 3, .apply = change_nothing, .help = "with -long, print an ad each, as always" },
    { "cancelceilinglease", 7, OPTION_LACKING },
    { "cancelfactorlease", 8, OPTION_LACKING },
    { "cancelfloorlease", 8, OPTION_LACKING },
    { "collector", 3, OPTION_LACKING },
    { "debug", 3, OPTION_LACKING },
    { "duration", 2, OPTION_LACKING },
    { "groupid", 6, OPTION_LACKING },
    { "inputfile", 2, OPTION_LACKING },
    { "legacy", 3, OPTION_LACKING },
    { "order", 2, OPTION_LACKING },
    { "sortkey", 5, OPTION_LACKING },
    { 0 },
};

int settings_parse(struct settings *settings, char **argv, struct error *error)
{
    const struct command_line line = {
        .usage = "[OPTION]... [SUBMITTER | GROUP]...",
        .summary =
            "Shows and sets the priorities by which the pool is shared, and reports its use.",
        .groups = (const struct option_group[]){ { options, settings },
                                                 { report_options, &settings->report },
                                                 { 0 } },
        .operand = add_operand,
    };

    settings->report.lacks_job_ids = true;
    if (options_parse(&line, argv, error) < 0) {
        return -1;
    }
    if (!settings->wants_usage_report &&
        (settings->wants_csv || settings->keys || settings->first_month || settings->last_month)) {
        return error_set(error, "-by, -from, -to and -csv go with -report");
    }
    if (settings->wants_csv && settings->report.is_custom) {
        return error_set(error, "-csv cannot go with -af, -format, -long or their kin");
    }
    if ((settings->wants_csv || (settings->action == NULL && !settings->report.is_custom)) &&
        (settings->report.has_limit || settings->report.is_ordered_by_user)) {
        return error_set(error, "-sort and -limit go with -af, -format, -long or their kin");
    }
    if (settings->edit != NULL && settings->names.count > 0) {
        return error_set(error, "-%s has no use for %s", settings->action,
                         settings->names.items[0]);
    }
    return 0;
}

void settings_release(struct settings *settings)
{
    report_release(&settings->report);
    classad_unref(settings->edit);
    free(settings->edit_done);
    strings_release(&settings->names);
}
