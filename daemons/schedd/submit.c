#include "daemons/schedd/submit.h"

#include <errno.h>
#include <sys/param.h>

#include "daemons/schedd/admission.h"
#include "daemons/schedd/demand.h"
#include "daemons/schedd/factory.h"
#include "daemons/schedd/intake.h"
#include "daemons/schedd/jobs.h"
#include "daemons/schedd/origin.h"
#include "daemons/schedd/packing.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/resources.h"

enum {
    ID_BLOCK = 100,
    HIGHEST_CLUSTER_ID = INT32_MAX - 2 * ID_BLOCK,
    CLUSTER_LIMIT = 100000, /* in one submit */
    ANNOUNCE_SLICE_JOBS = 1000,
};

struct submission {
    struct schedd *schedd;
    ARRAY(struct cluster *) clusters; /* until the commit */
    struct map varying;               /* of the last */
    int64_t job_count;
    size_t unpaced_bytes; /* staged since a reply last waited for the store */
    char *warning;

    struct reply *reply; /* after it */
    size_t waits;        /* sequels that have yet to run */
};

void submit_reserve_ids(struct schedd *schedd)
{
    classad_set_integer(schedd->settings, "ReservedClusterId",
                        schedd->last_cluster_id + (schedd->is_exiting ? 0 : ID_BLOCK));
    store_put_settings(schedd->store, schedd->settings);
}

static void send_reply(void *context, struct job_id job, const char *failure)
{
    (void)job;
    (void)failure;
    reply_finish(context, NULL);
}

static void reply_after_commit(const struct schedd *schedd, struct request *request)
{
    store_then(schedd->store,
               (struct sequel){ .run = send_reply, .context = request_defer(request) });
}

static void describe_pool(const struct schedd *schedd, struct classad *answer)
{
    const struct classad *profile = demand_pool_profile(schedd->demand);
    const char *commands = config_text(schedd->daemon.config, "EXTENDED_SUBMIT_COMMANDS");

    if (commands != NULL) {
        classad_set_string(answer, "ExtendedSubmitCommands", commands);
    }
    if (profile == NULL) {
        return;
    }
    CLASSAD_FOREACH(fact, profile, CLASSAD_WHOLE) {
        if (text_after(fact.name, "Largest") || text_equal(fact.name, "CustomResources")) {
            classad_set(answer, fact.name, fact.expr);
        }
    }
}

/* The cluster begun last gets no more jobs. */
static void end_cluster(struct submission *submission)
{
    const size_t count = submission->clusters.count;

    if (count > 0 && submission->clusters.items[count - 1]->ad != NULL) {
        origin_put_varying(&submission->varying, submission->clusters.items[count - 1]->ad);
    }
    map_release(&submission->varying);
    submission->varying.ignores_case = true;
}

static int begin_cluster(struct request *request, struct error *error)
{
    struct schedd *schedd = request->context;
    struct visitor *visitor = visitor_of(request->channel);
    const struct peer *peer = request->peer;
    struct classad *answer = reply_header(request->reply);

    if (site_check_job_owner(&schedd->daemon.site, &peer->account, error) < 0 ||
        site_check_person(&schedd->daemon.site, peer->account.name, error) < 0) {
        return error_prefix(error, "%s cannot submit", peer->user);
    }
    if (schedd->is_exiting) {
        error_format(error, EAGAIN, "the schedd is stopping");
        return -1;
    }
    if (schedd->last_cluster_id >= HIGHEST_CLUSTER_ID) {
        return error_set(error, "the schedd has run out of cluster ids");
    }
    if (visitor->submission == NULL) {
        visitor->submission = NEW(struct submission);
        visitor->submission->schedd = schedd;
    }
    if (visitor->submission->clusters.count >= CLUSTER_LIMIT) {
        return error_set(error, "one submit can make at most %d clusters", CLUSTER_LIMIT);
    }

    struct owner *owner = queue_owner(&schedd->queue, peer->account.name, peer->user);
    const int32_t id =
        (int32_t)MAX(schedd->last_cluster_id + 1,
                     config_integer(schedd->daemon.config, "SCHEDD_CLUSTER_INITIAL_VALUE"));

    schedd->last_cluster_id = id;
    end_cluster(visitor->submission);
    ARRAY_PUSH(&visitor->submission->clusters, queue_add_cluster(&schedd->queue, id, owner));
    classad_set_integer(answer, "ClusterId", id);
    classad_set_string(answer, "Owner", owner->account);
    classad_set_string(answer, "User", owner->user);
    classad_set_integer(answer, "MostJobs",
                        config_integer(schedd->daemon.config, "MAX_JOBS_PER_SUBMISSION"));
    describe_pool(schedd, answer);
    /* The id is safe before its jobs are acknowledged, since commits are in order. */
    if (id > classad_integer(schedd->settings, "ReservedClusterId", 0)) {
        submit_reserve_ids(schedd);
    }
    return 0;
}

static int check_limits(const struct submission *submission, const struct owner *owner,
                        struct error *error)
{
    struct config *config = submission->schedd->daemon.config;
    const long long per_submit =
        MIN(config_integer(config, "MAX_JOBS_PER_SUBMISSION"), INT32_MAX / 2);
    const long long per_owner = config_integer(config, "MAX_JOBS_PER_OWNER");
    const long long in_all = config_integer(config, "MAX_JOBS_SUBMITTED");

    if (submission->job_count > per_submit) {
        return error_set(error, "one submit can have at most %lld jobs (MAX_JOBS_PER_SUBMISSION)",
                         per_submit);
    }
    if (owner->job_count > per_owner) {
        return error_set(error, "%s can have at most %lld jobs in the queue (MAX_JOBS_PER_OWNER)",
                         owner->account, per_owner);
    }
    if (submission->schedd->queue.job_count > in_all) {
        return error_set(error,
                         "the queue can hold at most %lld jobs (MAX_JOBS_SUBMITTED); try later, or "
                         "with max_idle",
                         in_all);
    }
    return 0;
}

static int stage_ad(struct submission *submission, struct cluster *cluster, struct message *message,
                    struct error *error)
{
    struct schedd *schedd = submission->schedd;
    const char *start = message->body;
    AUTO(classad) *ad = message_next_ad(message, error);

    if (ad == NULL || admission_check_size(message->body - start, error) < 0) {
        return -1;
    }
    if (cluster->ad == NULL) {
        cluster->ad = classad_ref(ad);
        if (job_wants_factory(ad)) {
            factory_begin(schedd, cluster);
        }
        return admit_cluster(cluster, schedd->daemon.name, clock_wall_ms(), error);
    }

    const struct job_id id = { cluster->id, (int32_t)cluster->jobs.count };
    const int status =
        cluster->factory
            ? factory_add(cluster->factory, ad, &submission->warning, error)
            : intake_job(schedd, cluster, id.proc, ad, NULL, &submission->warning, error);

    if (status < 0 || origin_note_varying(&submission->varying, ad, error) < 0) {
        return -1;
    }
    if (cluster->factory == NULL) {
        classad_inherit(ad, "ProcId"); /* its key says that */
        store_put_job(schedd->store, id, ad);
        (void)queue_add_job(&schedd->queue, cluster, id.proc, ad);
        submission->job_count++;
        queue_pack_jobs(&schedd->queue); /* so that the next is decoded into the same memory */
    }
    return 0;
}

static void discard(struct schedd *schedd, struct cluster *cluster)
{
    if (cluster->factory != NULL) {
        factory_abort(cluster->factory);
    }
    if (cluster->jobs.count > 0) {
        store_drop_jobs(schedd->store, (struct job_id){ cluster->id, WHOLE_CLUSTER });
    }
    queue_discard_cluster(&schedd->queue, cluster);
}

static void on_wait_over(void *context, struct job_id job, const char *failure)
{
    struct submission *submission = context;

    (void)job;
    if (failure != NULL) {
        classad_set_string(reply_header(submission->reply), "Warning", failure);
    }
    if (--submission->waits == 0) {
        reply_finish(submission->reply, NULL);
        free(submission);
    }
}

/* Each slice follows the commit of the one before, and the last commit ends the cluster's wait. */
static void announce_slice(void *context, struct job_id id, const char *failure)
{
    struct submission *submission = context;
    struct schedd *schedd = submission->schedd;
    struct cluster *cluster = queue_find_cluster(&schedd->queue, id.cluster);
    const struct sequel written = { .run = on_wait_over, .context = submission };

    if (cluster == NULL || (size_t)cluster->announced >= cluster->jobs.count) {
        on_wait_over(submission, id, failure);
        return;
    }

    const size_t end = MIN((size_t)cluster->announced + ANNOUNCE_SLICE_JOBS, cluster->jobs.count);

    submission->waits += jobs_announce(schedd, cluster, (int32_t)end, &written);
    store_then(schedd->store, (struct sequel){ announce_slice, submission, id });
}

static void commit(struct submission *submission, struct reply *reply)
{
    struct schedd *schedd = submission->schedd;

    end_cluster(submission);
    submission->reply = reply;
    submission->waits = 1;
    if (submission->warning != NULL) {
        classad_set_string(reply_header(reply), "Warning", submission->warning);
        free(TAKE(submission->warning));
    }
    ARRAY_FOREACH(item, &submission->clusters) {
        struct cluster *cluster = *item;
        const int64_t count = cluster->factory ? factory_dormant_count(cluster->factory)
                                               : (int64_t)cluster->jobs.count;

        if (count == 0) {
            discard(schedd, cluster);
            continue;
        }
        classad_set_integer(cluster->ad, "TotalSubmitProcs", count);
        store_put_cluster(schedd->store, cluster->id, cluster->ad);
        queue_commit_cluster(&schedd->queue, cluster);
        if (cluster->factory != NULL) {
            submission->waits += factory_open(
                cluster->factory, &(struct sequel){ .run = on_wait_over, .context = submission });
        }
        submission->waits++;
        announce_slice(submission, (struct job_id){ cluster->id, WHOLE_CLUSTER }, NULL);
    }
    ARRAY_RELEASE(&submission->clusters);
    timer_soon(schedd->figures);
    on_wait_over(submission, (struct job_id){ 0 }, NULL);
}

static void close_receipt(void *context, struct job_id job, const char *failure)
{
    (void)job;
    (void)failure;
    receipt_close(context);
}

static void note_outcome(struct schedd *schedd, struct receipt *receipt, int32_t queued_cluster)
{
    AUTO(classad) *outcome = classad_new();

    classad_set_integer(outcome, "ClusterId", queued_cluster);
    receipt_note(receipt, outcome);
    store_then(schedd->store, (struct sequel){ .run = close_receipt, .context = receipt });
}

static int commit_with_receipt(struct request *request, int32_t cluster, struct error *error)
{
    struct schedd *schedd = request->context;
    struct receipt *receipt = NULL;

    if (receipt_open(schedd->receipts, request, &receipt, error) < 0) {
        return -1;
    }
    if (receipt_progress(receipt) != NULL) {
        receipt_close(receipt);
        return error_set(error, "this submit has been settled already");
    }
    note_outcome(schedd, receipt, cluster);
    commit(TAKE(visitor_of(request->channel)->submission), request_defer(request));
    return 0;
}

static int take_jobs(struct request *request, struct error *error)
{
    struct visitor *visitor = visitor_of(request->channel);
    struct submission *submission = visitor->submission;

    if (submission == NULL) {
        return error_set(error, "there is no submit to add jobs to");
    }
    if (store_check_room(submission->schedd->store, true, error) < 0) {
        return -1;
    }

    struct cluster *cluster = submission->clusters.items[submission->clusters.count - 1];

    submission->unpaced_bytes += request->message->end - request->message->body;
    for (unsigned count = 1; message_has_more(request->message); count++) {
        if (stage_ad(submission, cluster, request->message, error) < 0 ||
            (count % ANNOUNCE_SLICE_JOBS == 0 &&
             check_limits(submission, cluster->owner, error) < 0)) {
            return -1;
        }
    }
    if (check_limits(submission, cluster->owner, error) < 0) {
        return -1;
    }
    if (classad_boolean(request->header, "Commit", false)) {
        return commit_with_receipt(request, cluster->id, error);
    }
    if (submission->unpaced_bytes >= FRAME_SLICE_BYTES) {
        submission->unpaced_bytes = 0;
        reply_after_commit(submission->schedd, request);
    }
    return 0;
}

void submission_abort(struct submission *submission)
{
    if (submission == NULL) {
        return;
    }
    ARRAY_FOREACH(cluster, &submission->clusters) {
        discard(submission->schedd, *cluster);
    }
    ARRAY_RELEASE(&submission->clusters);
    map_release(&submission->varying);
    free(submission->warning);
    free(submission);
}

static int abort_if_failed(struct request *request, int status)
{
    if (status < 0) {
        submission_abort(TAKE(visitor_of(request->channel)->submission));
    }
    return status;
}

int handle_submit_begin(struct request *request, struct error *error)
{
    return abort_if_failed(request, begin_cluster(request, error));
}

int handle_submit_jobs(struct request *request, struct error *error)
{
    return abort_if_failed(request, take_jobs(request, error));
}

int handle_submit_confirm(struct request *request, struct error *error)
{
    struct schedd *schedd = request->context;
    struct receipt *receipt = NULL;

    if (receipt_open(schedd->receipts, request, &receipt, error) < 0) {
        return -1;
    }

    const struct classad *outcome = receipt_progress(receipt);
    const int32_t id = outcome ? job_id_of(outcome).cluster : 0;
    const struct cluster *cluster = queue_find_cluster(&schedd->queue, id);
    const struct sequel answer = { .run = send_reply, .context = request_defer(request) };

    classad_set_boolean(reply_header(answer.context), "IsQueued", id > 0);
    if (outcome == NULL) {
        note_outcome(schedd, receipt, 0);
    } else {
        receipt_close(receipt);
    }
    if (cluster != NULL && tally_total(&cluster->tally) > 0 &&
        !classad_boolean(request->header, "IsHurried", false)) {
        job_logs_then(schedd->logs, job_unpack(cluster->jobs.items[cluster_last_proc(cluster)]),
                      answer);
    } else {
        store_then(schedd->store, answer);
    }
    return 0;
}
