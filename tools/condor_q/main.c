/* condor_q - shows the jobs in a schedd's queue, in all the queues of a pool, or in a file. */

#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "tools/condor_q/listing.h"

static int take_schedd(struct classad *ad, void *context, struct error *error)
{
    (void)error;
    ad_order_add(context, ad);
    return 0;
}

static int find_schedds(struct listing *listing, struct ad_order *schedds, struct error *error)
{
    const struct settings *settings = listing->settings;
    const struct destination collector = { SERVICE_COLLECTOR, .pool = settings->report.pool };
    AUTO(classad) *request = message_header("query-ads");

    if (ad_order_add_key(schedds, "Name", false, error) < 0) {
        return -1;
    }
    classad_set_string(request, "Type", "Scheduler");
    classad_set_string(request, "Projection", "Name,MyAddress");
    classad_set_boolean(request, "Departed", true);
    if (settings->schedd_constraint != NULL) {
        classad_set(request, "Constraint", settings->schedd_constraint);
    }
    if (ad_query(&listing->config, &collector, request, take_schedd, schedds, NULL, error) < 0) {
        return -1;
    }
    if (schedds->ads.count == 0) {
        return error_set(error, "the collector knows of no %sschedd; try condor_status -schedd",
                         settings->schedd_constraint ? "such " : "");
    }
    ad_order_sort(schedds);
    return 0;
}

/* A schedd that does not answer is reported, and the others are still shown. */
static int show_every_queue(struct listing *listing, struct error *error)
{
    __attribute__((cleanup(ad_order_release))) struct ad_order schedds = { 0 };
    const struct report *report = &listing->settings->report;
    size_t failures = 0;

    if (find_schedds(listing, &schedds, error) < 0) {
        return -1;
    }
    ARRAY_FOREACH(entry, &schedds.ads) {
        const struct destination schedd = { .service = SERVICE_SCHEDD,
                                            .name = classad_string(entry->ad, "Name", ""),
                                            .pool = report->pool,
                                            .address = classad_string(entry->ad, "MyAddress", "") };

        if (listing_show_schedd(listing, &schedd, true, error) < 0) {
            tool_warn("%s", error->message);
            failures++;
        }
    }
    if (failures > 0) {
        return error_set(error, "%zu of %zu queues could not be read", failures, schedds.ads.count);
    }
    if (listing->queues_shown == 0 && report->has_title) {
        puts("All queues are empty");
    }
    return 0;
}

static int show(struct listing *listing, struct error *error)
{
    const struct settings *settings = listing->settings;
    const bool names_schedds = settings->schedd_names.count > 0;
    struct destination schedd = { .service = SERVICE_SCHEDD, .pool = settings->report.pool };

    if (settings->job_file.path != NULL) {
        return listing_show_file(listing, error);
    }
    if (settings->is_global || (settings->submitters.count > 0 && !names_schedds)) {
        return show_every_queue(listing, error);
    }
    ARRAY_FOREACH(name, &settings->schedd_names) {
        schedd.name = *name;
        if (listing_show_schedd(listing, &schedd, false, error) < 0) {
            return -1;
        }
    }
    return names_schedds ? 0 : listing_show_schedd(listing, &schedd, false, error);
}

int main(int argc, char **argv)
{
    __attribute__((cleanup(settings_release))) struct settings settings = { 0 };
    __attribute__((cleanup(listing_release))) struct listing listing = { 0 };
    struct error error;

    (void)argc;
    if (settings_parse(&settings, argv, &error) < 0 ||
        listing_start(&listing, &settings, &error) < 0 || show(&listing, &error) < 0) {
        return tool_fail(&error);
    }
    report_finish(&settings.report);
    return tool_finish(EXIT_SUCCESS);
}
