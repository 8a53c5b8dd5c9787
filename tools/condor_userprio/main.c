/* condor_userprio - shows and sets the priorities by which the pool is shared, and reports its use.
 */
#include "lib/base/tool.h"
#include "lib/report/constraint.h"
#include "tools/condor_userprio/hours.h"
#include "tools/condor_userprio/import.h"
#include "tools/condor_userprio/priorities.h"

#define NUMBER .shape = { .is_right_aligned = true, .fits = true }

static const struct column_spec limit_columns[] = {
    { "Limit", "Name", .shape.fits = true },
    { "In Use", "InUse", NUMBER, .format = "%g" },
    { "Capacity", "Capacity", NUMBER, .format = "%g", .absent = "none" },
    { 0 },
};

static const struct column_spec claim_columns[] = {
    { "Resource Name", "Name", .shape = { .width = 30, .fits = true } },
    { "Start Time", "StartTime", NUMBER, .format = "%Y" },
    { "Match Time", "time() - StartTime", NUMBER, .format = "%T" },
    { 0 },
};

static struct destination negotiator_of(const struct settings *settings)
{
    return (struct destination){ SERVICE_NEGOTIATOR, .name = settings->negotiator,
                                 .pool = settings->report.pool };
}

static int ask(const struct settings *settings, struct classad *request, struct ad_list *ads,
               struct error *error)
{
    const struct destination negotiator = negotiator_of(settings);
    AUTO(config) *config = NULL;

    return ad_query(&config, &negotiator, request, ad_list_take, ads, NULL, error);
}

static int fetch(struct settings *settings, struct ad_list *ads, struct error *error)
{
    static const char is_named[] = "Name == $ || splitUserName(Name)[0] == $ || User == $ || "
                                   "splitUserName(User)[0] == $ || AccountingGroup == $";
    struct expr **constraint = &settings->report.constraint;
    AUTO(classad) *request =
        message_header(settings->wants_usage_report ? "query-usage" : "query-accounts");
    AUTO_STRINGS holder = { 0 };

    if (settings->claims_of != NULL) {
        strings_add(&holder, settings->claims_of);
    }
    if (constraint_narrow_to_names(constraint, is_named, &settings->names, error) < 0 ||
        constraint_narrow_to_names(constraint, "Submitter == $", &holder, error) < 0 ||
        (settings->wants_usage_report && hours_prepare(settings, error) < 0)) {
        return -1;
    }
    if (*constraint != NULL) {
        classad_set(request, "Constraint", *constraint);
    }
    if (settings->claims_of != NULL || settings->wants_limits) {
        classad_set_string(request, "Type", settings->wants_limits ? "Limit" : "Claim");
    }
    classad_set_boolean(request, "RollUp", settings->rolls_up);
    return ask(settings, request, ads, error);
}

static void print_report(struct settings *settings, const struct ad_list *ads)
{
    struct report *report = &settings->report;

    if (!report->is_custom && settings->wants_usage_report) {
        hours_add_columns(settings);
    } else if (!report->is_custom) {
        report_add_view(report, settings->wants_limits ? limit_columns : claim_columns);
    }
    report_start(report, stdout);
    for (size_t i = 0; i < ads->count && !report_is_full(report); i++) {
        report_add(report, ads->items[i]);
    }
    report_flush(report);
    report_finish(report);
    if (!report->is_custom && settings->claims_of != NULL) {
        printf("Number of Resources Used: %zu\n", ads->count);
    }
}

static int run(struct settings *settings, struct error *error)
{
    AUTO_AD_LIST ads = { 0 };

    if (settings->import_path != NULL) {
        const struct destination negotiator = negotiator_of(settings);

        return import_accounts(settings->import_path, &negotiator, error);
    }
    if (settings->edit != NULL) {
        if (ask(settings, settings->edit, &ads, error) < 0) {
            return -1;
        }
        puts(settings->edit_done);
        return 0;
    }
    if (fetch(settings, &ads, error) < 0) {
        return -1;
    }
    if (settings->wants_usage_report) {
        hours_sum(settings, &ads);
    } else if (settings->action == NULL) {
        priorities_arrange(settings, &ads);
    }
    if (settings->wants_csv) {
        hours_print_csv(settings, &ads);
    } else if (settings->action == NULL && !settings->report.is_custom) {
        priorities_print(settings, &ads);
    } else {
        print_report(settings, &ads);
    }
    return 0;
}

int main(int argc, char **argv)
{
    __attribute__((cleanup(settings_release))) struct settings settings = { 0 };
    struct error error;

    (void)argc;
    if (settings_parse(&settings, argv, &error) < 0 || run(&settings, &error) < 0) {
        return tool_fail(&error);
    }
    return tool_finish(EXIT_SUCCESS);
}
