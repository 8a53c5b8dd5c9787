/* condor_schedd - owns the job queue. */
#include <sys/param.h>
#include <sys/stat.h>

#include "daemons/cedar/door.h"
#include "daemons/schedd/actions.h"
#include "daemons/schedd/admission.h"
#include "daemons/schedd/backup.h"
#include "daemons/schedd/claims.h"
#include "daemons/schedd/demand.h"
#include "daemons/schedd/enforcer.h"
#include "daemons/schedd/hosts.h"
#include "daemons/schedd/inquiry.h"
#include "daemons/schedd/job_query.h"
#include "daemons/schedd/locals.h"
#include "daemons/schedd/news.h"
#include "daemons/schedd/outcomes.h"
#include "daemons/schedd/pacer.h"
#include "daemons/schedd/packing.h"
#include "daemons/schedd/recovery.h"
#include "daemons/schedd/spooling.h"
#include "daemons/schedd/submit.h"
#include "daemons/schedd/submit_rules.h"
#include "daemons/schedd/sweeping.h"
#include "daemons/schedd/tenures.h"
#include "daemons/schedd/transform.h"
#include "daemons/schedd/watchers.h"
#include "lib/base/clock.h"
#include "lib/daemon/process.h"

/* What is still unwritten after this long is written at the next start. */
enum {
    STOP_PATIENCE_MS = 2000,
    STOP_CHECK_MS = 2,
    PEACE_CHECK_MS = 200,
    TRIM_DELAY_MS = 500,
    FEWEST_WORTH_A_TRIM = 100,
};

struct process {
    struct schedd schedd; /* first, so that either is the context */
    struct timer *peace_check;
    struct timer *exit_check;
    int64_t exit_deadline_ms;
    bool is_hurried;
    struct timer *trim;
    int64_t most_jobs; /* since the last trim */
};

static void refresh_submitter(struct schedd *schedd, struct submitter *submitter)
{
    const struct tally *tally = &submitter->tally;

    if (tally_total(tally) == 0) {
        if (submitter->ad != NULL) {
            advertiser_withdraw(schedd->daemon.advertiser, submitter->ad);
            classad_unref(TAKE(submitter->ad));
        }
        if (submitter->job_count == 0) {
            queue_forget_submitter(&schedd->queue, submitter);
        }
        return;
    }
    if (submitter->ad == NULL) {
        submitter->ad = classad_copy(schedd->daemon.ad);
        classad_set_string(submitter->ad, "MyType", "Submitter");
        classad_set_string(submitter->ad, "Name", submitter->name);
        classad_set_string(submitter->ad, "ScheddName", schedd->daemon.name);
    }
    classad_set_integer(submitter->ad, "IdleJobs", tally->of[JOB_IDLE]);
    classad_set_integer(submitter->ad, "RunningJobs", tally->of[JOB_RUNNING]);
    classad_set_integer(submitter->ad, "HeldJobs", tally->of[JOB_HELD]);
    advertiser_update(schedd->daemon.advertiser, submitter->ad, ADVERTISE_SOON);
}

/* The allocator would keep for good what the largest queue had needed. */
static void trim_if_emptied(struct process *process, int64_t job_count)
{
    process->most_jobs = MAX(process->most_jobs, job_count);
    if (process->most_jobs >= FEWEST_WORTH_A_TRIM && job_count == 0) {
        process->most_jobs = 0;
        timer_after(process->trim, TRIM_DELAY_MS);
    }
}

static void refresh(void *context)
{
    struct schedd *schedd = context;
    const struct tally *tally = &schedd->queue.tally;
    struct classad *ad = schedd->daemon.ad;
    int64_t user_count = 0;

    MAP_FOREACH(entry, &schedd->queue.submitters) {
        user_count += tally_total(&((struct submitter *)map_value(entry))->tally) > 0;
        refresh_submitter(schedd, map_value(entry));
    }
    classad_set_integer(ad, "NumUsers", user_count);
    classad_set_integer(ad, "TotalJobAds", tally_total(tally));
    classad_set_integer(ad, "TotalIdleJobs", tally->of[JOB_IDLE]);
    classad_set_integer(ad, "TotalRunningJobs", tally->of[JOB_RUNNING]);
    classad_set_integer(ad, "TotalHeldJobs", tally->of[JOB_HELD]);
    classad_set_integer(ad, "TotalRemovedJobs", tally->of[JOB_REMOVED]);
    trim_if_emptied(context, tally_total(tally));
}

static void on_figures_changed(void *context)
{
    struct daemon *daemon = &((struct schedd *)context)->daemon;

    advertiser_update(daemon->advertiser, daemon->ad, ADVERTISE_SOON);
}

static void on_peer_left(struct channel *channel, const struct error *why, void *context)
{
    AUTO_FREE struct visitor *visitor = visitor_of(channel);

    (void)context;
    submission_abort(visitor->submission);
    spooling_abandon(visitor->spooling);
    host_disconnected(visitor->host, why);
    watcher_free(visitor->watcher);
    subscriber_free(visitor->subscriber);
}

/* Then scheduler and local jobs run on as well, and the next schedd finds their minders. */
static bool is_handing_over(const struct process *process)
{
    return process->schedd.daemon.will_return && !process->is_hurried;
}

static void exit_when_idle(void *context)
{
    struct process *process = context;
    const struct schedd *schedd = &process->schedd;
    const bool has_runs = locals_are_running(schedd->locals) && !is_handing_over(process);

    if (has_runs && !process->is_hurried) {
        process->exit_deadline_ms = clock_steady_ms() + STOP_PATIENCE_MS;
    }
    if ((!has_runs && store_is_idle(schedd->store) && journal_is_idle(schedd->journal)) ||
        clock_steady_ms() >= process->exit_deadline_ms) {
        spawner_stop(schedd->spawner);
        daemon_exit();
    }
    timer_after(process->exit_check, STOP_CHECK_MS);
}

/* Jobs in slots are left alone: their starters reconnect to the next schedd. */
static void stop(bool is_graceful, void *context)
{
    struct process *process = context;

    process->is_hurried |= !is_graceful;
    if (!is_handing_over(process)) {
        locals_vacate_all(process->schedd.locals, is_graceful);
    }
    if (!process->schedd.is_exiting) {
        process->schedd.is_stopping = process->schedd.is_exiting = true;
        demand_note_limit(process->schedd.demand);
        submit_reserve_ids(&process->schedd);
        process->exit_deadline_ms = clock_steady_ms() + STOP_PATIENCE_MS;
        process->exit_check = timer_new(exit_when_idle, process);
        timer_soon(process->exit_check);
    }
}

static void stop_when_unclaimed(void *context)
{
    struct process *process = context;
    const struct schedd *schedd = &process->schedd;

    if (claims_room(schedd->claims) < config_integer(schedd->daemon.config, "MAX_JOBS_RUNNING")) {
        timer_after(process->peace_check, PEACE_CHECK_MS);
    } else {
        stop(true, process);
    }
}

/* It does not wait for jobs on this host, since a workflow's would wait for its nodes. */
static void retire(enum manner manner, void *context)
{
    struct process *process = context;

    if (manner != MANNER_PEACEFUL) {
        stop(true, process);
    } else if (!process->schedd.is_stopping) {
        process->schedd.is_stopping = true;
        demand_note_limit(process->schedd.demand);
        process->peace_check = timer_new(stop_when_unclaimed, process);
        timer_soon(process->peace_check);
    }
}

static int check_config(const struct site *site, void *context, struct error *error)
{
    struct submit_rules *rules = submit_rules_read(site, error);
    struct transforms *transforms = NULL;
    const int status = rules ? transforms_read(site->config, &transforms, error) : -1;

    (void)context;
    submit_rules_free(rules);
    transforms_free(transforms);
    return status < 0 || admission_check_config(site->config, error) < 0 ||
                   job_logs_check_config(site->config, error) < 0
               ? -1
               : enforcer_check_config(site, error);
}

static void configure(void *context)
{
    struct schedd *schedd = context;
    struct error checked_before;

    submit_rules_free(schedd->submit_rules);
    schedd->submit_rules = submit_rules_read(&schedd->daemon.site, &checked_before);
    transforms_free(TAKE(schedd->transforms));
    (void)transforms_read(schedd->daemon.config, &schedd->transforms, &checked_before);
    enforcer_configure(schedd->enforcer);
    job_logs_configure(schedd->logs);
    pacer_configure(schedd->pacer);
    outcomes_configure(schedd->outcomes);
    locals_configure(schedd->locals);
    demand_note_limit(schedd->demand);
}

static int set_up(struct schedd *schedd, struct error *error)
{
    struct config *config = schedd->daemon.config;
    const char *spool = site_text(&schedd->daemon.site, "SPOOL");

    umask(077); /* jobs' environments are in the spool */
    if (check_config(&schedd->daemon.site, schedd, error) < 0 ||
        (schedd->store = store_open(spool, error)) == NULL) {
        return -1;
    }
    queue_keep_packed(&schedd->queue);
    autoclusters_init(&schedd->autoclusters);
    history_init(&schedd->history, schedd->store,
                 archive_new(spool, config_integer(config, "MAX_HISTORY_LOG"),
                             config_integer(config, "MAX_HISTORY_ROTATIONS")),
                 config_text(config, "PER_JOB_HISTORY_DIR"));
    schedd->receipts = receipts_new(schedd->store);
    schedd->journal = journal_new(schedd->store, schedd->spawner);
    schedd->logs = job_logs_new(schedd->journal, config);
    schedd->watchers = watchers_new(schedd->journal);
    schedd->news = news_new(schedd);
    schedd->settings = classad_new();
    schedd->hosts.ignores_case = true;
    schedd->claims = claims_new(schedd);
    schedd->tenures = tenures_new(schedd);
    schedd->locals = locals_new(schedd);
    schedd->inquiries = inquiries_new();
    schedd->demand = demand_new(schedd);
    schedd->enforcer = enforcer_new(schedd);
    schedd->pacer = pacer_new(schedd);
    schedd->outcomes = outcomes_new(schedd);
    schedd->figures = timer_new(on_figures_changed, schedd);
    classad_set_string(schedd->daemon.ad, "ScheddIpAddr", schedd->daemon.address);
    configure(schedd);
    return recover(schedd, error) < 0 ? -1 : sweeping_begin(schedd, error);
}

static int handle_answer_taken(struct request *request, struct error *error)
{
    (void)error;
    receipt_discard(((struct schedd *)request->context)->receipts, request);
    return 0;
}

static const struct command commands[] = {
    { .name = "query-jobs", .access = ACCESS_READ, .handle = handle_query_jobs },
    { .name = "query-history", .access = ACCESS_READ, .handle = handle_query_history },
    { .name = "watch-clusters", .access = ACCESS_READ, .handle = handle_watch_clusters },
    { .name = "news-taken", .access = ACCESS_READ, .handle = handle_news_taken },
    { .name = "submit-begin", .access = ACCESS_WRITE, .handle = handle_submit_begin },
    { .name = "submit-jobs", .access = ACCESS_WRITE, .handle = handle_submit_jobs },
    { .name = "submit-confirm", .access = ACCESS_WRITE, .handle = handle_submit_confirm },
    { .name = "answer-taken", .access = ACCESS_WRITE, .handle = handle_answer_taken },
    { .name = "spool-begin", .access = ACCESS_WRITE, .handle = handle_spool_begin },
    { .name = "spool-inputs", .access = ACCESS_WRITE, .handle = handle_spool_inputs },
    { .name = "fetch-outputs", .access = ACCESS_WRITE, .handle = handle_fetch_outputs },
    { .name = "remove-jobs", .access = ACCESS_WRITE, .handle = handle_remove_jobs },
    { .name = "hold-jobs", .access = ACCESS_WRITE, .handle = handle_hold_jobs },
    { .name = "release-jobs", .access = ACCESS_WRITE, .handle = handle_release_jobs },
    { .name = "suspend-jobs", .access = ACCESS_WRITE, .handle = handle_suspend_jobs },
    { .name = "continue-jobs", .access = ACCESS_WRITE, .handle = handle_continue_jobs },
    { .name = "vacate-jobs", .access = ACCESS_WRITE, .handle = handle_vacate_jobs },
    { .name = "edit-jobs", .access = ACCESS_WRITE, .handle = handle_edit_jobs },
    { .name = "shift-priority", .access = ACCESS_WRITE, .handle = handle_shift_priority },
    { .name = "tail-job", .access = ACCESS_WRITE, .handle = handle_tail_job },
    { .name = "visit-job", .access = ACCESS_WRITE, .handle = handle_visit_job },
    { .name = "watch-log", .access = ACCESS_WRITE, .handle = handle_watch_log },
    { .name = "reschedule", .access = ACCESS_WRITE, .handle = handle_reschedule },
    { .name = "back-up-queue", .access = ACCESS_ADMINISTRATOR, .handle = handle_back_up_queue },
    { .name = "startd-here", .access = ACCESS_ADVERTISE_STARTD, .handle = handle_startd_here },
    { .name = "offer-claim", .access = ACCESS_ADVERTISE_STARTD, .handle = handle_offer_claim },
    { .name = "claim-ended", .access = ACCESS_ADVERTISE_STARTD, .handle = handle_claim_ended },
    { 0 },
};

static const struct command collector_commands[] = {
    { .name = "put-ads", .access = ACCESS_PARTNER, .handle = handle_startd_changes },
    { .name = "merge-ads", .access = ACCESS_PARTNER, .handle = handle_startd_changes },
    { .name = "drop-ads", .access = ACCESS_PARTNER, .handle = handle_startd_changes },
    { 0 },
};

int main(int argc, char **argv)
{
    struct process process = { 0 };
    struct schedd *schedd = &process.schedd;
    struct error error;

    (void)argc;
    daemon_begin(&schedd->daemon, SERVICE_SCHEDD, argv, "Keeps the queue of jobs.");
    schedd->spawner = spawner_start("condor_shadow", &error);
    if (schedd->spawner == NULL) {
        daemon_give_up(&error);
    }
    daemon_settle(&schedd->daemon, ACCESS_DAEMON | ACCESS_ADVERTISE_SCHEDD);
    if (set_up(schedd, &error) < 0) {
        daemon_give_up(&error);
    }
    process.trim = timer_new(process_trim, NULL);
    daemon_serve(&schedd->daemon, &(struct daemon_role){
                                      .context = schedd,
                                      .commands = commands,
                                      .peer_left = on_peer_left,
                                      .take_cedar_connection = door_take,
                                      .take_claim_connection = claims_take_connection,
                                      .collector_commands = collector_commands,
                                      .collector_connected = hosts_subscribe,
                                      .revocations_heard = hosts_drop_revoked,
                                      .refresh = refresh,
                                      .check_config = check_config,
                                      .reconfigure = configure,
                                      .spawner = schedd->spawner,
                                      .stop = stop,
                                      .retire = retire,
                                  });
}
