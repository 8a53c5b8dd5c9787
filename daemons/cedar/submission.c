#include "daemons/cedar/submission.h"

#include <string.h>

#include "daemons/cedar/digest.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/run.h"
#include "lib/submit/spooling.h"

#define MEMORY_TRANSFORM "TransformBody_RequestMemory"
#define RECORD_SEPARATOR "\x1e"

struct submission {
    struct session *session;
    struct buffer slice; /* of ads that have yet to go to the schedd */
    struct classad *grant;

    /* Of the cluster that was begun last. */
    struct classad *cluster;
    size_t cluster_bytes;
    int32_t job_count;
    bool has_sent_cluster;
    struct spooling spooling; /* has no folder unless the jobs wait for their inputs */
    struct digest digest;

    struct classad *job; /* NULL between jobs */
    size_t job_bytes;
};

struct submission *submission_new(struct session *session)
{
    struct submission *submission = NEW(struct submission);

    submission->session = session;
    return submission;
}

static void forget_cluster(struct submission *submission)
{
    classad_unref(submission->grant);
    classad_unref(submission->cluster);
    classad_unref(submission->job);
    spooling_release(&submission->spooling);
    free(submission->digest.text);
    buffer_release(&submission->digest.rows);
    *submission = (struct submission){ .session = submission->session, .slice = submission->slice };
}

void submission_free(struct submission *submission)
{
    if (submission != NULL) {
        forget_cluster(submission);
        buffer_release(&submission->slice);
        free(submission);
    }
}

int32_t submission_cluster(const struct submission *submission)
{
    return submission->grant ? job_id_of(submission->grant).cluster : -1;
}

static struct classad *send_slice(struct submission *submission, bool commits, struct error *error)
{
    AUTO(classad) *request = message_header("submit-jobs");

    classad_set_boolean(request, "Commit", commits);

    struct classad *reply = session_call(submission->session, request, &submission->slice, error);

    buffer_truncate(&submission->slice, 0);
    return reply;
}

static int flush(struct submission *submission, struct error *error)
{
    AUTO(classad) *reply = send_slice(submission, false, error);

    return reply ? 0 : -1;
}

/* A program gives each job a status, and its cluster none. */
static int settle_cluster(struct submission *submission, const struct classad *first_job,
                          struct error *error)
{
    if (classad_lookup(first_job, "JobStatus") != NULL) {
        classad_set(submission->cluster, "JobStatus", classad_lookup(first_job, "JobStatus"));
    }
    if (classad_integer(first_job, "JobStatus", 0) != JOB_HELD ||
        classad_integer(first_job, "HoldReasonCode", 0) != HOLD_FOR_SPOOLING) {
        return 0;
    }
    submission->spooling.leaves_inputs = true;
    return spooling_begin(&submission->spooling, submission->session->daemon,
                          submission_cluster(submission), error);
}

/* `job` has the cluster's ad for its parent. */
static int send_job(struct classad *job, void *context, struct error *error)
{
    struct submission *submission = context;

    if (!submission->has_sent_cluster && settle_cluster(submission, job, error) < 0) {
        return -1;
    }
    classad_inherit(job, "ProcId");
    if (classad_lookup(job, "JobStatus") == classad_lookup(submission->cluster, "JobStatus")) {
        classad_inherit(job, "JobStatus");
    }

    AUTO(classad) *sent = submission->spooling.folder
                              ? spooling_add(&submission->spooling, job, error)
                              : classad_ref(job);

    if (sent == NULL) {
        return -1;
    }
    if (!submission->has_sent_cluster) {
        classad_encode(classad_parent(sent), CLASSAD_WHOLE, &submission->slice);
        submission->has_sent_cluster = true;
    }
    classad_encode(sent, CLASSAD_OWN, &submission->slice);
    return submission->slice.length >= FRAME_SLICE_BYTES ? flush(submission, error) : 0;
}

int submission_end_job(struct submission *submission, struct error *error)
{
    AUTO(classad) *job = TAKE(submission->job);

    return job ? send_job(job, submission, error) : 0;
}

int32_t submission_begin_job(struct submission *submission)
{
    classad_unref(submission->job);
    submission->job = classad_new();
    submission->job_bytes = 0;
    classad_set_parent(submission->job, submission->cluster);
    submission->job_count += submission->job_count < INT32_MAX;
    return submission->job_count - 1;
}

/* The jobs' folders in the spool have to be there before their first events are written. */
static int end_cluster(struct submission *submission, struct error *error)
{
    const struct session *session = submission->session;

    if (submission->digest.text != NULL && submission->job_count > 0) {
        return error_set(error, "a cluster cannot have both a digest and jobs of its own");
    }
    if (submission_end_job(submission, error) < 0 ||
        (submission->digest.text != NULL &&
         digest_expand(&submission->digest, session->config, submission->grant, submission->cluster,
                       send_job, submission, error) < 0)) {
        return -1;
    }
    if (submission->spooling.folder == NULL) {
        return 0;
    }
    return flush(submission, error) < 0
               ? -1
               : spooling_send(&submission->spooling, session->daemon, error);
}

int submission_begin_cluster(struct submission *submission, struct error *error)
{
    AUTO(classad) *request = message_header("submit-begin");

    if (submission->grant != NULL &&
        (end_cluster(submission, error) < 0 || flush(submission, error) < 0)) {
        return -1;
    }
    forget_cluster(submission);
    submission->cluster = classad_new();
    submission->grant = session_call(submission->session, request, NULL, error);
    return submission->grant ? 0 : -1;
}

static bool is_being_built(const struct submission *submission, int32_t proc)
{
    return submission->job != NULL && proc == submission->job_count - 1;
}

/* A program writes retry_request_memory and its kin as a transform for HTCondor's schedd to apply
 * at an eviction, a statement a record. Ours is given the request that it would set, unless that is
 * from the list RetryRequestMemory, which ours reads too. */
static void adopt_memory_retry(struct classad *ad)
{
    static const char statement[] = "SET RequestMemory ";
    const char *start = strstr(classad_string(ad, MEMORY_TRANSFORM, ""), statement);

    if (start != NULL && strstr(start, "RetryRequestMemory") == NULL) {
        AUTO_FREE char *line = xstrndup(start, strcspn(start, RECORD_SEPARATOR));
        struct error not_the_programs_own;

        (void)classad_set_text(ad, "RetryRequestMemoryMax", line + strlen(statement),
                               &not_the_programs_own);
    }
}

int submission_set(struct submission *submission, int32_t proc, const char *name,
                   const struct expr *value, struct error *error)
{
    const bool is_of_cluster = proc == WHOLE_CLUSTER;
    size_t *bytes = is_of_cluster ? &submission->cluster_bytes : &submission->job_bytes;

    if (is_of_cluster ? submission->has_sent_cluster : !is_being_built(submission, proc)) {
        return error_set(error, "%s comes too late: each ad has to be whole before the next job's",
                         name);
    }
    /* The schedd has the exact limit, and a lower one. */
    *bytes += strlen(name) + expr_length(value);
    if (*bytes > FRAME_LIMIT_BYTES / 4) {
        return error_set(error, "a job's ad is far over its limit; pass large data in a file");
    }

    struct classad *ad = is_of_cluster ? submission->cluster : submission->job;

    classad_set(ad, name, value);
    if (text_equal_nocase(name, MEMORY_TRANSFORM)) {
        adopt_memory_retry(ad);
    }
    return 0;
}

struct classad *submission_view(const struct submission *submission, int32_t proc)
{
    if (proc != WHOLE_CLUSTER && !is_being_built(submission, proc)) {
        return NULL;
    }

    struct classad *view =
        classad_flatten(proc == WHOLE_CLUSTER ? submission->cluster : submission->job);

    classad_set_string(view, "Owner", classad_string(submission->grant, "Owner", ""));
    classad_set_string(view, "User", classad_string(submission->grant, "User", ""));
    return view;
}

int64_t submission_take_items(struct submission *submission, const char *rows, size_t length)
{
    int64_t count = 0;

    buffer_truncate(&submission->digest.rows, 0);
    buffer_add(&submission->digest.rows, rows, length);
    for (size_t i = 0; i < length; i++) {
        count += rows[i] == '\n';
    }
    return count;
}

void submission_take_digest(struct submission *submission, const char *digest, int64_t limit)
{
    free(submission->digest.text);
    submission->digest.text = xstrdup(digest);
    classad_set_integer(submission->cluster, "JobMaterializeLimit", limit);
}

int submission_commit(struct submission *submission, char **warning, struct error *error)
{
    AUTO(classad) *reply =
        end_cluster(submission, error) < 0 ? NULL : send_slice(submission, true, error);

    if (reply == NULL) {
        return client_is_lost(submission->session->daemon)
                   ? error_prefix(error, "see condor_q before you submit again")
                   : -1;
    }
    if (classad_lookup(reply, "Warning") != NULL) {
        *warning = xstrdup(classad_string(reply, "Warning", ""));
    }
    return 0;
}
