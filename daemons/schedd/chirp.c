#include "daemons/schedd/chirp.h"

#include <errno.h>
#include <fnmatch.h>

#include "daemons/schedd/admission.h"
#include "daemons/schedd/claims.h"
#include "daemons/schedd/jobs.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/chirp.h"
#include "lib/job/run.h"
#include "lib/submit/command.h"

/* Whatever a submit command sets is protected, so that a new command is safe from its first day.
 * These are the exceptions: a job may describe itself, and say when and where it is to run again.
 */
static const char *const open_patterns[] = {
    "JobBatchName", "JobDescription", "JobPrio",   "Rank",    "Requirements",    "Request*",
    "ImageSize",    "DiskUsage",      "Periodic*", "OnExit*", "LeaveJobInQueue", "JobMaxRetries",
};

/* What no row of the submit commands has for its attribute. */
static const char *const closed_patterns[] = {
    "AcctGroup",
    "Arguments",
    "Env",
    "Environment",
    "In",
    "Out",
    "Err",
    "Transfer*",
    "UserLog*",
    "SUBMIT_*",
    "DAG*",
    "JobMaterialize*",
    "ConcurrencyLimits*",
    "FileSystemDomain",
    "UsesFileTransfer",
    "LimitDirectoryAccess",
    "WantRemoteUpdates",
    "WantDelayedUpdates",
    "x509*",
    "StageIn*",
    "StageOut*",
    "OtherJobRemoveRequirements",
    "NumJobStarts",
    "JobRunCount",
    "NumJobMatches",
    "NumHolds*",
    "NumVacates*",
    "NumJobCompletions",
    "Remote*Cpu",
    "Cumulative*",
    "CheckpointNumber",
    "KeepsStreams",
    "SuspendedByUser",
};

struct sequel_of_change {
    struct schedd *schedd;
    int64_t serial;
    int64_t run;
};

static bool fits_any(const char *name, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0) {
            return true;
        }
    }
    return false;
}

/* False for an attribute that says what the job runs, whose it is, which files and secrets it gets,
 * where its results go, or what has happened to it. */
static bool may_set(const struct schedd *schedd, const char *name)
{
    AUTO(classad) *change = classad_new();
    struct error unused;

    classad_hide(change, name);
    if (admit_edit(change, &unused) < 0 ||
        admit_edit_at_site(schedd->daemon.config, change, false, &unused) < 0 ||
        fits_any(name, closed_patterns, COUNT_OF(closed_patterns))) {
        return false;
    }
    if (fits_any(name, open_patterns, COUNT_OF(open_patterns))) {
        return true;
    }
    for (const struct submit_command *row = submit_commands; row->name != NULL; row++) {
        if (row->attribute != NULL && fits_any(name, &row->attribute, 1)) {
            return false;
        }
    }
    return true;
}

static size_t encoded_size(const struct classad *ad)
{
    AUTO_BUFFER encoded = { 0 };

    classad_encode(ad, CLASSAD_OWN, &encoded);
    return encoded.length;
}

/* These return an errno. */

static int apply(struct schedd *schedd, struct job *job, const struct classad *changes)
{
    AUTO(classad) *edited = classad_copy(job->ad);
    struct error unused;

    classad_update(edited, changes);
    if (admission_check_size(encoded_size(edited), &unused) < 0) {
        return EFBIG;
    }
    job_apply(schedd, job, HAPPENED_EDITED, changes);
    return 0;
}

static int change(struct schedd *schedd, struct job *job, const struct strings *words)
{
    AUTO(classad) *details = classad_new();
    struct error unused;

    if (store_check_room(schedd->store, false, &unused) < 0) {
        return ENOSPC;
    }
    if (words->count == 2 && text_equal(words->items[0], "ulog")) {
        classad_set_string(details, "Info", words->items[1]);
        job_apply(schedd, job, HAPPENED_REMARKED, details);
        return 0;
    }
    if (words->count != 3 || !text_equal(words->items[0], "set_job_attr") ||
        !classad_is_plain_name(words->items[1]) ||
        classad_set_text(details, words->items[1], words->items[2], &unused) < 0) {
        return EINVAL;
    }
    return may_set(schedd, words->items[1]) ? apply(schedd, job, details) : EACCES;
}

static void answer(struct channel *shadow, struct run_id run, int64_t serial,
                   const struct buffer *text)
{
    AUTO(classad) *header = message_header("chirp-answer");

    run_id_put(run, header);
    classad_set_integer(header, "Serial", serial);
    if (shadow != NULL) {
        channel_send(shadow, header, text);
    }
}

static void on_committed(void *context, struct job_id id, const char *failure)
{
    AUTO_FREE struct sequel_of_change *sequel = context;
    const struct job *job = queue_find_job(&sequel->schedd->queue, id);
    AUTO_BUFFER text = { 0 };

    (void)failure;
    if (job != NULL && job->claim != NULL) {
        chirp_add_status(&text, 0);
        answer(claim_channel(job->claim), (struct run_id){ id, sequel->run }, sequel->serial,
               &text);
    }
}

static void show(const struct job *job, const char *name, struct buffer *text)
{
    const struct expr *expr = classad_lookup(job->ad, name);
    static char absent[] = "UNDEFINED"; /* as HTCondor spells it here */

    if (expr == NULL) {
        chirp_add_bytes(text, &(struct buffer){ .data = absent, .length = sizeof(absent) - 1 });
    } else if (text_equal_nocase(name, "GlobalJobId")) {
        /* It is stored as a formula. */
        AUTO(expr) *value = expr_from_value(classad_evaluate(job->ad, name, NULL));

        chirp_add_expr(text, value);
    } else {
        chirp_add_expr(text, expr);
    }
}

int handle_chirp_job(struct request *request, struct error *error)
{
    struct schedd *schedd = claim_schedd(request->context);
    struct job *job = claim_job_of_run(request->context, request->header);
    const struct run_id run = run_id_of(request->header);
    const int64_t serial = classad_integer(request->header, "Serial", 0);
    const size_t length = request->message->end - request->message->body;
    AUTO_STRINGS words = { 0 };
    AUTO_BUFFER text = { 0 };

    if (length > CHIRP_CHUNK_BYTES) {
        return error_set(error, "a chirp request is too long");
    }
    chirp_split(request->message->body, length, &words);

    const bool is_allowed = job != NULL && chirp_is_wanted(job->ad, CHIRP_UPDATES);

    if (is_allowed && words.count == 2 && text_equal(words.items[0], "get_job_attr")) {
        show(job, words.items[1], &text);
        answer(request->channel, run, serial, &text);
        return 0;
    }

    const int number = is_allowed ? change(schedd, job, &words) : EACCES;

    if (number != 0) {
        chirp_add_status(&text, number);
        answer(request->channel, run, serial, &text);
    } else {
        struct sequel_of_change *sequel = NEW(struct sequel_of_change);

        *sequel = (struct sequel_of_change){ schedd, serial, run.number };
        store_then(schedd->store, (struct sequel){ on_committed, sequel, run.job });
    }
    return 0;
}

/* The job has had its answer from its starter, so what this site does not allow is just left out.
 */
int handle_chirp_delayed(struct request *request, struct error *error)
{
    struct schedd *schedd = claim_schedd(request->context);
    struct job *job = claim_job_of_run(request->context, request->header);
    struct config *config = schedd->daemon.config;
    const char *patterns = config_text(config, "CHIRP_DELAYED_UPDATE_PREFIX");
    int64_t room = config_integer(config, "CHIRP_DELAYED_UPDATE_MAX_ATTRS");
    const int64_t length = request->message->end - request->message->body;

    /* Escapes may have made the text several times as long. */
    if (job == NULL || !chirp_is_wanted(job->ad, CHIRP_DELAYED) ||
        length > 4 * room * CHIRP_DELAYED_LIMIT_BYTES) {
        return 0;
    }

    AUTO(classad) *sent = message_next_ad(request->message, error);
    AUTO(classad) *changes = classad_new();

    if (sent == NULL) {
        return -1;
    }
    CLASSAD_FOREACH(attribute, sent, CLASSAD_WHOLE) {
        const struct expr *known = classad_lookup(job->ad, attribute.name);

        if (room-- > 0 && (known == NULL || !expr_equal(known, attribute.expr)) &&
            chirp_may_be_delayed(attribute.name, patterns) && may_set(schedd, attribute.name)) {
            classad_set(changes, attribute.name, attribute.expr);
        }
    }
    if (classad_own_count(changes) > 0) {
        (void)apply(schedd, job, changes);
    }
    return 0;
}
