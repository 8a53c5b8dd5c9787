/* condor_status - shows the ads in the collector, or in a file. */

#include "lib/base/tool.h"
#include "tools/condor_status/machines.h"
#include "tools/condor_status/settings.h"

struct status {
    struct settings settings;
    struct config *config;
    struct totals totals;
    struct machines machines;
    bool has_rows;
    bool folds_machines;
    size_t count; /* of the ads selected */
};

static void status_release(struct status *status)
{
    settings_release(&status->settings);
    config_free(status->config);
    totals_release(&status->totals);
    machines_release(&status->machines);
}

static int start(struct status *status, struct error *error)
{
    const struct settings *settings = &status->settings;
    struct report *report = &status->settings.report;

    status->has_rows = report->is_custom || !settings->wants_only_totals;
    if (!report->is_custom) {
        report_add_view(report, settings->view->columns);
        table_set_separator(&report->table, HEADINGS_SUFFIX, "\n");
        report->has_summary = true;
        status->folds_machines = settings->wants_compact;
    }
    /* These also settle ties between the user's keys, since the collector has no order. */
    if ((!report->is_ordered_by_user || report->order.keys.count > 0) &&
        (ad_order_add_key(&report->order, "Machine", false, error) < 0 ||
         ad_order_add_key(&report->order, "Name", false, error) < 0)) {
        return -1;
    }
    report_start(report, stdout);
    if (report->has_summary && settings->view->totals != NULL) {
        totals_start(&status->totals, settings->view->totals, &report->needed);
    }
    if (status->folds_machines) {
        report_need(report, MACHINE_ATTRIBUTES);
        /* The limit counts machines, and each needs all of its slots. */
        report->is_ordered_by_user = true;
    }
    return 0;
}

static int take(struct classad *ad, void *context, struct error *error)
{
    struct status *status = context;

    (void)error;
    status->count++;
    if (status->totals.spec != NULL) {
        totals_add(&status->totals, ad);
    }
    if (status->has_rows && status->folds_machines) {
        machines_add_slot(&status->machines, ad);
    } else if (status->has_rows) {
        report_add(&status->settings.report, ad);
    }
    return 0;
}

static int take_from_file(struct classad *ad, void *context, struct error *error)
{
    const struct status *status = context;

    return report_admits(&status->settings.report, ad) ? take(ad, context, error) : 0;
}

static int fetch(struct status *status, struct error *error)
{
    const struct settings *settings = &status->settings;
    const struct destination collector = { SERVICE_COLLECTOR, .pool = settings->report.pool };

    if (settings->file.path != NULL) {
        return ad_file_read(&settings->file, take_from_file, status, error);
    }
    AUTO(classad) *request = report_request(&settings->report, "query-ads");

    if (settings->type != NULL) {
        classad_set_string(request, "Type", settings->type);
    }
    if (settings->wants_absent) {
        classad_set_boolean(request, "Absent", true);
    }
    return ad_query(&status->config, &collector, request, take, status, NULL, error);
}

static void print(struct status *status)
{
    struct report *report = &status->settings.report;

    machines_report(&status->machines, report);
    if (status->has_rows && status->count > 0) {
        report_flush(report);
    }
    report_finish(report);
    if (status->totals.spec != NULL) {
        totals_print(&status->totals);
    }
    if (status->count == 0 && status->settings.names.count > 0 && !report->is_custom) {
        tool_warn("nothing with the name %s was found", status->settings.names.items[0]);
    }
}

int main(int argc, char **argv)
{
    __attribute__((cleanup(status_release))) struct status status = { 0 };
    struct error error;

    (void)argc;
    if (settings_parse(&status.settings, argv, &error) < 0 || start(&status, &error) < 0 ||
        fetch(&status, &error) < 0) {
        return tool_fail(&error);
    }
    print(&status);
    return tool_finish(EXIT_SUCCESS);
}
