#include "tools/condor_q/listing.h"

#include <string.h>
#include <time.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/report/explanation.h"
#include "tools/condor_q/batches.h"
#include "tools/condor_q/dags.h"
#include "tools/condor_q/job_counts.h"
#include "tools/condor_q/views.h"

/* Getting ready */

static enum listing_style choose_style(const struct settings *settings, bool batches_are_usual)
{
    const bool needs_single_jobs = settings->wants_single_jobs || settings->wants_factories ||
                                   settings->report.is_custom ||
                                   settings->report.order.keys.count > 0;
    const bool suggests_single_jobs =
        settings->filter != ANY_JOB || settings->wants_cpu_time || settings->wants_cumulative_time;

    if (settings->wants_analysis) {
        return LIST_ANALYSES;
    }
    if (settings->wants_only_totals) {
        return LIST_TOTALS;
    }
    if (needs_single_jobs) {
        return LIST_JOBS;
    }
    return settings->wants_batches || (batches_are_usual && !suggests_single_jobs) ? LIST_BATCHES
                                                                                   : LIST_JOBS;
}

static int take_slot(struct classad *slot, void *context, struct error *error)
{
    struct listing *listing = context;
    const struct expr *constraint = listing->settings->slot_constraint;

    (void)error;
    if (constraint == NULL || expr_holds(constraint, slot, NULL)) {
        slot_pool_add(&listing->slots, slot);
    }
    return 0;
}

static int fetch_slots(struct listing *listing, struct error *error)
{
    const struct settings *settings = listing->settings;
    const struct destination collector = { SERVICE_COLLECTOR, .pool = settings->report.pool };
    AUTO(classad) *request = message_header("query-ads");

    if (settings->slot_file.path != NULL) {
        return ad_file_read(&settings->slot_file, take_slot, listing, error);
    }
    classad_set_string(request, "Type", "Machine");
    return ad_query(&listing->config, &collector, request, take_slot, listing, NULL, error);
}

static bool shows_tree(const struct listing *listing)
{
    const struct settings *settings = listing->settings;

    return settings->wants_tree && listing->style == LIST_JOBS && !settings->report.is_custom &&
           !settings->wants_factories;
}

static int prepare_report(struct listing *listing, struct error *error)
{
    struct settings *settings = listing->settings;
    struct report *report = &settings->report;
    const bool has_named_columns = report->table.columns.count > 0;

    if (!report->is_custom) {
        report->has_title = report->has_summary = true;
        if (listing->style == LIST_JOBS) {
            views_add_columns(settings);
        } else {
            report_add_view(report, (const struct column_spec[]){ { 0 } });
        }
    }
    /* As in HTCondor, whole ads that -af narrows still say which job they are. */
    if (report->form != AD_FORM_AUTO && has_named_columns) {
        text_split("ClusterId ProcId", " ", &report->attributes);
    }
    /* The schedd sends jobs in order; a file may have them in any. */
    if (settings->job_file.path != NULL && !report->is_ordered_by_user && !shows_tree(listing) &&
        (ad_order_add_key(&report->order, "ClusterId", false, error) < 0 ||
         ad_order_add_key(&report->order, "ProcId", false, error) < 0)) {
        return -1;
    }
    report_start(report, stdout);
    /* What the title says comes with the end of the schedd's answer. */
    report->table.holds_rows |= report->has_title;
    if (listing->style == LIST_BATCHES) {
        report_need(report, BATCH_ATTRIBUTES);
    }
    if (shows_tree(listing)) {
        report_need(report, TREE_ATTRIBUTES);
    }
    report->needed.is_open |= listing->style == LIST_ANALYSES;
    return 0;
}

int listing_start(struct listing *listing, struct settings *settings, struct error *error)
{
    bool batches_are_usual = true;

    listing->settings = settings;
    if (settings->job_file.path == NULL) {
        if (config_require(&listing->config, error) < 0) {
            return -1;
        }
        batches_are_usual = config_boolean(listing->config, "CONDOR_Q_DASH_BATCH_IS_DEFAULT");
        listing->is_mine_only = config_boolean(listing->config, "CONDOR_Q_ONLY_MY_JOBS") &&
                                job_selection_is_empty(&settings->jobs) &&
                                !settings->wants_all_users && settings->submitters.count == 0;
    }
    listing->style = choose_style(settings, batches_are_usual);
    if (prepare_report(listing, error) < 0) {
        return -1;
    }
    return listing->style == LIST_ANALYSES ? fetch_slots(listing, error) : 0;
}

void listing_release(struct listing *listing)
{
    config_free(listing->config);
    slot_pool_release(&listing->slots);
}

/* One queue */

struct page {
    struct listing *listing;
    struct batches batches;
    struct job_tree tree;
    struct job_selection nodes; /* those named and their nodes, if any is a DAG */
    struct job_counts selected;
    struct classad *summary; /* the schedd's; NULL for a file */
};

static void page_release(struct page *page)
{
    batches_release(&page->batches);
    job_tree_release(&page->tree);
    job_selection_release(&page->nodes);
    classad_unref(page->summary);
}

#define AUTO_PAGE __attribute__((cleanup(page_release))) struct page

static struct page new_page(struct listing *listing)
{
    const struct settings *settings = listing->settings;
    const bool is_whole = !settings->jobs.names_single_jobs && settings->report.limit == 0 &&
                          settings->report.constraint == NULL;

    return (struct page){ .listing = listing, .batches.sees_whole_clusters = is_whole };
}

static int take_job(struct classad *job, void *context, struct error *error)
{
    struct page *page = context;
    struct settings *settings = page->listing->settings;
    AUTO_BUFFER text = { 0 };

    (void)error;
    if (shows_tree(page->listing)) {
        settings->report.count++;
        job_tree_add(&page->tree, job);
        return 0;
    }
    if (page->listing->style == LIST_JOBS) {
        report_add(&settings->report, job);
        return 0;
    }
    settings->report.count++;
    if (page->listing->style == LIST_BATCHES) {
        batches_add_job(&page->batches, job);
    } else if (page->listing->style == LIST_ANALYSES) {
        explain_job(job, &page->listing->slots, settings->wants_details, &text);
        fputs(buffer_text(&text), stdout);
    }
    return 0;
}

static int take_cluster(struct classad *summary, void *context, struct error *error)
{
    struct page *page = context;

    (void)error;
    batches_add_cluster(&page->batches, summary);
    return 0;
}

static int take_job_from_file(struct classad *job, void *context, struct error *error)
{
    struct page *page = context;
    const struct settings *settings = page->listing->settings;

    if (!job_selection_admits(&settings->jobs, job) || !report_admits(&settings->report, job)) {
        return 0;
    }
    job_counts_add_job(&page->selected, job);
    return take_job(job, page, error);
}

static void print_title(const struct page *page)
{
    const struct settings *settings = page->listing->settings;
    AUTO_BUFFER title = { 0 };
    AUTO_BUFFER printable = { 0 };
    const time_t now = time(NULL);
    struct tm date;

    if (page->summary == NULL) {
        buffer_printf(&title, "Jobads: %s", settings->job_file.path);
    } else {
        const char *name = classad_string(page->summary, "Name", "");
        const char *address = classad_string(page->summary, "MyAddress", "");
        const int length = (int)strcspn(address, "?");
        const char *user = settings->submitters.count == 1 ? settings->submitters.items[0] : NULL;

        buffer_printf(&title, "%s: %s : %.*s%s", user ? "Submitter" : "Schedd", user ? user : name,
                      length, address, address[length] == '?' ? "?..." : "");
        if (user != NULL) {
            buffer_printf(&title, " : %s", name);
        }
    }
    if (page->listing->style != LIST_ANALYSES && localtime_r(&now, &date) != NULL) {
        buffer_printf(&title, " @ %02d/%02d/%02d %02d:%02d:%02d", date.tm_mon + 1, date.tm_mday,
                      date.tm_year % 100, date.tm_hour, date.tm_min, date.tm_sec);
    }
    text_add_printable(&printable, buffer_text(&title));
    printf("\n\n-- %s\n", buffer_text(&printable));
}

static struct job_counts counts_in(const struct page *page, const char *prefix)
{
    struct job_counts counts = { 0 };

    job_counts_add_summary(&counts, page->summary, prefix);
    return counts;
}

static void print_totals(const struct page *page)
{
    job_counts_print(&page->selected, "query");
    if (page->summary != NULL) {
        const char *owner = classad_string(page->summary, "MyOwner", NULL);
        const struct job_counts mine = counts_in(page, "My");
        const struct job_counts all = counts_in(page, "All");

        /* Lines but the last end in a blank, as HTCondor's do. */
        if (owner != NULL) {
            fputs(" \n", stdout);
            job_counts_print(&mine, owner);
        }
        fputs(" \n", stdout);
        job_counts_print(&all, "all users");
    }
    fputs("\n\n", stdout);
}

static void tell_of_factories(const struct page *page)
{
    const long long count = page->summary ? classad_integer(page->summary, "Unmaterialized", 0) : 0;

    if (count > 0) {
        (void)fflush(stdout);
        fprintf(stderr, "%lld more job(s) have yet to enter the queue; see condor_q -factory\n",
                count);
    }
}

/* Under -totals, a form that the user chose is applied to this ad. */
static void report_totals(const struct page *page)
{
    AUTO(classad) *ad = classad_new();

    classad_set_string(ad, "MyType", "Summary");
    job_counts_put(&page->selected, "", ad);
    if (page->summary != NULL) {
        const struct job_counts all = counts_in(page, "All");

        job_counts_put(&all, "Allusers", ad);
    }
    report_add(&page->listing->settings->report, ad);
}

static void print_page(struct page *page)
{
    struct report *report = &page->listing->settings->report;
    const bool has_rows = page->listing->style == LIST_BATCHES ||
                          (page->listing->style == LIST_JOBS && report->table.columns.count > 0);

    if (report->has_title) {
        print_title(page);
    }
    if (page->listing->style == LIST_BATCHES) {
        batches_print(&page->batches, report->table.line_width);
    } else if (page->listing->style == LIST_TOTALS && report->is_custom) {
        report_totals(page);
    }
    job_tree_report(&page->tree, report);
    report_flush(report);
    if (report->has_summary) {
        fputs(has_rows ? "\n" : "", stdout);
        print_totals(page);
        tell_of_factories(page);
    }
    page->listing->queues_shown++;
}

int listing_show_file(struct listing *listing, struct error *error)
{
    AUTO_PAGE page = new_page(listing);

    if (listing->style == LIST_ANALYSES) {
        print_title(&page);
    }
    if (ad_file_read(&listing->settings->job_file, take_job_from_file, &page, error) < 0) {
        return -1;
    }
    if (listing->style != LIST_ANALYSES) {
        print_page(&page);
    }
    return 0;
}

/* Asks for the jobs or, if `summary` is not NULL, for that Summary of them. */
static int ask(struct page *page, struct client *client, const char *summary, struct error *error)
{
    const struct settings *settings = page->listing->settings;
    AUTO(classad) *request = report_request(&settings->report, "query-jobs");

    job_selection_put(job_selection_is_empty(&page->nodes) ? &settings->jobs : &page->nodes,
                      request);
    if (page->listing->is_mine_only) {
        classad_set_boolean(request, "Mine", true);
    }
    if (summary != NULL) {
        classad_set_string(request, "Summary", summary);
    }
    classad_unref(TAKE(page->summary));
    if (client_query(client, request,
                     summary && !settings->wants_factories ? take_cluster : take_job, page,
                     &page->summary, error) < 0) {
        return -1;
    }
    page->selected = counts_in(page, "");
    return 0;
}

static bool is_empty(const struct page *page)
{
    const bool names_users = page->listing->settings->submitters.count > 0;
    const struct job_counts counts = counts_in(page, names_users ? "" : "All");

    return job_counts_total(&counts) == 0 &&
           classad_integer(page->summary, "Unmaterialized", 0) == 0;
}

int listing_show_schedd(struct listing *listing, const struct destination *schedd,
                        bool is_one_of_many, struct error *error)
{
    struct report *report = &listing->settings->report;
    AUTO(client) *client = client_open(listing->config, schedd, error);
    AUTO_PAGE page = new_page(listing);
    const bool shows_nodes = listing->settings->wants_tree || listing->style == LIST_BATCHES;
    const char *summary = NULL;

    /* An analysis asks for totals first, to learn its title. A limit counts jobs, not clusters. */
    if (listing->style == LIST_TOTALS || listing->style == LIST_ANALYSES) {
        summary = "totals";
    } else if (listing->style == LIST_BATCHES && report->limit == 0) {
        summary = "clusters";
    } else if (listing->settings->wants_factories) {
        summary = "factories";
    }
    report_discard(report);
    if (client == NULL ||
        (shows_nodes &&
         select_with_nodes(client, &listing->settings->jobs, &page.nodes, error) < 0) ||
        ask(&page, client, summary, error) < 0) {
        return -1;
    }
    if (is_one_of_many && is_empty(&page)) {
        return 0;
    }
    if (listing->style == LIST_ANALYSES) {
        print_title(&page);
        listing->queues_shown++;
        return ask(&page, client, NULL, error);
    }
    print_page(&page);
    return 0;
}
