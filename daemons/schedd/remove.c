#include "daemons/schedd/remove.h"

#include <string.h>

#include "daemons/schedd/claims.h"
#include "daemons/schedd/jobs.h"
#include "daemons/schedd/selection.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/query.h"

enum {
    LONGEST_REASON = 4096
};

enum verdict {
    VERDICT_DONE,
    VERDICT_DENIED,
    VERDICT_ALREADY_DONE,
    VERDICT_BAD_STATUS,
    VERDICT_COUNT,
};

struct removal {
    struct schedd *schedd;
    struct reply *reply;
    struct query query;
    struct selection selection;
    struct classad *details;
    const struct owner *caller;
    bool is_super_user;
    bool is_forced;
    bool is_done;
    int64_t verdicts[VERDICT_COUNT];
};

static enum verdict remove_job(const struct removal *removal, struct job *job)
{
    if (job->cluster->owner != removal->caller && !removal->is_super_user) {
        return VERDICT_DENIED;
    }
    if ((job->status == JOB_REMOVED) != removal->is_forced) {
        return removal->is_forced ? VERDICT_BAD_STATUS : VERDICT_ALREADY_DONE;
    }
    if (removal->is_forced) {
        if (job->claim != NULL) {
            claim_abandon(job->claim, "its removal was forced");
        }
        job_apply(removal->schedd, job, HAPPENED_FORCED, NULL);
        return VERDICT_DONE;
    }
    /* It has completed, and is only waiting for its log. */
    if (life_is_over(job->ad)) {
        return VERDICT_ALREADY_DONE;
    }
    job_apply(removal->schedd, job, HAPPENED_REMOVED, removal->details);
    if (job->claim != NULL) {
        claim_stop_run(job->claim);
    }
    return VERDICT_DONE;
}

static void finish(struct removal *removal)
{
    static const char *const names[VERDICT_COUNT] = { "Done", "Denied", "AlreadyDone",
                                                      "BadStatus" };

    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        classad_set_integer(reply_header(removal->reply), names[verdict],
                            removal->verdicts[verdict]);
    }
    reply_finish(removal->reply, NULL);
    classad_unref(removal->details);
    selection_release(&removal->selection);
    query_release(&removal->query);
    free(removal);
}

/* Each slice follows the commit of the one before, and so does the reply. */
static void remove_slice(void *context, struct job_id unused, const char *failure)
{
    struct removal *removal = context;

    (void)unused;
    (void)failure;
    if (removal->is_done) {
        finish(removal);
        return;
    }
    query_begin_slice(&removal->query);
    while (!removal->is_done && !query_slice_is_over(&removal->query)) {
        struct job *job = selection_next(&removal->selection, &removal->schedd->queue);

        removal->is_done = job == NULL;
        if (job != NULL && query_admits(&removal->query, job->ad)) {
            removal->verdicts[remove_job(removal, job)]++;
        }
    }
    store_then(removal->schedd->store, (struct sequel){ .run = remove_slice, .context = removal });
}

int handle_remove_jobs(struct request *request, struct error *error)
{
    static const struct owner nobody;
    struct schedd *schedd = request->context;
    const struct classad *header = request->header;
    const char *jobs = classad_string(header, "Jobs", "");
    const bool names_jobs = jobs[strspn(jobs, " ")] != '\0';
    AUTO_FREE char *plain_reason =
        xasprintf("via condor_rm (by user %s)", request->peer->account.name);
    const char *reason = classad_string(header, "Reason", plain_reason);

    if (!names_jobs && !classad_lookup(header, "Constraint") &&
        !classad_boolean(header, "All", false)) {
        return error_set(error, "the request does not say which jobs to remove");
    }
    if (strlen(reason) > LONGEST_REASON) {
        return error_set(error, "a reason can have at most %d bytes", LONGEST_REASON);
    }

    struct removal *removal = NEW(struct removal);

    *removal = (struct removal){
        .schedd = schedd,
        .reply = request_defer(request),
        .details = classad_new(),
        .caller = map_get(&schedd->queue.owners, request->peer->user),
        .is_super_user = schedd_is_super_user(schedd, request->peer),
        .is_forced = classad_boolean(header, "Force", false),
    };
    classad_set_string(removal->details, "Reason", reason);
    query_read(&removal->query, header);
    selection_read(&removal->selection, header);
    if (!names_jobs && !removal->is_super_user) {
        removal->selection.only = removal->caller ? removal->caller : &nobody;
    }
    remove_slice(removal, (struct job_id){ 0 }, NULL);
    return 0;
}
