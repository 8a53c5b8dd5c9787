#include "daemons/schedd/jobs.h"

#include <sys/param.h>

#include "daemons/schedd/actions.h"
#include "daemons/schedd/claims.h"
#include "daemons/schedd/demand.h"
#include "daemons/schedd/enforcer.h"
#include "daemons/schedd/factory.h"
#include "daemons/schedd/local_run.h"
#include "daemons/schedd/locals.h"
#include "daemons/schedd/news.h"
#include "daemons/schedd/outcomes.h"
#include "daemons/schedd/packing.h"
#include "daemons/schedd/run_figures.h"
#include "daemons/schedd/schedule.h"
#include "daemons/schedd/sweeping.h"
#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/metrics.h"

enum {
    LONGEST_REST_EXPONENT = 8,
    SHORT_RUN_S = 60,
};

struct rest {
    struct schedd *schedd;
    struct job_id job;
    struct timer *timer;
};

static void leave(void *context, struct job_id id, const char *failure)
{
    struct schedd *schedd = context;
    struct job *job = queue_find_job(&schedd->queue, id);

    (void)failure;
    if (job != NULL &&
        !actions_remove_dependents(schedd, job, (struct sequel){ leave, schedd, id })) {
        history_add(&schedd->history, job);
        sweeping_note_job(schedd, job);
        factory_note_change(job->cluster->factory);
        if (tally_total(&job->cluster->tally) == 1 && job->cluster->factory == NULL) {
            news_note_end(schedd->news, job->cluster, job->ad);
            outcomes_forget(schedd->outcomes, job->cluster);
        }
        queue_remove_job(&schedd->queue, job);
        timer_soon(schedd->figures);
    }
}

void job_settle(struct schedd *schedd, struct job *job)
{
    enforcer_note(schedd->enforcer, job);
    job_place(schedd, job);
}

void job_place(struct schedd *schedd, struct job *job)
{
    const bool is_waiting = job->status == JOB_IDLE && job->claim == NULL &&
                            job->local_run == NULL && !job->is_resting && !job->is_unjudged &&
                            !schedule_is_early(job->ad, clock_wall_s());

    if (job->is_local) {
        locals_place(schedd->locals, job, is_waiting);
    } else if (is_waiting && job->autocluster == NULL) {
        autoclusters_add(&schedd->autoclusters, job);
        claims_note_work(schedd->claims);
        demand_note_change(schedd->demand, ADVERTISE_NOW);
    } else if (!is_waiting && job->autocluster != NULL) {
        /* A fall can wait while jobs remain: any match that it would have saved is still of use. */
        const bool is_last = job->autocluster->jobs.count == 1;

        autoclusters_remove(&schedd->autoclusters, job);
        demand_note_change(schedd->demand, is_last ? ADVERTISE_NOW : ADVERTISE_SOON);
    }
    if (!job->is_leaving && life_is_over(job->ad)) {
        job->is_leaving = true;
        job_logs_then(schedd->logs, job, (struct sequel){ leave, schedd, job_id(job) });
    }
}

static void count_since(enum metric metric, const struct classad *job, const char *attribute,
                        int64_t now_ms)
{
    const int64_t then_ms = classad_integer(job, attribute, 0);

    if (then_ms > 0 && then_ms <= now_ms) {
        metrics_count(metric, (now_ms - then_ms) * 1000);
    }
}

static void count_start(const struct classad *job, int64_t now_ms)
{
    count_since(METRIC_LAUNCH, job, "JobCurrentStartDateMs", now_ms);
    if (classad_integer(job, "NumJobStarts", 0) == 0) {
        count_since(METRIC_START_LATENCY, job, "QDateMs", now_ms);
    }
}

/* The news of a start says how old it is. */
static int64_t time_of_start(const struct classad *job, const struct classad *news, int64_t now_ms)
{
    const int64_t age_ms = news ? MAX(classad_integer(news, "AgeMs", 0), 0) : 0;

    return MIN(now_ms, MAX(now_ms - age_ms, classad_integer(job, "JobCurrentStartDateMs", now_ms)));
}

void job_apply(struct schedd *schedd, struct job *job, enum happening_kind kind,
               const struct classad *details)
{
    struct log_batch batch = { .logs = schedd->logs, .owner = job->cluster->owner };
    const int64_t now_ms = clock_wall_ms();
    const int64_t then_ms =
        kind == HAPPENED_STARTED ? time_of_start(job->ad, details, now_ms) : now_ms;
    AUTO_JOB_EVENTS events = { 0 };

    (void)jobs_announce(schedd, job->cluster, job->proc + 1, NULL);
    if (kind == HAPPENED_EDITED || kind == HAPPENED_MISSED) {
        autoclusters_remove(&schedd->autoclusters, job);
        demand_note_change(schedd->demand, ADVERTISE_NOW);
    }
    if (kind == HAPPENED_STARTED && !life_has_started(job->ad)) {
        count_start(job->ad, then_ms);
    }
    life_apply(job->ad, &(struct happening){ kind, details, now_ms / 1000 },
               job_logs_want(schedd->logs, job->ad) ? &events : NULL);
    figures_note_time(job->ad, kind, then_ms);
    queue_recount_job(&schedd->queue, job);
    news_note(schedd->news, job->cluster);
    factory_note_change(job->cluster->factory);
    store_put_job(schedd->store, job_id(job), job->ad);
    job_logs_add(&batch, job->ad, job->claim ? claim_slot(job->claim) : NULL, now_ms, &events);
    job_logs_flush(&batch);
    if (kind == HAPPENED_FORCED) {
        store_then(schedd->store, (struct sequel){ leave, schedd, job_id(job) });
    } else {
        job_settle(schedd, job);
    }
    if (job->claim != NULL &&
        (kind == HAPPENED_PAUSED || classad_lookup(job->ad, "PendingStopReason") != NULL)) {
        claim_stop_run(job->claim);
    } else if (job->local_run != NULL && classad_lookup(job->ad, "PendingStopReason") != NULL) {
        local_run_stop(job->local_run);
    }
    timer_soon(schedd->figures);
}

void job_apply_reason(struct schedd *schedd, struct job *job, enum happening_kind kind,
                      const char *reason)
{
    AUTO(classad) *details = classad_new();

    classad_set_string(details, "Reason", reason);
    job_apply(schedd, job, kind, details);
}

void job_note_usage(struct schedd *schedd, struct job *job, const struct classad *usage)
{
    if (life_is_news(job->ad, usage)) {
        job_apply(schedd, job, HAPPENED_MEASURED, usage);
    } else {
        figures_book(job->ad, usage);
        job_settle(schedd, job);
    }
}

static void on_rested(void *context)
{
    AUTO_FREE struct rest *rest = context;
    struct job *job = queue_find_job(&rest->schedd->queue, rest->job);

    timer_free(rest->timer);
    if (job != NULL) {
        job->is_resting = false;
        job_place(rest->schedd, job);
    }
}

void job_rest(struct schedd *schedd, struct job *job)
{
    struct rest *rest = NEW(struct rest);

    *rest = (struct rest){ schedd, job_id(job), timer_new(on_rested, rest) };
    timer_after(rest->timer, INT64_C(1000) * ((1 << job->failed_starts) - 1));
    job->failed_starts = MIN(job->failed_starts + 1, LONGEST_REST_EXPONENT);
    job->is_resting = true;
    job_place(schedd, job);
}

void job_end_run(struct schedd *schedd, struct job *job, enum happening_kind kind,
                 const struct classad *details, bool is_futile)
{
    const bool was_stopped = classad_lookup(job->ad, "PendingStopReason") != NULL;

    job_apply(schedd, job, kind, details);
    if (was_stopped) {
        return;
    }
    /* One that has outgrown its request will not fail in the same way again. */
    if (!is_futile || (kind == HAPPENED_FAILED && job->status == JOB_IDLE)) {
        job->failed_starts = 0;
    } else if ((job->status == JOB_IDLE && !schedule_is_cron(job->ad)) || job->status == JOB_HELD) {
        job_rest(schedd, job);
    }
}

bool job_has_run_briefly(const struct job *job)
{
    return !life_has_started(job->ad) ||
           clock_wall_s() - classad_integer(job->ad, "JobCurrentStartDate", 0) < SHORT_RUN_S;
}

size_t jobs_announce(struct schedd *schedd, struct cluster *cluster, int32_t end,
                     const struct sequel *written)
{
    news_note(schedd->news, cluster);
    if (cluster->announced >= end) {
        return 0;
    }

    struct log_batch batch = { .logs = schedd->logs, .owner = cluster->owner, .written = written };
    AUTO(classad) *details = classad_new();
    const struct happening submitted = { HAPPENED_SUBMITTED, details,
                                         classad_integer(cluster->ad, "QDate", 0) };

    classad_set_string(details, "SubmitHost", schedd->daemon.address);
    for (; cluster->announced < end; cluster->announced++) {
        struct job *job = job_unpack(cluster->jobs.items[cluster->announced]);
        AUTO_JOB_EVENTS events = { 0 };

        if (job_logs_want(schedd->logs, job->ad)) {
            life_apply(job->ad, &submitted, &events);
            job_logs_add(&batch, job->ad, NULL,
                         cluster->factory
                             ? clock_wall_ms()
                             : classad_integer(job->ad, "QDateMs", submitted.now_s * 1000),
                         &events);
        }
        job_settle(schedd, job);
    }
    job_logs_flush(&batch);
    store_set_announced(schedd->store, cluster->id, end);
    return batch.written_count;
}
