#include "daemons/schedd/tail.h"

#include <limits.h>

#include "daemons/schedd/claims.h"
#include "daemons/schedd/life.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/run.h"

enum {
    PATIENCE_S = 10,
    LONGEST_FOLLOWER = 100
};

struct tails {
    struct map waiting; /* of struct tail, by its key */
    int64_t serial;
};

struct tail {
    struct tails *tails;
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

static void finish(struct tail *tail, const struct buffer *bytes)
{
    classad_set_integer(reply_header(tail->reply), "NumShadowStarts", tail->run);
    reply_finish(tail->reply, bytes);
    map_remove(&tail->tails->waiting, tail->key);
    timer_free(tail->patience);
    free(tail->key);
    free(tail);
}

static void on_silence(void *context)
{
    struct tail *tail = context;

    classad_set_string(reply_header(tail->reply), "Unavailable", "its starter does not answer");
    classad_set_boolean(reply_header(tail->reply), "IsRunning", true);
    finish(tail, NULL);
}

/* What the other side sent is taken by its value, and only if that is of the kind expected. */
static void copy_text(struct classad *to, const struct classad *from, const char *name, size_t most)
{
    const char *text = classad_string(from, name, NULL);

    if (text != NULL) {
        AUTO_FREE char *cut = xstrndup(text, most);

        classad_set_string(to, name, cut);
    }
}

int handle_peeked(struct request *request, struct error *error)
{
    const struct classad *header = request->header;
    const struct message *message = request->message;
    AUTO_FREE char *key = key_for(classad_integer(header, "Serial", 0));
    struct tail *tail = map_get(&claim_schedd(request->context)->tails->waiting, key);
    const struct buffer bytes = { .data = (char *)message->body,
                                  .length = message->end - message->body };

    (void)error;
    if (tail == NULL || tail->claim != request->context) {
        return 0;
    }

    struct classad *answer = reply_header(tail->reply);

    classad_set_boolean(answer, "IsRunning", true);
    classad_set_integer(answer, "Offset", classad_integer(header, "Offset", 0));
    classad_set_boolean(answer, "IsAtEnd", classad_boolean(header, "IsAtEnd", true));
    classad_set_boolean(answer, "HasExited", classad_boolean(header, "HasExited", false));
    copy_text(answer, header, "Unavailable", LONGEST_REASON);
    copy_text(answer, header, "Failure", LONGEST_REASON);
    finish(tail, &bytes);
    return 0;
}

static void ask(struct tails *tails, const struct job *job, struct request *request)
{
    AUTO(classad) *question = message_header("peek");
    struct tail *tail = NEW(struct tail);

    *tail = (struct tail){
        .tails = tails,
        .key = key_for(++tails->serial),
        .claim = job->claim,
        .run = run_id_of(job->ad).number,
        .reply = request_defer(request),
        .patience = timer_new(on_silence, tail),
    };
    map_put(&tails->waiting, tail->key, tail);
    timer_after(tail->patience, INT64_C(1000) * PATIENCE_S);
    run_id_put(run_id_of(job->ad), question);
    classad_set_integer(question, "Serial", tails->serial);
    classad_set_integer(question, "Stream", classad_integer(request->header, "Stream", 0));
    classad_set_integer(question, "Offset", classad_integer(request->header, "Offset", 0));
    copy_text(question, request->header, "File", PATH_MAX);
    copy_text(question, request->header, "Follower", LONGEST_FOLLOWER);
    channel_send(claim_channel(job->claim), question, NULL);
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

int handle_tail_job(struct request *request, struct error *error)
{
    struct schedd *schedd = request->context;
    const struct job *job = find_job(&schedd->queue, job_id_of(request->header));
    struct classad *answer = reply_header(request->reply);

    if (job != NULL) {
        const struct job_id id = job_id(job);

        if (!text_equal(job->cluster->owner->user, request->peer->user)) {
            return error_set(error, "job %d.%d is %s's, and only its owner may read its files",
                             id.cluster, id.proc, job->cluster->owner->account);
        }
        if (job->claim == NULL && job->status == JOB_RUNNING) {
            return error_set(error, "job %d.%d runs on the submit host; read its files there",
                             id.cluster, id.proc);
        }
        job_id_put(id, answer);
    }
    if (job != NULL && job->claim != NULL && claim_channel(job->claim) != NULL) {
        ask(schedd->tails, job, request);
        return 0;
    }
    classad_set_string(answer, "Unavailable", state_of(job));
    classad_set_boolean(answer, "IsRunning", job != NULL && job->claim != NULL);
    classad_set_boolean(answer, "IsOver",
                        job == NULL || job->status == JOB_COMPLETED || job->status == JOB_REMOVED);
    return 0;
}

struct tails *tails_new(void)
{
    return NEW(struct tails);
}
