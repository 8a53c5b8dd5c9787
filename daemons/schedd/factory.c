#include "daemons/schedd/factory.h"

#include <sys/param.h>

#include "daemons/schedd/admission.h"
#include "daemons/schedd/intake.h"
#include "daemons/schedd/job_logs.h"
#include "daemons/schedd/jobs.h"
#include "daemons/schedd/news.h"
#include "daemons/schedd/origin.h"
#include "daemons/schedd/outcomes.h"
#include "daemons/schedd/stock.h"
#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/eventlog/event.h"
#include "lib/job/run.h"

enum {
    SLICE_JOBS = 500,
    RETRY_MS = 1000, /* while other clusters' jobs leave no room */
};

/* HTCondor's values of JobMaterializePaused. */
enum mode {
    MODE_FAILED = -1,
    MODE_RUNNING = 0,
    MODE_HELD = 1,
    MODE_EXHAUSTED = 2,
    MODE_REMOVED = 3,
};

struct factory {
    struct schedd *schedd;
    struct cluster *cluster;
    struct stock *stock;
    struct classad *state; /* its parent is the edits, and theirs the cluster's ad */
    struct classad *edits;
    struct timer *work;
    unsigned still_count;
};

static enum mode mode_of(const struct factory *factory)
{
    return classad_integer(factory->state, "JobMaterializePaused", MODE_RUNNING);
}

static bool is_paused(const struct factory *factory)
{
    return mode_of(factory) == MODE_HELD || mode_of(factory) == MODE_FAILED;
}

int32_t factory_next_proc(const struct factory *factory)
{
    return stock_next_proc(factory->stock);
}

int32_t factory_dormant_count(const struct factory *factory)
{
    return mode_of(factory) == MODE_REMOVED
               ? 0
               : stock_total(factory->stock) - stock_next_proc(factory->stock);
}

struct classad *factory_ad(const struct factory *factory)
{
    return factory->state;
}

static void save(const struct factory *factory)
{
    classad_set_integer(factory->state, "JobMaterializeNextProcId", factory_next_proc(factory));
    store_put_factory(factory->schedd->store, factory->cluster->id, factory->state, factory->edits);
}

static void log_event(const struct factory *factory, enum event_kind kind,
                      const struct classad *details)
{
    job_logs_tell(factory->schedd->logs, factory->cluster->owner, factory->cluster->ad, kind,
                  details);
}

/* While it is paused, constraints see its dormant jobs as held. */
static void pause_making(struct factory *factory, enum mode mode, const char *reason, int64_t code)
{
    AUTO(classad) *event = classad_new();

    classad_set_integer(factory->state, "JobMaterializePaused", mode);
    classad_set_integer(factory->state, "JobStatus", JOB_HELD);
    classad_set_string(factory->state, "HoldReason", reason);
    classad_set_integer(factory->state, "HoldReasonCode", code);
    classad_set_string(event, "Reason", reason);
    classad_set_integer(event, "PauseCode", mode);
    if (code != 0) {
        classad_set_integer(event, "HoldCode", code);
    }
    log_event(factory, EVENT_FACTORY_PAUSED, event);
    save(factory);
}

/* How many more jobs the cluster's own limits, and the site's on one submit, allow. */
static int64_t room_in_cluster(const struct factory *factory)
{
    const struct tally *tally = &factory->cluster->tally;
    const int64_t own = classad_integer(factory->state, "JobMaterializeLimit", 0);
    const int64_t site = config_integer(factory->schedd->daemon.config, "MAX_JOBS_PER_SUBMISSION");
    const int64_t most_idle = classad_integer(factory->state, "JobMaterializeMaxIdle", INT32_MAX);

    return MIN((own > 0 ? MIN(own, site) : site) - tally_total(tally),
               MAX(most_idle, 0) - tally->of[JOB_IDLE] - tally->of[JOB_HELD]);
}

static int64_t room_in_queue(const struct factory *factory)
{
    struct config *config = factory->schedd->daemon.config;

    return MIN(config_integer(config, "MAX_JOBS_PER_OWNER") - factory->cluster->owner->job_count,
               config_integer(config, "MAX_JOBS_SUBMITTED") - factory->schedd->queue.job_count);
}

/* Does to a new job what commands have done to the whole cluster meanwhile. */
static void catch_up(const struct factory *factory, struct classad *ad)
{
    const int64_t shift = classad_integer(factory->state, "JobMaterializePrioShift", 0);
    const int64_t own = job_priority_within(classad_integer(ad, "JobPrio", 0));

    if (shift != 0) {
        classad_set_integer(ad, "JobPrio", job_priority_within(own + shift));
    }
    if (classad_boolean(factory->state, "JobMaterializeReleased", false) &&
        classad_integer(ad, "JobStatus", 0) == JOB_HELD) {
        classad_set_integer(ad, "JobStatus", JOB_IDLE);
        classad_remove(ad, "HoldReason");
        classad_remove(ad, "HoldReasonCode");
    }
    classad_set_integer(ad, "EnteredCurrentStatus", clock_wall_s());
    classad_set_integer(ad, "JobMaterializeDate", clock_wall_s());
}

static int make_job(struct factory *factory, struct error *error)
{
    struct schedd *schedd = factory->schedd;
    struct cluster *cluster = factory->cluster;
    const struct job_id id = { cluster->id, factory_next_proc(factory) };
    AUTO(classad) *ad = stock_peek(factory->stock, error);
    AUTO_FREE char *warning = NULL;

    if (ad == NULL ||
        intake_job(schedd, cluster, id.proc, ad, factory->edits, &warning, error) < 0) {
        return -1;
    }
    catch_up(factory, ad);
    stock_advance(factory->stock);
    store_put_job(schedd->store, id, ad);
    (void)queue_add_job(&schedd->queue, cluster, id.proc, ad);
    return 0;
}

static void make_jobs(struct factory *factory)
{
    const int64_t wanted = mode_of(factory) == MODE_RUNNING ? room_in_cluster(factory) : 0;
    const int64_t allowed = MIN(wanted, room_in_queue(factory));
    int64_t made = 0;
    struct error error;

    for (; made < MIN(allowed, SLICE_JOBS) && stock_is_ready(factory->stock); made++) {
        if (make_job(factory, &error) < 0) {
            pause_making(factory, MODE_FAILED, error.message, 0);
            break;
        }
    }
    if (made > 0 && factory_dormant_count(factory) == 0) {
        classad_set_integer(factory->state, "JobMaterializePaused", MODE_EXHAUSTED);
    } else if (made == SLICE_JOBS || allowed < wanted) {
        timer_after(factory->work, made == SLICE_JOBS ? 0 : RETRY_MS);
    }
    if (made > 0) {
        save(factory);
        timer_soon(factory->schedd->figures);
    }
}

void factory_abort(struct factory *factory)
{
    const struct job_id end = { factory->cluster->id, INT32_MAX };

    store_drop_dormant(factory->schedd->store, end);
    queue_set_factory(&factory->schedd->queue, factory->cluster, NULL);
    stock_free(factory->stock);
    classad_unref(factory->state);
    classad_unref(factory->edits);
    timer_free(factory->work);
    free(factory);
}

static void close_down(struct factory *factory)
{
    struct schedd *schedd = factory->schedd;
    struct cluster *cluster = factory->cluster;
    AUTO(classad) *event = classad_new();

    classad_set_integer(event, "NextProcId", factory_next_proc(factory));
    classad_set_integer(event, "NextRow", factory_next_proc(factory));
    classad_set_integer(event, "Completion",
                        mode_of(factory) == MODE_REMOVED ? COMPLETION_INCOMPLETE
                                                         : COMPLETION_COMPLETE);
    log_event(factory, EVENT_CLUSTER_REMOVE, event);
    news_note_end(schedd->news, cluster, cluster->ad);
    outcomes_forget(schedd->outcomes, cluster);
    factory_abort(factory);
    store_drop_factory(schedd->store, cluster->id);
    store_drop_cluster(schedd->store, cluster->id);
    queue_discard_cluster(&schedd->queue, cluster);
}

static void work(void *context)
{
    struct factory *factory = context;
    struct cluster *cluster = factory->cluster;

    if (factory->still_count > 0) {
        return;
    }
    if (factory_dormant_count(factory) == 0 && tally_total(&cluster->tally) == 0) {
        close_down(factory);
        return;
    }
    make_jobs(factory);
    (void)jobs_announce(factory->schedd, cluster, factory_next_proc(factory), NULL);
}

void factory_note_change(struct factory *factory)
{
    if (factory != NULL) {
        timer_soon(factory->work);
    }
}

void factory_keep_still(struct factory *factory, bool is_still)
{
    factory->still_count += is_still ? 1 : -1;
    factory_note_change(factory);
}

static struct factory *add_factory(struct schedd *schedd, struct cluster *cluster,
                                   struct classad *state, struct classad *edits)
{
    struct factory *factory = NEW(struct factory);
    const struct job_id next = { cluster->id,
                                 (int32_t)classad_integer(state, "JobMaterializeNextProcId", 0) };
    const int32_t total = (int32_t)classad_integer(state, "JobFactoryTotalProcs", 0);

    *factory = (struct factory){
        .schedd = schedd,
        .cluster = cluster,
        .stock = stock_new(schedd->store, next, total, work, factory),
        .state = classad_ref(state),
        .edits = classad_ref(edits),
        .work = timer_new(work, factory),
    };
    classad_set_parent(edits, cluster->ad);
    classad_set_parent(state, edits);
    queue_set_factory(&schedd->queue, cluster, factory);
    return factory;
}

void factory_restore(struct schedd *schedd, struct cluster *cluster, struct classad *state,
                     struct classad *edits)
{
    factory_note_change(add_factory(schedd, cluster, state, edits));
}

void factory_begin(struct schedd *schedd, struct cluster *cluster)
{
    AUTO(classad) *state = classad_new();
    AUTO(classad) *edits = classad_new();

    /* With a value of its own for each, none can come from its user. */
    classad_set_integer(state, "JobMaterializePaused", MODE_RUNNING);
    classad_set_integer(state, "JobMaterializePrioShift", 0);
    classad_set_boolean(state, "JobMaterializeReleased", false);
    (void)add_factory(schedd, cluster, state, edits);
}

int factory_add(struct factory *factory, struct classad *job, char **warning, struct error *error)
{
    const int32_t proc = stock_total(factory->stock);

    if (proc == INT32_MAX - 1) {
        return error_set(error, "a cluster can have at most %d jobs", proc);
    }
    stock_add(factory->stock, job);
    return intake_job(factory->schedd, factory->cluster, proc, job, NULL, warning, error);
}

size_t factory_open(struct factory *factory, const struct sequel *logged)
{
    struct log_batch batch = { .logs = factory->schedd->logs,
                               .owner = factory->cluster->owner,
                               .written = logged };
    AUTO_JOB_EVENTS events = { 0 };
    AUTO(classad) *event = classad_new();
    const struct expr *notes = classad_lookup(factory->state, "SubmitEventNotes");

    classad_set_integer(factory->state, "JobFactoryTotalProcs", stock_total(factory->stock));
    stock_seal(factory->stock);
    save(factory);

    classad_set_string(event, "SubmitHost", factory->schedd->daemon.address);
    if (notes != NULL) {
        classad_set(event, "LogNotes", notes);
    }
    job_events_add(&events, EVENT_CLUSTER_SUBMIT, event);
    job_logs_add(&batch, factory->cluster->ad, NULL, clock_wall_ms(), &events);
    job_logs_flush(&batch);
    store_then(factory->schedd->store, *logged);
    make_jobs(factory);
    return batch.written_count + 1;
}

bool factory_satisfies(const struct factory *factory, const struct expr *constraint)
{
    AUTO_REFERENCES read = REFERENCES_EMPTY;
    AUTO_MAP varying = { .ignores_case = true };

    if (factory_dormant_count(factory) == 0 || constraint == NULL) {
        return factory_dormant_count(factory) > 0;
    }
    references_add_expr(&read, constraint, factory->state);
    origin_get_varying(factory->cluster->ad, &varying);

    /* Whoever clears out idle jobs does not mean those that are not in the queue yet. */
    bool is_sure = !read.is_open && map_get(&read.own, "EnteredCurrentStatus") == NULL &&
                   (is_paused(factory) || map_get(&read.own, "JobStatus") == NULL);

    MAP_FOREACH(name, &read.own) {
        is_sure &= map_get(&varying, map_key(name)) == NULL;
    }
    return is_sure && expr_holds(constraint, factory->state, NULL);
}

bool factory_remove(struct factory *factory, const struct classad *details)
{
    (void)details;
    classad_set_integer(factory->state, "JobMaterializePaused", MODE_REMOVED);
    store_drop_dormant(factory->schedd->store, (struct job_id){ factory->cluster->id, INT32_MAX });
    save(factory);
    return true;
}

bool factory_hold(struct factory *factory, const struct classad *details)
{
    if (is_paused(factory)) {
        return false;
    }
    pause_making(factory, MODE_HELD, classad_string(details, "Reason", ""), HOLD_BY_USER);
    return true;
}

bool factory_release(struct factory *factory, const struct classad *details)
{
    /* Its jobs may have been submitted on hold. */
    const bool was_held =
        is_paused(factory) || classad_integer(factory->state, "JobStatus", 0) == JOB_HELD;

    if (is_paused(factory)) {
        log_event(factory, EVENT_FACTORY_RESUMED, details);
    }
    classad_set_integer(factory->state, "JobMaterializePaused", MODE_RUNNING);
    classad_set_boolean(factory->state, "JobMaterializeReleased", true);
    classad_set_integer(factory->state, "JobStatus", JOB_IDLE);
    classad_remove(factory->state, "HoldReason");
    classad_remove(factory->state, "HoldReasonCode");
    save(factory);
    return was_held;
}

bool factory_edit(struct factory *factory, const struct classad *details)
{
    struct error unused;

    if (admit_edited_size(factory->edits, details, &unused) < 0) {
        return false;
    }
    classad_update(factory->edits, details);
    if (classad_lookup(details, "JobPrio") != NULL) {
        classad_set_integer(factory->state, "JobMaterializePrioShift", 0);
    }
    save(factory);
    return true;
}

bool factory_shift_priority(struct factory *factory, const struct classad *details)
{
    const int64_t shift = classad_integer(factory->state, "JobMaterializePrioShift", 0) +
                          job_priority_within(classad_integer(details, "By", 0));

    classad_set_integer(factory->state, "JobMaterializePrioShift", job_priority_within(shift));
    save(factory);
    return true;
}
