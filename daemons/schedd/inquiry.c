#include "daemons/schedd/inquiry.h"

#include <limits.h>

#include "daemons/schedd/claims.h"
#include "daemons/schedd/life.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/run.h"
#include "lib/job/visit.h"

enum {
    PATIENCE_S = 10,
    LONGEST_ID = 100,
    LONGEST_ARGUMENT = VISIT_LINE_BYTES + 1, /* the starter refuses a line that was cut here */
};

/* What either side sent is taken by its value, and only if that is of the kind expected. */
struct field {
    const char *name; /* NULL ends a list */
    enum value_type type;
    size_t most_bytes; /* of a string */
};

struct topic {
    const char *notice;
    const char *privilege; /* completes "only its owner may" */
    const char *remedy;    /* for a job on the submit host */
    const char *knob;      /* has to hold of the job; may be NULL */
    const struct field *question;
    const struct field *answer;
};

#define TEXT(name, most)                                                                           \
    {                                                                                              \
        name, VALUE_STRING, most                                                                   \
    }
#define INTEGER(name)                                                                              \
    {                                                                                              \
        name, VALUE_INTEGER, 0                                                                     \
    }
#define BOOLEAN(name)                                                                              \
    {                                                                                              \
        name, VALUE_BOOLEAN, 0                                                                     \
    }

static const struct field tail_question[] = {
    INTEGER("Stream"),
    INTEGER("Offset"),
    TEXT("File", PATH_MAX),
    TEXT("Follower", LONGEST_ID),
    { 0 },
};
static const struct field tail_answer[] = {
    INTEGER("Offset"),
    BOOLEAN("IsAtEnd"),
    BOOLEAN("HasExited"),
    { 0 },
};
static const struct topic tail = {
    "peek", "read its files", "read its files there", NULL, tail_question, tail_answer,
};

static const struct field visit_question[] = {
    TEXT("Visit", LONGEST_ID),
    TEXT("Verb", LONGEST_ID),
    TEXT("Line", LONGEST_ARGUMENT),
    TEXT("Shells", LONGEST_ARGUMENT),
    TEXT("Term", LONGEST_ID),
    TEXT("SshKey", LONGEST_ARGUMENT),
    TEXT("SshPublicKey", LONGEST_ARGUMENT),
    BOOLEAN("WantsSsh"),
    INTEGER("Rows"),
    INTEGER("Columns"),
    INTEGER("Offset"),
    BOOLEAN("IsLast"),
    { 0 },
};
static const struct field visit_answer[] = {
    TEXT("RemoteHost", LONGEST_REASON),
    BOOLEAN("IsOpen"),
    INTEGER("Offset"),
    INTEGER("Stream"),
    INTEGER("ExitCode"),
    { 0 },
};
static const struct topic visit = {
    "visit",        "enter it",   "start a shell there", "SCHEDD_ENABLE_SSH_TO_JOB",
    visit_question, visit_answer,
};

static const struct field any_answer[] = {
    TEXT("Unavailable", LONGEST_REASON),
    TEXT("Failure", LONGEST_REASON),
    { 0 },
};

struct inquiries {
    struct map waiting; /* of struct inquiry, by its key */
    int64_t serial;
};

struct inquiry {
    struct inquiries *all;
    const struct topic *topic;
    char *key;
    const struct claim *claim; /* only to be compared, since it may be gone */
    int64_t run;
    struct reply *reply;
    struct timer *patience;
};

static char *key_for(int64_t serial)
{
    return xasprintf("%lld", (long long)serial);
}

static void finish(struct inquiry *inquiry, const struct buffer *bytes)
{
    classad_set_integer(reply_header(inquiry->reply), "NumShadowStarts", inquiry->run);
    classad_set_boolean(reply_header(inquiry->reply), "IsRunning", true);
    reply_finish(inquiry->reply, bytes);
    map_remove(&inquiry->all->waiting, inquiry->key);
    timer_free(inquiry->patience);
    free(inquiry->key);
    free(inquiry);
}

static void on_silence(void *context)
{
    struct inquiry *inquiry = context;

    classad_set_string(reply_header(inquiry->reply), "Unavailable", "its starter does not answer");
    finish(inquiry, NULL);
}

static void copy_fields(struct classad *to, const struct classad *from, const struct field *field)
{
    for (; field->name != NULL; field++) {
        const struct value value = classad_evaluate(from, field->name, NULL);

        if (value.type != field->type) {
            continue;
        }

        AUTO_FREE char *cut =
            value.type == VALUE_STRING ? xstrndup(value.string, field->most_bytes) : NULL;
        AUTO(expr) *literal = expr_from_value(cut ? value_string(cut) : value);

        classad_set(to, field->name, literal);
    }
}

static struct buffer body_of(const struct request *request)
{
    const struct message *message = request->message;

    return (struct buffer){ .data = (char *)message->body, .length = message->end - message->body };
}

int handle_inquiry_answer(struct request *request, struct error *error)
{
    AUTO_FREE char *key = key_for(classad_integer(request->header, "Serial", 0));
    struct inquiry *inquiry = map_get(&claim_schedd(request->context)->inquiries->waiting, key);
    const struct buffer bytes = body_of(request);

    (void)error;
    if (inquiry != NULL && inquiry->claim == request->context) {
        copy_fields(reply_header(inquiry->reply), request->header, inquiry->topic->answer);
        copy_fields(reply_header(inquiry->reply), request->header, any_answer);
        finish(inquiry, &bytes);
    }
    return 0;
}

static void ask(struct inquiries *all, const struct topic *topic, const struct job *job,
                struct request *request)
{
    AUTO(classad) *question = message_header(topic->notice);
    const struct buffer bytes = body_of(request);
    struct inquiry *inquiry = NEW(struct inquiry);

    *inquiry = (struct inquiry){
        .all = all,
        .topic = topic,
        .key = key_for(++all->serial),
        .claim = job->claim,
        .run = run_id_of(job->ad).number,
        .reply = request_defer(request),
        .patience = timer_new(on_silence, inquiry),
    };
    map_put(&all->waiting, inquiry->key, inquiry);
    timer_after(inquiry->patience, INT64_C(1000) * PATIENCE_S);
    run_id_put(run_id_of(job->ad), question);
    classad_set_integer(question, "Serial", all->serial);
    copy_fields(question, request->header, topic->question);
    channel_send(claim_channel(job->claim), question, &bytes);
}

static const struct job *find_job(const struct queue *queue, struct job_id id)
{
    const struct cluster *cluster = queue_find_cluster(queue, id.cluster);

    if (id.proc == WHOLE_CLUSTER && cluster != NULL) {
        id.proc = (int32_t)cluster->first_proc;
    }
    return id.proc < 0 ? NULL : queue_find_job(queue, id);
}

static const char *state_of(const struct job *job)
{
    if (job == NULL) {
        return "it is not in the queue";
    }
    if (job->claim != NULL) {
        return life_has_started(job->ad) ? "its execute host is not connected"
                                         : "it has not started yet";
    }
    return job->status == JOB_IDLE   ? "it is idle"
           : job->status == JOB_HELD ? "it is held"
                                     : "it has ended";
}

static int judge(const struct topic *topic, const struct job *job, const struct request *request,
                 struct error *error)
{
    const struct schedd *schedd = request->context;
    const struct job_id id = job_id(job);
    AUTO(expr) *condition = topic->knob ? site_formula(&schedd->daemon.site, topic->knob) : NULL;

    if (!text_equal(job->cluster->owner->user, request->peer->user)) {
        return error_set(error, "job %d.%d is %s's, and only its owner may %s", id.cluster, id.proc,
                         job->cluster->owner->account, topic->privilege);
    }
    if (job->claim == NULL && job->status == JOB_RUNNING) {
        return error_set(error, "job %d.%d runs on the submit host; %s", id.cluster, id.proc,
                         topic->remedy);
    }
    if (condition != NULL && !expr_holds(condition, job->ad, NULL)) {
        return error_set(error, "the schedd does not allow that for this job (%s)", topic->knob);
    }
    if (body_of(request).length > VISIT_PIECE_BYTES) {
        return error_set(error, "a request can bring at most %d bytes", VISIT_PIECE_BYTES);
    }
    return 0;
}

static int inquire(const struct topic *topic, struct request *request, struct error *error)
{
    struct schedd *schedd = request->context;
    const struct job *job = find_job(&schedd->queue, job_id_of(request->header));
    struct classad *answer = reply_header(request->reply);

    if (job != NULL) {
        if (judge(topic, job, request, error) < 0) {
            return -1;
        }
        job_id_put(job_id(job), answer);
    }
    if (job != NULL && job->claim != NULL && claim_channel(job->claim) != NULL) {
        ask(schedd->inquiries, topic, job, request);
        return 0;
    }
    if (job != NULL && job->status == JOB_HELD &&
        classad_integer(job->ad, "HoldReasonCode", 0) != HOLD_FOR_SPOOLING) {
        classad_set_string(answer, "HoldReason", classad_string(job->ad, "HoldReason", ""));
    }
    classad_set_string(answer, "Unavailable", state_of(job));
    classad_set_boolean(answer, "IsRunning", job != NULL && job->claim != NULL);
    classad_set_boolean(answer, "IsOver",
                        job == NULL || job->status == JOB_COMPLETED || job->status == JOB_REMOVED);
    return 0;
}

int handle_tail_job(struct request *request, struct error *error)
{
    return inquire(&tail, request, error);
}

int handle_visit_job(struct request *request, struct error *error)
{
    return inquire(&visit, request, error);
}

struct inquiries *inquiries_new(void)
{
    return NEW(struct inquiries);
}
