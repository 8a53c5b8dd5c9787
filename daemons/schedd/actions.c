#include "daemons/schedd/actions.h"

#include <string.h>

#include "daemons/schedd/admission.h"
#include "daemons/schedd/claims.h"
#include "daemons/schedd/factory.h"
#include "daemons/schedd/jobs.h"
#include "daemons/schedd/local_run.h"
#include "daemons/schedd/origin.h"
#include "daemons/schedd/packing.h"
#include "daemons/schedd/selection.h"
#include "daemons/schedd/sieve.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/query.h"
#include "lib/job/run.h"

enum {
    MOST_UNCOMMITTED_SLICES = 2
};

enum verdict {
    VERDICT_DONE,
    VERDICT_DENIED,
    VERDICT_ALREADY_DONE,
    VERDICT_BAD_STATUS,
    VERDICT_TOO_LARGE,
    VERDICT_COUNT,
};

struct action;

typedef enum verdict action_fn(const struct action *action, struct job *job);

struct action {
    struct schedd *schedd;
    action_fn *act;
    struct classad *details;

    struct reply *reply;  /* NULL if the schedd acts by itself, */
    struct sequel sequel; /* and then goes on with this */
    struct query query;
    struct selection selection;
    struct sieve sieve;
    const struct owner *caller;
    bool is_super_user;
    ARRAY(struct factory *) factories; /* those that it has acted on */
    int64_t factory_count;             /* with those of an earlier schedd */
    struct timer *next_slice;          /* NULL until it is needed */
    int uncommitted_slices;
    bool is_done;
    int64_t verdicts[VERDICT_COUNT];
    char *letters; /* if asked for, the verdict on each of the selection's ids */

    struct receipt *receipt;
    struct classad *progress;
    bool is_resumed;
};

static const char *const verdict_names[VERDICT_COUNT] = { "Done", "Denied", "AlreadyDone",
                                                          "BadStatus", "TooLarge" };

/* For a whole cluster, the one that comes first among those of its jobs. */
static const char verdict_letters[] = "DNABL-";

static void note_letter(const struct action *action, struct job_id id, enum verdict verdict)
{
    const ptrdiff_t place = action->letters ? selection_place_of(&action->selection, id) : -1;

    if (place >= 0 && strchr(verdict_letters, action->letters[place]) > verdict_letters + verdict) {
        action->letters[place] = verdict_letters[verdict];
    }
}

static void count_verdict(struct action *action, const struct job *job, enum verdict verdict)
{
    action->verdicts[verdict]++;
    note_letter(action, job_id(job), verdict);
    note_letter(action, (struct job_id){ job->cluster->id, WHOLE_CLUSTER }, verdict);
}

static void put_verdicts(const struct action *action, struct classad *ad)
{
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        classad_set_integer(ad, verdict_names[verdict], action->verdicts[verdict]);
    }
}

/* In the progress, the first job of a factory that has the action's effect from its birth. */
static char *factory_mark(const struct cluster *cluster)
{
    return xasprintf("Factory%d", cluster->id);
}

/* Until something has changed, a repeat may as well begin afresh. */
static void note_progress(const struct action *action)
{
    if (action->receipt != NULL && action->verdicts[VERDICT_DONE] + action->factory_count > 0) {
        put_verdicts(action, action->progress);
        job_id_put(action->selection.next, action->progress);
        classad_set_integer(action->progress, "FactoryCount", action->factory_count);
        classad_set_boolean(action->progress, "IsDone", action->is_done);
        receipt_note(action->receipt, action->progress);
    }
}

static void resume(struct action *action, const struct classad *progress)
{
    classad_update(action->progress, progress);
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        action->verdicts[verdict] = classad_integer(progress, verdict_names[verdict], 0);
    }
    action->selection.next = job_id_of(progress);
    action->factory_count = classad_integer(progress, "FactoryCount", 0);
    action->is_done = classad_boolean(progress, "IsDone", true);
    action->is_resumed = true;
}

/* A factory keeps still while it is acted on, but not between a crash and the request's repeat. */
static bool was_made_meanwhile(const struct action *action, const struct job *job)
{
    AUTO_FREE char *mark = action->is_resumed ? factory_mark(job->cluster) : NULL;

    return mark != NULL && job->proc >= classad_integer(action->progress, mark, INT64_MAX);
}

static void finish(struct action *action)
{
    ARRAY_FOREACH(factory, &action->factories) {
        factory_keep_still(*factory, false);
    }
    if (action->verdicts[VERDICT_DONE] == 0 && action->factory_count > 0) {
        action->verdicts[VERDICT_DONE] = action->factory_count;
        action->verdicts[VERDICT_ALREADY_DONE] = action->verdicts[VERDICT_BAD_STATUS] = 0;
    }
    ARRAY_RELEASE(&action->factories);
    if (action->reply == NULL) {
        store_then(action->schedd->store, action->sequel);
    } else {
        put_verdicts(action, reply_header(action->reply));
        if (action->letters != NULL) {
            classad_set_string(reply_header(action->reply), "Verdicts", action->letters);
            classad_set_integer(reply_header(action->reply), "JobCount",
                                tally_total(&action->schedd->queue.tally));
        }
        reply_finish(action->reply, NULL);
    }
    receipt_close(action->receipt);
    timer_free(action->next_slice);
    free(action->letters);
    classad_unref(action->progress);
    classad_unref(action->details);
    selection_release(&action->selection);
    sieve_release(&action->sieve);
    query_release(&action->query);
    free(action);
}

static bool is_admitted(struct action *action, const struct job *job)
{
    AUTO(classad) *ad = action->query.constraint ? sieve_job(&action->sieve, job) : NULL;

    return query_admits(&action->query, ad);
}

static void act_on_slice(void *context);

/* One slice is made while the one before is committed. The reply follows the last commit. */
static void go_on(struct action *action)
{
    if (action->is_done && action->uncommitted_slices == 0) {
        finish(action);
    } else if (!action->is_done && action->uncommitted_slices < MOST_UNCOMMITTED_SLICES) {
        action->next_slice = action->next_slice ?: timer_new(act_on_slice, action);
        timer_within(action->next_slice, 0);
    }
}

static void on_slice_committed(void *context, struct job_id unused, const char *failure)
{
    struct action *action = context;

    (void)unused;
    (void)failure;
    action->uncommitted_slices--;
    go_on(action);
}

static void await_commit(struct action *action)
{
    action->uncommitted_slices++;
    store_then(action->schedd->store,
               (struct sequel){ .run = on_slice_committed, .context = action });
    go_on(action);
}

static void act_on_slice(void *context)
{
    struct action *action = context;

    query_begin_slice(&action->query);
    while (!action->is_done && !query_slice_is_over(&action->query)) {
        struct job *job = selection_next(&action->selection, &action->schedd->queue);

        action->is_done = job == NULL;
        if (job != NULL && !was_made_meanwhile(action, job) && is_admitted(action, job)) {
            const bool is_allowed = job->cluster->owner == action->caller || action->is_super_user;

            count_verdict(action, job,
                          is_allowed ? action->act(action, job_unpack(job)) : VERDICT_DENIED);
        }
    }
    note_progress(action);
    await_commit(action);
}

static void act_on_factories(struct action *action, factory_action_fn *act)
{
    SELECTION_FOREACH_FACTORY(cluster, &action->selection, &action->schedd->queue) {
        if (act == NULL || !factory_satisfies(cluster->factory, action->query.constraint)) {
            continue;
        }
        if (cluster->owner != action->caller && !action->is_super_user) {
            action->verdicts[VERDICT_DENIED] += tally_total(&cluster->tally) == 0;
        } else if (act(cluster->factory, action->details)) {
            AUTO_FREE char *mark = factory_mark(cluster);

            classad_set_integer(action->progress, mark, factory_next_proc(cluster->factory));
            action->factory_count++;
            note_letter(action, (struct job_id){ cluster->id, WHOLE_CLUSTER }, VERDICT_DONE);
            factory_keep_still(cluster->factory, true);
            ARRAY_PUSH(&action->factories, cluster->factory);
        }
    }
}

/* Keeps a reference to `details`. `act_on_dormant` may be NULL. */
static int begin(struct request *request, action_fn *act, factory_action_fn *act_on_dormant,
                 struct classad *details, struct error *error)
{
    static const struct owner nobody;
    struct schedd *schedd = request->context;
    const struct classad *header = request->header;
    const char *jobs = classad_string(header, "Jobs", "");
    const bool names_jobs = jobs[strspn(jobs, " ")] != '\0';
    struct receipt *receipt = NULL;

    if (!names_jobs && !classad_lookup(header, "Constraint") &&
        !classad_boolean(header, "All", false)) {
        return error_set(error, "the request does not say which jobs it is for");
    }
    if (strlen(classad_string(header, "Reason", "")) > LONGEST_REASON) {
        return error_set(error, "a reason can have at most %d bytes", LONGEST_REASON);
    }
    if (store_check_room(schedd->store, false, error) < 0 ||
        receipt_open(schedd->receipts, request, &receipt, error) < 0) {
        return -1;
    }

    struct action *action = NEW(struct action);

    *action = (struct action){
        .schedd = schedd,
        .act = act,
        .details = classad_ref(details),
        .reply = request_defer(request),
        .caller = map_get(&schedd->queue.owners, request->peer->user),
        .is_super_user = schedd_is_super_user(schedd, request->peer),
        .receipt = receipt,
        .progress = classad_new(),
    };
    query_read(&action->query, header);
    sieve_add_expr(&action->sieve, action->query.constraint);
    selection_read(&action->selection, header);
    if (classad_boolean(header, "Itemize", false)) {
        action->letters = xcalloc(action->selection.ids.count + 1, 1);
        memset(action->letters, verdict_letters[VERDICT_COUNT], action->selection.ids.count);
    } else {
        selection_narrow(&action->selection, action->query.constraint);
    }
    if (!names_jobs && !action->is_super_user) {
        action->selection.only = action->caller ? action->caller : &nobody;
    }
    if (receipt_progress(receipt) != NULL) {
        resume(action, receipt_progress(receipt));
    } else {
        act_on_factories(action, act_on_dormant);
    }
    act_on_slice(action);
    return 0;
}

/* A new ad with the request's Reason, or one that names the command and its user. */
static struct classad *reason_for(const struct request *request, const char *command)
{
    AUTO_FREE char *plain = xasprintf("via %s (by user %s)", command, request->peer->account.name);
    struct classad *details = classad_new();

    classad_set_string(details, "Reason", classad_string(request->header, "Reason", plain));
    return details;
}

static enum verdict apply_if_possible(const struct action *action, struct job *job,
                                      enum happening_kind kind)
{
    if (!life_allows(job->ad, kind)) {
        return VERDICT_BAD_STATUS;
    }
    job_apply(action->schedd, job, kind, action->details);
    return VERDICT_DONE;
}

static enum verdict remove_job(const struct action *action, struct job *job)
{
    return apply_if_possible(action, job, HAPPENED_REMOVED) == VERDICT_DONE ? VERDICT_DONE
                                                                            : VERDICT_ALREADY_DONE;
}

bool actions_remove_dependents(struct schedd *schedd, struct job *job, struct sequel then)
{
    const char *text = classad_string(job->ad, "OtherJobRemoveRequirements", "");
    struct error unused;
    AUTO(expr) *constraint = job->status == JOB_REMOVED && !job->is_swept && *text != '\0'
                                 ? expr_parse(text, SYNTAX_OLD, &unused)
                                 : NULL;

    if (constraint == NULL) {
        return false;
    }

    AUTO(classad) *header = classad_new();
    AUTO_FREE char *reason = xasprintf(
        "removed because <OtherJobRemoveRequirements = %.*s> fired when job (%d.%d) was removed",
        LONGEST_REASON, text, job->cluster->id, job->proc);
    struct action *action = NEW(struct action);

    *action = (struct action){
        .schedd = schedd,
        .act = remove_job,
        .details = classad_new(),
        .sequel = then,
        .selection.only = job->cluster->owner,
        .caller = job->cluster->owner,
        .progress = classad_new(),
    };
    job->is_swept = true;
    classad_set_string(action->details, "Reason", reason);
    classad_set(header, "Constraint", constraint);
    query_read(&action->query, header);
    sieve_add_expr(&action->sieve, constraint);
    act_on_factories(action, factory_remove);
    await_commit(action);
    return true;
}

static enum verdict force_job(const struct action *action, struct job *job)
{
    if (job->status == JOB_REMOVED && job->claim != NULL) {
        claim_abandon(job->claim, "its removal was forced");
    } else if (job->status == JOB_REMOVED && job->local_run != NULL) {
        local_run_abandon(job->local_run, "its removal was forced");
    }
    return apply_if_possible(action, job, HAPPENED_FORCED);
}

int handle_remove_jobs(struct request *request, struct error *error)
{
    AUTO(classad) *details = reason_for(request, "condor_rm");

    return classad_boolean(request->header, "Force", false)
               ? begin(request, force_job, NULL, details, error)
               : begin(request, remove_job, factory_remove, details, error);
}

static enum verdict hold_job(const struct action *action, struct job *job)
{
    return job->status == JOB_HELD ? VERDICT_ALREADY_DONE
                                   : apply_if_possible(action, job, HAPPENED_HELD);
}

int handle_hold_jobs(struct request *request, struct error *error)
{
    AUTO(classad) *details = reason_for(request, "condor_hold");

    classad_set_integer(details, "HoldReasonCode", HOLD_BY_USER);
    classad_set_integer(details, "HoldReasonSubCode",
                        classad_integer(request->header, "SubCode", 0));
    return begin(request, hold_job, factory_hold, details, error);
}

static enum verdict release_job(const struct action *action, struct job *job)
{
    /* Whoever releases a job by hand has probably mended it. */
    if (job->status == JOB_HELD) {
        job->is_resting = false;
        job->failed_starts = 0;
    }
    return apply_if_possible(action, job, HAPPENED_RELEASED);
}

int handle_release_jobs(struct request *request, struct error *error)
{
    AUTO(classad) *details = reason_for(request, "condor_release");

    return begin(request, release_job, factory_release, details, error);
}

static enum verdict vacate_job(const struct action *action, struct job *job)
{
    return apply_if_possible(action, job, HAPPENED_VACATED);
}

int handle_vacate_jobs(struct request *request, struct error *error)
{
    AUTO(classad) *details = reason_for(request, "condor_vacate_job");

    classad_set_boolean(details, "Fast", classad_boolean(request->header, "Fast", false));
    return begin(request, vacate_job, NULL, details, error);
}

static enum verdict pause_job(const struct action *action, struct job *job)
{
    const bool is_so_already = classad_boolean(job->ad, "SuspendedByUser", false) ==
                               classad_boolean(action->details, "SuspendedByUser", false);

    if (is_so_already && life_allows(job->ad, HAPPENED_PAUSED)) {
        return VERDICT_ALREADY_DONE;
    }
    return apply_if_possible(action, job, HAPPENED_PAUSED);
}

static int begin_pausing(struct request *request, bool is_suspended, struct error *error)
{
    AUTO(classad) *details =
        reason_for(request, is_suspended ? "condor_suspend" : "condor_continue");

    classad_set_boolean(details, "SuspendedByUser", is_suspended);
    return begin(request, pause_job, NULL, details, error);
}

int handle_suspend_jobs(struct request *request, struct error *error)
{
    return begin_pausing(request, true, error);
}

int handle_continue_jobs(struct request *request, struct error *error)
{
    return begin_pausing(request, false, error);
}

static enum verdict edit_job(const struct action *action, struct job *job)
{
    AUTO(classad) *changes = origin_note_edit(job->ad, action->details);
    struct error unused;

    if (admit_edited_size(job->ad, changes, &unused) < 0) {
        return VERDICT_TOO_LARGE;
    }
    return apply_if_possible(&(struct action){ .schedd = action->schedd, .details = changes }, job,
                             HAPPENED_EDITED);
}

static enum verdict try_edit(const struct action *action, struct job *job)
{
    AUTO(classad) *changes = origin_note_edit(job->ad, action->details);
    struct error unused;

    if (admit_edited_size(job->ad, changes, &unused) < 0) {
        return VERDICT_TOO_LARGE;
    }
    return life_allows(job->ad, HAPPENED_EDITED) ? VERDICT_DONE : VERDICT_BAD_STATUS;
}

static int check_site(const struct request *request, const struct classad *changes,
                      struct error *error)
{
    const struct schedd *schedd = request->context;

    return admit_edit_at_site(schedd->daemon.config, changes,
                              schedd_is_super_user(schedd, request->peer), error);
}

int handle_edit_jobs(struct request *request, struct error *error)
{
    AUTO(classad) *changes = message_next_ad(request->message, error);

    if (changes == NULL || admit_edit(changes, error) < 0 ||
        check_site(request, changes, error) < 0) {
        return -1;
    }
    return classad_boolean(request->header, "IsTrial", false)
               ? begin(request, try_edit, NULL, changes, error)
               : begin(request, edit_job, factory_edit, changes, error);
}

static enum verdict shift_priority(const struct action *action, struct job *job)
{
    const int64_t by = job_priority_within(classad_integer(action->details, "By", 0));
    AUTO(classad) *changes = classad_new();

    classad_set_integer(changes, "JobPrio", job_priority_within(job->priority + by));
    return edit_job(&(struct action){ .schedd = action->schedd, .details = changes }, job);
}

int handle_shift_priority(struct request *request, struct error *error)
{
    AUTO(classad) *details = classad_copy(request->header);
    AUTO(classad) *changed = classad_new();

    classad_hide(changed, "JobPrio");
    return check_site(request, changed, error) < 0
               ? -1
               : begin(request, shift_priority, factory_shift_priority, details, error);
}
