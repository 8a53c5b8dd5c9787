/* query_queue.c - answering condor_q, in slices, and from the counts wherever those will do. */
#include <sys/param.h>

#include "daemons/schedd/claims.h"
#include "daemons/schedd/demand.h"
#include "daemons/schedd/factory.h"
#include "daemons/schedd/job_query.h"
#include "daemons/schedd/locals.h"
#include "daemons/schedd/packing.h"
#include "daemons/schedd/selection.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/match/reason.h"

enum detail {
    EACH_JOB,
    EACH_CLUSTER,
    TOTALS_ONLY,
    EACH_FACTORY,
};

/* The selected jobs of one cluster. */
struct summary {
    struct classad *first_ad; /* NULL while there are none */
    struct job_id first;
    int32_t last_proc;
    struct tally tally;
    int32_t next_proc; /* of its factory, or -1 */
};

struct queue_query {
    const struct schedd *schedd;
    struct reply *reply;
    struct query query;
    struct selection selection;
    struct job_view view;
    enum detail detail;
    const struct owner *caller; /* NULL if they have never submitted */
    struct summary summary;
    struct tally total;
};

static const char *const status_names[JOB_STATUS_COUNT] = {
    [JOB_IDLE] = "Idle",           [JOB_RUNNING] = "Running", [JOB_REMOVED] = "Removed",
    [JOB_COMPLETED] = "Completed", [JOB_HELD] = "Held",       [JOB_SUSPENDED] = "Suspended",
};

static void put_tally(struct classad *ad, const char *prefix, const struct tally *tally)
{
    for (int status = 0; status < JOB_STATUS_COUNT; status++) {
        if (status_names[status] != NULL) {
            AUTO_FREE char *name = xasprintf("%s%s", prefix, status_names[status]);

            classad_set_integer(ad, name, tally->of[status]);
        }
    }
}

/* Each part says how a repeat of the query would go on after it. */
static void send_part(struct queue_query *work, loop_fn *next)
{
    struct classad *header = reply_header(work->reply);
    const struct job_id id = work->summary.first_ad ? work->summary.first : work->selection.next;

    classad_set_integer(header, "ResumeClusterId", id.cluster);
    classad_set_integer(header, "ResumeProcId", id.proc);
    classad_set_integer(header, "ResumeLimit", MIN(work->query.room, INT32_MAX));
    put_tally(header, "Resume", &work->total);
    reply_send_part(work->reply, &work->query.body, next, work);
}

static int32_t resumed(const struct classad *header, const char *name, int32_t otherwise)
{
    AUTO_FREE char *attribute = xasprintf("Resume%s", name);
    const int64_t value = classad_integer(header, attribute, otherwise);

    return value >= 0 && value <= INT32_MAX ? (int32_t)value : otherwise;
}

static void resume(struct queue_query *work, const struct classad *header)
{
    work->selection.next =
        (struct job_id){ resumed(header, "ClusterId", 0), resumed(header, "ProcId", 0) };
    work->query.room = resumed(header, "Limit", INT32_MAX);
    for (int status = 0; status < JOB_STATUS_COUNT; status++) {
        if (status_names[status] != NULL) {
            work->total.of[status] = resumed(header, status_names[status], 0);
        }
    }
}

static void close_summary(struct queue_query *work)
{
    struct summary *summary = &work->summary;
    AUTO(classad) *first_ad = summary->first_ad;

    if (first_ad != NULL && work->query.room > 0) {
        tally_add(&work->total, &summary->tally);
        if (work->detail == EACH_CLUSTER) {
            (void)job_view_of(&work->view, first_ad);
            job_view_set_next_proc(&work->view, summary->next_proc);
            put_tally(work->view.ad, "", &summary->tally);
            classad_set_integer(work->view.ad, "FirstProcId", summary->first.proc);
            classad_set_integer(work->view.ad, "LastProcId", summary->last_proc);
            job_view_add(&work->view, &work->query);
        }
    }
    *summary = (struct summary){ 0 };
}

static int32_t next_proc_of(const struct cluster *cluster)
{
    return cluster->factory ? factory_next_proc(cluster->factory) : -1;
}

static void summarise(struct queue_query *work, const struct job *job, struct classad *ad)
{
    const struct cluster *cluster = job->cluster;
    struct summary *summary = &work->summary;

    if (summary->first_ad == NULL || summary->first.cluster != cluster->id) {
        close_summary(work);
        summary->first_ad = classad_ref(ad);
        summary->first = job_id(job);
        summary->next_proc = next_proc_of(cluster);
    }
    if (work->query.constraint == NULL && selection_covers(&work->selection, cluster)) {
        summary->tally = cluster->tally;
        summary->last_proc = cluster_last_proc(cluster);
        selection_skip_cluster(&work->selection);
    } else {
        summary->tally.of[job->status]++;
        summary->last_proc = job->proc;
    }
}

static int64_t count_dormant(const struct queue_query *work)
{
    int64_t count = 0;

    SELECTION_FOREACH_FACTORY(cluster, &work->selection, &work->schedd->queue) {
        if (factory_satisfies(cluster->factory, work->query.constraint)) {
            count += factory_dormant_count(cluster->factory);
        }
    }
    return count;
}

static void finish(struct queue_query *work)
{
    struct classad *header = reply_header(work->reply);

    close_summary(work);
    classad_set_string(header, "Name", work->schedd->daemon.name);
    classad_set_string(header, "MyAddress", work->schedd->daemon.address);
    put_tally(header, "", &work->total);
    classad_set_integer(header, "Unmaterialized", count_dormant(work));
    put_tally(header, "All", &work->schedd->queue.tally);
    put_tally(header, "My", work->caller ? &work->caller->tally : &(struct tally){ 0 });
    reply_finish(work->reply, &work->query.body);
    job_view_release(&work->view);
    selection_release(&work->selection);
    query_release(&work->query);
    free(work);
}

static const char *refusal_of(const struct schedd *schedd, const struct job *job)
{
    if (job->is_local && job->status == JOB_IDLE) {
        return locals_refusal(schedd->locals, job);
    }
    return job->autocluster ? job->autocluster->refusal : NULL;
}

/* Why the negotiator hears of no jobs from this schedd, in the form of its verdicts; or NULL. */
static struct classad *verdict_on_self(const struct schedd *schedd)
{
    const char *cause = schedd->is_stopping                ? "it is shutting down"
                        : claims_room(schedd->claims) <= 0 ? "it has reached MAX_JOBS_RUNNING"
                        : !demand_is_heard(schedd->demand) ? "it cannot reach the negotiator"
                                                           : NULL;

    if (cause == NULL) {
        return NULL;
    }

    struct classad *verdict = classad_new();

    classad_set_string(verdict, "WaitReason", wait_reason_name(WAIT_SCHEDD));
    classad_set_string(verdict, "WaitReasonDetail", cause);
    return verdict;
}

static void consider(struct queue_query *work, struct job *job, struct classad *own_verdict)
{
    AUTO(classad) *sifted = sieve_job(&work->view.sieve, job);

    if (job_view_reads_reasons(&work->view)) {
        job_view_set_refusal(&work->view, refusal_of(work->schedd, job));
        job_view_set_verdict(&work->view, job, own_verdict);
    }
    job_view_set_next_proc(&work->view, next_proc_of(job->cluster));
    if (!query_admits(&work->query, job_view_of(&work->view, sifted))) {
        return;
    }

    const bool needs_all = work->view.shows_all && work->detail != TOTALS_ONLY;
    struct classad *ad = needs_all ? job_unpack(job)->ad : sifted;

    if (work->detail == EACH_JOB) {
        work->total.of[job->status]++;
        (void)job_view_of(&work->view, ad);
        job_view_add(&work->view, &work->query);
    } else {
        summarise(work, job, ad);
    }
}

static void answer_slice(void *context)
{
    struct queue_query *work = context;
    struct query *query = &work->query;
    AUTO(classad) *own_verdict = verdict_on_self(work->schedd);

    query_begin_slice(query);
    while (query->room > 0 && reply_is_wanted(work->reply)) {
        if (query_slice_is_over(query)) {
            send_part(work, answer_slice);
            return;
        }

        struct job *job = selection_next(&work->selection, &work->schedd->queue);

        if (job == NULL) {
            break;
        }
        consider(work, job, own_verdict);
    }
    finish(work);
}

static void add_factory(struct queue_query *work, const struct cluster *cluster)
{
    const struct tally *tally = &cluster->tally;
    AUTO(classad) *ad = classad_new();

    classad_set_parent(ad, factory_ad(cluster->factory));
    classad_hide(ad, "GlobalJobId");
    classad_set_integer(ad, "JobsPresent", tally_total(tally));
    classad_set_integer(ad, "JobsIdle", tally->of[JOB_IDLE]);
    classad_set_integer(ad, "JobsRunning", tally->of[JOB_RUNNING]);
    classad_set_integer(ad, "JobsHeld", tally->of[JOB_HELD]);
    if (query_admits(&work->query, ad)) {
        tally_add(&work->total, tally);
        query_add(&work->query, ad);
    }
}

static void answer_with_factories(void *context)
{
    struct queue_query *work = context;
    struct query *query = &work->query;
    struct job_id *next = &work->selection.next;
    const struct cluster *cluster = NULL;

    query_begin_slice(query);
    while (
        query->room > 0 && reply_is_wanted(work->reply) &&
        (cluster = selection_factory_from(&work->selection, &work->schedd->queue, next->cluster))) {
        if (query_slice_is_over(query)) {
            send_part(work, answer_with_factories);
            return;
        }
        add_factory(work, cluster);
        next->cluster = cluster->id + 1;
    }
    finish(work);
}

static enum detail read_detail(struct query *query, const struct classad *header)
{
    const char *summary = classad_string(header, "Summary", "");

    if (text_equal(summary, "factories")) {
        return EACH_FACTORY;
    }
    if (!text_equal(summary, "clusters")) {
        return text_equal(summary, "totals") ? TOTALS_ONLY : EACH_JOB;
    }
    if (query->projection.count > 0) {
        strings_add(&query->projection, "FirstProcId");
        strings_add(&query->projection, "LastProcId");
        for (int status = 0; status < JOB_STATUS_COUNT; status++) {
            if (status_names[status] != NULL) {
                strings_add(&query->projection, status_names[status]);
            }
        }
    }
    return EACH_CLUSTER;
}

int handle_query_jobs(struct request *request, struct error *error)
{
    static const struct owner nobody;
    const struct schedd *schedd = request->context;
    struct queue_query *work = NEW(struct queue_query);

    (void)error;
    work->schedd = schedd;
    work->reply = request_defer(request);
    work->caller = map_get(&schedd->queue.owners, request->peer->user);
    query_read(&work->query, request->header);
    selection_read(&work->selection, request->header);
    selection_narrow(&work->selection, work->query.constraint);
    if (classad_lookup(request->header, "ResumeClusterId") != NULL) {
        resume(work, request->header);
    }
    work->detail = read_detail(&work->query, request->header);
    work->view = job_view_new(&work->query, request->header);
    if (classad_boolean(request->header, "Mine", false) &&
        !schedd_is_super_user(schedd, request->peer)) {
        work->selection.only = work->caller ? work->caller : &nobody;
        classad_set_string(reply_header(work->reply), "MyOwner", request->peer->account.name);
    }
    if (work->detail == TOTALS_ONLY && work->query.constraint == NULL && work->query.room > 0 &&
        selection_names_all(&work->selection)) {
        work->total = work->selection.only ? work->selection.only->tally : schedd->queue.tally;
        finish(work);
    } else {
        (work->detail == EACH_FACTORY ? answer_with_factories : answer_slice)(work);
    }
    return 0;
}
