/* calls.c - HTCondor's queue management: a transaction of small calls that build jobs, or edit
 * them.
 *
 * Most of those calls get no answer, or one with no room for a reason. So the first failure spoils
 * the transaction, and its commit tells of it. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "daemons/cedar/edits.h"
#include "daemons/cedar/submission.h"
#include "daemons/cedar/tasks.h"
#include "lib/classad/ad_reader.h"
#include "lib/classad/evaluate.h"

/* The program names this in its digest, as the file that has the items. */
#define ITEMS_NAME "items"

enum {
    FLAG_NO_ANSWER = 1 << 1,
    FLAG_ONLY_ASKING = 1 << 5,
};

struct dialogue {
    struct session *session;
    struct reader *in;
    struct submission *submission; /* NULL outside a submit */
    struct edits edits;
    ARRAY(struct job_id) scan; /* the jobs that are being read one by one */
    size_t scanned_count;
    bool is_spoilt;
    struct error failure;
    bool is_closed;
};

/* Fails only if the call is malformed. */
typedef int call_fn(struct dialogue *dialogue, struct error *error);

static void spoil(struct dialogue *dialogue, const struct error *why)
{
    if (!dialogue->is_spoilt) {
        dialogue->is_spoilt = true;
        dialogue->failure = *why;
        session_log_refusal(dialogue->session, why);
    }
}

static int answer(struct dialogue *dialogue, int64_t result)
{
    session_say_integer(dialogue->session, result);
    return 0;
}

static int answer_failure(struct dialogue *dialogue, int number)
{
    write_integer(&dialogue->session->out, -1);
    return answer(dialogue, number);
}

static int answer_with_reason(struct dialogue *dialogue, const struct error *why)
{
    AUTO(classad) *reason = classad_new();

    classad_set_string(reason, "ErrorReason", why->message);
    classad_set_integer(reason, "ErrorCode", EACCES);
    write_integer(&dialogue->session->out, -1);
    write_integer(&dialogue->session->out, EACCES);
    session_say_ad(dialogue->session, reason);
    return 0;
}

/* The submit that is making that cluster, or NULL. */
static struct submission *submission_of(const struct dialogue *dialogue, int64_t cluster)
{
    return dialogue->submission && submission_cluster(dialogue->submission) == cluster
               ? dialogue->submission
               : NULL;
}

static struct submission *require_submission(struct dialogue *dialogue, int64_t cluster)
{
    struct submission *submission = submission_of(dialogue, cluster);
    struct error why;

    if (submission == NULL) {
        error_set(&why, "jobs can be added only to the cluster that was begun last");
        spoil(dialogue, &why);
    }
    return submission;
}

/* The site's own submit commands, which the program has to know before it makes any job. */
static void put_site_commands(struct config *config, struct classad *abilities)
{
    const char *text = config_text(config, "EXTENDED_SUBMIT_COMMANDS") ?: "";
    AUTO(ad_reader) *reader =
        ad_reader_from_bytes("EXTENDED_SUBMIT_COMMANDS", text, strlen(text), AD_FORM_AUTO);
    AUTO(classad) *commands = classad_new();
    struct error told_by_our_own_submit;

    for (struct classad *part; ad_reader_next(reader, &part, &told_by_our_own_submit) > 0;) {
        classad_update(commands, part);
        classad_unref(part);
    }

    AUTO(expr) *nested = expr_from_value(classad_value(commands));

    classad_set(abilities, "ExtendedSubmitCommands", nested);
}

static int call_get_capabilities(struct dialogue *dialogue, struct error *error)
{
    AUTO(classad) *abilities = classad_new();

    (void)error;
    classad_set_boolean(abilities, "LateMaterialize", true);
    classad_set_integer(abilities, "LateMaterializeVersion", 2);
    put_site_commands(dialogue->session->config, abilities);
    session_say_ad(dialogue->session, abilities);
    return 0;
}

static int call_new_cluster(struct dialogue *dialogue, struct error *error)
{
    if (dialogue->submission == NULL) {
        dialogue->submission = submission_new(dialogue->session);
    }
    if (!dialogue->is_spoilt && submission_begin_cluster(dialogue->submission, error) < 0) {
        spoil(dialogue, error);
    }
    return dialogue->is_spoilt ? answer_with_reason(dialogue, &dialogue->failure)
                               : answer(dialogue, submission_cluster(dialogue->submission));
}

static int call_new_proc(struct dialogue *dialogue, struct error *error)
{
    struct submission *submission = require_submission(dialogue, read_integer(dialogue->in));

    if (submission == NULL) {
        return answer_failure(dialogue, EACCES);
    }
    if (!dialogue->is_spoilt && submission_end_job(submission, error) < 0) {
        spoil(dialogue, error);
    }
    return answer(dialogue, submission_begin_job(submission));
}

/* A call names a job or a constraint, and then a value and its attribute. */
static int set(struct dialogue *dialogue, struct edit_target target, bool has_flags,
               struct error *error)
{
    const char *text = read_text(dialogue->in);
    const char *name = read_text(dialogue->in);
    const int flags = has_flags ? *(const char *)(read_bytes(dialogue->in, 1) ?: "") : 0;
    struct submission *submission =
        target.constraint ? NULL : submission_of(dialogue, target.id.cluster);
    int64_t count = 0;

    if (reader_check(dialogue->in, error) < 0) {
        return -1;
    }

    AUTO(expr) *value = expr_parse(text, SYNTAX_OLD, error);

    if (value == NULL) {
        count = error_prefix(error, "%s", name);
    } else if (!classad_is_plain_name(name)) {
        count = error_set(error, "\"%s\" cannot name an attribute", name);
    } else if (dialogue->is_spoilt) {
        count = submission ? 0 : -1;
    } else if (submission != NULL) {
        count = submission_set(submission, target.id.proc, name, value, error);
    } else {
        count = edits_add(&dialogue->edits, dialogue->session, target, name, value,
                          (flags & FLAG_ONLY_ASKING) == 0, error);
    }
    if (count < 0) {
        spoil(dialogue, error);
    }
    if (target.constraint == NULL && (flags & FLAG_NO_ANSWER) != 0) {
        return 0;
    }
    /* condor_qedit would report a count of 0 as "all matching jobs". */
    if (target.constraint != NULL && count == 0) {
        return answer_failure(dialogue, ENOENT);
    }
    return count < 0 ? answer_failure(dialogue, EACCES)
                     : answer(dialogue, target.constraint ? count : 0);
}

static int call_set(struct dialogue *dialogue, struct error *error)
{
    return set(dialogue, (struct edit_target){ .id = read_job_id(dialogue->in) }, false, error);
}

static int call_set_with_flags(struct dialogue *dialogue, struct error *error)
{
    return set(dialogue, (struct edit_target){ .id = read_job_id(dialogue->in) }, true, error);
}

static int call_set_where(struct dialogue *dialogue, struct error *error)
{
    return set(dialogue, (struct edit_target){ .constraint = read_text(dialogue->in) }, false,
               error);
}

static int call_set_where_with_flags(struct dialogue *dialogue, struct error *error)
{
    return set(dialogue, (struct edit_target){ .constraint = read_text(dialogue->in) }, true,
               error);
}

/* `type` is VALUE_UNDEFINED for the expression's text. */
static int get(struct dialogue *dialogue, enum value_type type, struct error *error)
{
    const struct job_id id = read_job_id(dialogue->in);
    const char *name = read_text(dialogue->in);
    const struct submission *submission = submission_of(dialogue, id.cluster);
    struct writer *out = &dialogue->session->out;

    if (reader_check(dialogue->in, error) < 0) {
        return -1;
    }

    AUTO(classad) *job = submission ? submission_view(submission, id.proc)
                                    : session_fetch_job(dialogue->session, id, error);
    const struct expr *expr = job ? classad_lookup(job, name) : NULL;
    const struct value value = expr ? expr_evaluate(expr, job, NULL) : value_undefined();
    AUTO_BUFFER text = { 0 };

    if (expr == NULL || (type != VALUE_UNDEFINED && value.type != type)) {
        return answer_failure(dialogue, job ? EINVAL : ENOENT);
    }
    write_integer(out, 0);
    if (type == VALUE_INTEGER) {
        return answer(dialogue, value.integer);
    }
    print_for_htcondor(expr, &text);
    write_text(out, type == VALUE_STRING ? value.string : buffer_text(&text));
    session_say(dialogue->session);
    return 0;
}

static int call_get_integer(struct dialogue *dialogue, struct error *error)
{
    return get(dialogue, VALUE_INTEGER, error);
}

static int call_get_string(struct dialogue *dialogue, struct error *error)
{
    return get(dialogue, VALUE_STRING, error);
}

static int call_get_expression(struct dialogue *dialogue, struct error *error)
{
    return get(dialogue, VALUE_UNDEFINED, error);
}

/* These lists end as a failure would, so condor_prio takes a refusal for an empty queue. */
static void list_jobs(struct dialogue *dialogue, const char *constraint, const char *projection,
                      client_ad_fn *each)
{
    AUTO(classad) *query = message_header("query-jobs");
    struct error why;

    classad_set_string(query, "Projection", projection);
    if (classad_set_text(query, "Constraint", *constraint ? constraint : "true", &why) < 0 ||
        client_query(dialogue->session->daemon, query, each, dialogue, NULL, &why) < 0) {
        spoil(dialogue, &why);
    }
}

static int pass_job(struct classad *job, void *dialogue, struct error *error)
{
    struct session *session = ((struct dialogue *)dialogue)->session;

    write_integer(&session->out, 0);
    write_ad(&session->out, job);
    return session_keep_up(session, error);
}

static int call_get_all_jobs(struct dialogue *dialogue, struct error *error)
{
    const char *constraint = read_text(dialogue->in);
    const char *projection = read_text(dialogue->in);

    if (reader_check(dialogue->in, error) < 0) {
        return -1;
    }
    list_jobs(dialogue, constraint, projection, pass_job);
    return answer_failure(dialogue, ENOENT);
}

static int note_job(struct classad *job, void *dialogue, struct error *error)
{
    (void)error;
    ARRAY_PUSH(&((struct dialogue *)dialogue)->scan, job_id_of(job));
    return 0;
}

static int get_next_job(struct dialogue *dialogue, bool has_constraint, struct error *error)
{
    const bool begins = read_integer(dialogue->in) != 0;
    const char *constraint = has_constraint ? read_text(dialogue->in) : "";

    if (reader_check(dialogue->in, error) < 0) {
        return -1;
    }
    if (begins) {
        dialogue->scan.count = dialogue->scanned_count = 0;
        list_jobs(dialogue, constraint, "ClusterId,ProcId", note_job);
    }
    while (dialogue->scanned_count < dialogue->scan.count) {
        const struct job_id id = dialogue->scan.items[dialogue->scanned_count++];
        AUTO(classad) *job = session_fetch_job(dialogue->session, id, error);

        if (job != NULL) {
            write_integer(&dialogue->session->out, 0);
            session_say_ad(dialogue->session, job);
            return 0;
        }
    }
    return answer_failure(dialogue, ENOENT);
}

static int call_get_next_job(struct dialogue *dialogue, struct error *error)
{
    return get_next_job(dialogue, false, error);
}

static int call_get_next_job_where(struct dialogue *dialogue, struct error *error)
{
    return get_next_job(dialogue, true, error);
}

static int call_send_items(struct dialogue *dialogue, struct error *error)
{
    struct submission *submission = require_submission(dialogue, read_integer(dialogue->in));
    struct reader *in = dialogue->in;

    (void)error;
    (void)read_integer(in); /* flags, of which none is defined */
    write_text(&dialogue->session->out, ITEMS_NAME);
    write_integer(&dialogue->session->out,
                  submission ? submission_take_items(submission, in->at, in->end - in->at) : 0);
    return submission ? answer(dialogue, 0) : answer_failure(dialogue, EACCES);
}

static int call_set_factory(struct dialogue *dialogue, struct error *error)
{
    struct submission *submission = require_submission(dialogue, read_integer(dialogue->in));
    const int64_t limit = read_integer(dialogue->in);

    (void)error;
    (void)read_text(dialogue->in); /* the name of a file that would have the digest */
    if (submission == NULL) {
        return answer_failure(dialogue, EACCES);
    }
    submission_take_digest(submission, read_text(dialogue->in), limit);
    return answer(dialogue, 0);
}

static int call_commit(struct dialogue *dialogue, struct error *error)
{
    AUTO(classad) *remarks = classad_new();
    AUTO(submission) *submission = TAKE(dialogue->submission);
    AUTO_FREE char *warning = NULL;

    if (submission != NULL && dialogue->edits.count > 0) {
        error_set(error, "one transaction cannot both submit jobs and edit others");
        spoil(dialogue, error);
    }
    if (!dialogue->is_spoilt &&
        (submission ? submission_commit(submission, &warning, error)
                    : edits_commit(&dialogue->edits, dialogue->session, error)) < 0) {
        spoil(dialogue, error);
    }
    if (dialogue->is_spoilt) {
        return answer_with_reason(dialogue, &dialogue->failure);
    }
    if (warning != NULL) {
        classad_set_string(remarks, "WarningReason", warning);
    }
    write_integer(&dialogue->session->out, 0);
    session_say_ad(dialogue->session, remarks);
    return 0;
}

/* The schedd drops what it has of a submit when the connection closes, so none can follow. */
static int call_abort(struct dialogue *dialogue, struct error *error)
{
    (void)error;
    edits_release(&dialogue->edits);
    if (dialogue->submission != NULL && !dialogue->is_spoilt) {
        dialogue->is_spoilt = true;
        error_set(&dialogue->failure, "a submit was given up on this connection; make a new one");
    }
    return answer(dialogue, 0);
}

static int call_begin(struct dialogue *dialogue, struct error *error)
{
    (void)error;
    return answer(dialogue, 0);
}

static int call_close(struct dialogue *dialogue, struct error *error)
{
    (void)error;
    dialogue->is_closed = true;
    return 0;
}

static int call_destroy_cluster(struct dialogue *dialogue, struct error *error)
{
    return require_submission(dialogue, read_integer(dialogue->in))
               ? call_abort(dialogue, error)
               : answer_failure(dialogue, EACCES);
}

static const struct call {
    int number;
    const char *name;
    call_fn *serve; /* NULL if it is not served */
} calls[] = {
    { 10002, "NewCluster", call_new_cluster },
    { 10003, "NewProc", call_new_proc },
    { 10004, "DestroyCluster", call_destroy_cluster },
    { 10005, "DestroyProc", NULL },
    { 10006, "SetAttribute", call_set },
    { 10007, "CommitTransactionNoFlags", call_commit },
    { 10008, "GetAttributeFloat", NULL },
    { 10009, "GetAttributeInt", call_get_integer },
    { 10010, "GetAttributeString", call_get_string },
    { 10011, "GetAttributeExpr", call_get_expression },
    { 10012, "DeleteAttribute", NULL },
    { 10013, "GetNextJob", call_get_next_job },
    { 10018, "GetJobAd", NULL },
    { 10019, "GetJobByConstraint", NULL },
    { 10020, "GetNextJobByConstraint", call_get_next_job_where },
    { 10021, "SetAttributeByConstraint", call_set_where },
    { 10023, "BeginTransaction", call_begin },
    { 10024, "AbortTransaction", call_abort },
    { 10025, "SetTimerAttribute", NULL },
    { 10026, "GetAllJobsByConstraint", call_get_all_jobs },
    { 10027, "SetAttribute2", call_set_with_flags },
    { 10028, "CloseSocket", call_close },
    { 10030, "SetEffectiveOwner", NULL },
    { 10031, "CommitTransaction", call_commit },
    { 10032, "SetAttributeByConstraint2", call_set_where_with_flags },
    { 10035, "SetAllowProtectedAttrChanges", NULL },
    { 10036, "GetCapabilities", call_get_capabilities },
    { 10037, "SetJobFactory", call_set_factory },
    { 10039, "SendMaterializeData", call_send_items },
    { 10040, "SendJobQueueAd", NULL },
};

static int dispatch(struct dialogue *dialogue, int64_t number, struct error *error)
{
    const struct call *call = calls;

    while (call < calls + COUNT_OF(calls) && call->number != number) {
        call++;
    }
    if (call == calls + COUNT_OF(calls)) {
        error_set(error, "Kuntur does not serve the call with number %" PRId64, number);
    } else if (call->serve == NULL) {
        error_set(error, "Kuntur does not serve the call %s; use Kuntur's own tools", call->name);
    } else {
        return call->serve(dialogue, error) < 0 ? -1 : reader_check(dialogue->in, error);
    }
    spoil(dialogue, error);
    return answer_failure(dialogue, ENOSYS);
}

int serve_queue_calls(struct session *session, struct error *error)
{
    struct dialogue dialogue = { .session = session, .in = &session->in };
    int64_t number = 0;
    int status = 0;

    while (status == 0 && !dialogue.is_closed) {
        status = session_listen_for_integer(session, &number, error) < 0
                     ? -1
                     : dispatch(&dialogue, number, error);
    }
    submission_free(dialogue.submission);
    edits_release(&dialogue.edits);
    ARRAY_RELEASE(&dialogue.scan);
    return status;
}
