#include "daemons/schedd/claims.h"

#include <string.h>
#include <sys/param.h>

#include "daemons/schedd/chirp.h"
#include "daemons/schedd/choice.h"
#include "daemons/schedd/demand.h"
#include "daemons/schedd/hosts.h"
#include "daemons/schedd/inquiry.h"
#include "daemons/schedd/jobs.h"
#include "daemons/schedd/machine_attrs.h"
#include "daemons/schedd/outcomes.h"
#include "daemons/schedd/pacer.h"
#include "daemons/schedd/run_figures.h"
#include "daemons/schedd/throttle.h"
#include "daemons/schedd/transfer_book.h"
#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/line.h"
#include "lib/daemon/log.h"
#include "lib/job/run.h"
#include "lib/job/usage.h"

enum {
    LINGER_MS = 200,        /* for the next job of a script or a workflow */
    TIME_TO_KILL_MS = 2000, /* beyond a lease */
    /* Beyond the time that a job has to exit, before its startd is asked to end the claim. */
    STOP_GRACE_MS = 5000,
    KILL_PATIENCE_MS = 10 * 1000, /* for a startd to confirm that */
    /* For a starter to come back, and then to repeat what it had said. */
    RETURN_MS = 10 * 1000,
    REPEAT_MS = 1000,
};

struct claims {
    struct schedd *schedd;
    struct map by_id;
    TAILQ_HEAD(, claim) lingering;
    struct timer *work;
    struct throttle throttles[2]; /* of inputs, and of outputs */
    struct timer *turns;
};

struct claim {
    struct claims *claims;
    struct token *token;
    const char *id;
    struct host *host;
    struct owner *owner;
    struct classad *slot;
    struct tenure *tenure;
    struct child *shadow;
    struct timer *timer;
    bool is_attached; /* its starter is connected to its shadow */
    bool was_attached;
    bool is_lingering;
    TAILQ_ENTRY(claim) among_lingering;

    struct job *job;
    struct trial *trial; /* of its run; may be NULL */
    char *autocluster;   /* of its last job */
    int64_t run_count;
    int64_t lease_ms;     /* of that job */
    int64_t lease_end_ms; /* while it is not attached */
    int64_t doubt_end_ms;
    bool is_expired;
    bool may_start;           /* the pacer has let the run go */
    struct run_id ended_run;  /* whose starter waits to hear that it is recorded */
    struct classad *transfer; /* the last that its run has asked for */
    struct turn *turn;        /* for that */
    bool is_transferring;     /* or waiting to try again */
    bool is_finished;         /* it takes no more jobs */
    unsigned
        pending_commits; /* it says nothing to its starter, and is not freed, until these end */
    bool is_gone;
};

static void tell_shadow(const struct claim *claim, const char *command,
                        const struct classad *details, const struct classad *body)
{
    AUTO(classad) *header = message_header(command);

    if (details != NULL) {
        classad_update(header, details);
    }
    channel_send_layers(claim->shadow ? child_channel(claim->shadow) : NULL, header, body);
}

static void order_run(const struct claim *claim, const char *command, struct run_id run,
                      const struct classad *job)
{
    AUTO(classad) *details = classad_new();

    run_id_put(run, details);
    if (job != NULL) {
        classad_set_integer(details, "JobLeaseDuration", claim->lease_ms / 1000);
        classad_set_boolean(details, "SuspendedByUser",
                            classad_boolean(job, "SuspendedByUser", false));
    }
    tell_shadow(claim, command, details, job);
}

static void end_turn(struct claim *claim)
{
    if (claim->turn != NULL) {
        turn_free(TAKE(claim->turn));
        classad_unref(TAKE(claim->transfer));
        timer_soon(claim->claims->turns);
    }
    claim->is_transferring = false;
}

static void stop_lingering(struct claim *claim)
{
    if (claim->is_lingering) {
        TAILQ_REMOVE(&claim->claims->lingering, claim, among_lingering);
        claim->is_lingering = false;
    }
}

static void free_if_unused(struct claim *claim)
{
    if (claim->pending_commits == 0) {
        token_free(claim->token);
        classad_unref(claim->slot);
        free(claim->autocluster);
        free(claim);
    }
}

static void release(struct claim *claim)
{
    struct claims *claims = claim->claims;

    ASSERT(claim->job == NULL);
    tell_shadow(claim, "release", NULL, NULL);
    child_dismiss(TAKE(claim->shadow));
    store_drop_claim(claims->schedd->store, claim->id);
    map_remove(&claims->by_id, claim->id);
    host_release_claim(claim->host, claim->id);
    tenure_free(TAKE(claim->tenure));
    stop_lingering(claim);
    timer_free(claim->timer);
    claim->is_gone = true;
    free_if_unused(claim);
    if (claims_room(claims) == 1) {
        demand_note_limit(claims->schedd->demand);
    }
}

static int64_t stop_deadline_ms(const struct claim *claim)
{
    return run_vacate_ms(claim->job->ad, claim->slot) + STOP_GRACE_MS;
}

/* Tells the starter the committed state of the claim. Any of it may be a repeat. */
static void brief_starter(struct claim *claim)
{
    const struct job *job = claim->job;

    if (claim->pending_commits > 0) {
        return;
    }
    if (claim->is_attached && claim->ended_run.number > 0) {
        order_run(claim, "run-recorded", claim->ended_run, NULL);
        claim->ended_run.number = 0;
    }
    if (job != NULL) {
        const bool is_unwanted = classad_lookup(job->ad, "PendingStopReason") != NULL;

        if (claim->is_attached && (claim->may_start || is_unwanted)) {
            order_run(claim, is_unwanted ? "stop-run" : "start-run", run_id_of(job->ad), job->ad);
        }
        if (is_unwanted) {
            timer_within(claim->timer, stop_deadline_ms(claim));
        }
    } else if (claim->is_finished || !claim->is_attached || tenure_is_recalled(claim->tenure)) {
        release(claim);
    } else if (!claim->is_lingering) {
        claim->is_lingering = true;
        TAILQ_INSERT_TAIL(&claim->claims->lingering, claim, among_lingering);
        timer_after(claim->timer, LINGER_MS);
        if (claim->claims->schedd->queue.tally.of[JOB_IDLE] > 0) {
            claims_note_work(claim->claims);
        }
    }
}

static void on_committed(void *context, struct job_id job, const char *failure)
{
    struct claim *claim = context;

    (void)job;
    (void)failure;
    claim->pending_commits--;
    if (claim->is_gone) {
        free_if_unused(claim);
    } else {
        brief_starter(claim);
    }
}

static void brief_after_commit(struct claim *claim)
{
    claim->pending_commits++;
    store_then(claim->claims->schedd->store,
               (struct sequel){ .run = on_committed, .context = claim });
}

static void await_starter(struct claim *claim)
{
    if (claim->was_attached) {
        claim->doubt_end_ms = clock_steady_ms() + RETURN_MS;
    }
    claim->lease_end_ms = clock_steady_ms() + claim->lease_ms + TIME_TO_KILL_MS;
    timer_within(claim->timer, claim->lease_ms + TIME_TO_KILL_MS);
}

static void assign(struct claim *claim, struct job *job)
{
    struct config *config = claim->claims->schedd->daemon.config;
    AUTO(classad) *details = classad_new();

    classad_set_parent(details, claim->slot);
    classad_set_string(details, "PublicClaimId", claim->id);
    free(claim->autocluster);
    claim->autocluster = xstrdup(job->autocluster->id);
    claim->job = job;
    claim->run_count++;
    claim->lease_ms = run_lease_ms(job->ad);
    claim->trial =
        outcomes_begin(claim->claims->schedd->outcomes, job, token_get(claim->token, "startd", ""));
    job->claim = claim;
    stop_lingering(claim);
    timer_cancel(claim->timer);
    figures_note_wait(job->ad, job->autocluster->verdict, clock_wall_s());
    machine_attrs_record(job->ad, claim->slot,
                         config_text(config, "SYSTEM_JOB_MACHINE_ATTRS") ?: "",
                         config_integer(config, "SYSTEM_JOB_MACHINE_ATTRS_HISTORY_LENGTH"));
    job_apply(claim->claims->schedd, job, HAPPENED_ASSIGNED, details);
    tenure_note_run(claim->tenure, job);
    claim->may_start = pacer_admits(claim->claims->schedd->pacer, job);
}

static struct job *next_job(const struct claim *claim)
{
    const struct schedd *schedd = claim->claims->schedd;

    if (claim->is_finished || !claim->is_attached || schedd->is_stopping ||
        tenure_is_recalled(claim->tenure)) {
        return NULL;
    }
    return choose_next_job(schedd, claim->owner,
                           map_get(&schedd->autoclusters.by_id, claim->autocluster ?: ""),
                           claim->slot, claim->tenure);
}

static void on_work(void *context)
{
    struct claims *claims = context;

    for (struct claim *claim; (claim = TAILQ_FIRST(&claims->lingering)) != NULL;) {
        struct job *job = next_job(claim);

        if (job != NULL) {
            assign(claim, job);
            brief_after_commit(claim);
        } else if (claims->schedd->queue.tally.of[JOB_IDLE] > 0) {
            release(claim);
        } else {
            return;
        }
    }
}

static void end_run(struct claim *claim, enum happening_kind kind, const struct classad *details,
                    bool is_futile)
{
    struct job *job = TAKE(claim->job);

    outcomes_end(claim->claims->schedd->outcomes, TAKE(claim->trial), job,
                 token_get(claim->token, "startd", ""),
                 &(struct happening){ .kind = kind, .details = details });
    job->claim = NULL;
    end_turn(claim);
    job_end_run(claim->claims->schedd, job, kind, details, is_futile);
}

void claim_abandon(struct claim *claim, const char *reason)
{
    if (claim->job != NULL) {
        const struct job_id id = job_id(claim->job);
        AUTO(classad) *details = classad_new();

        reason =
            claim->is_expired ? "the job's lease ran out with no word from its starter" : reason;
        log_info("job %d.%d has lost its run on %s: %s", id.cluster, id.proc,
                 classad_string(claim->slot, "Name", "a slot"), reason);
        /* A shadow that has not noticed is stalled, and might yet write over the next run's files.
         */
        if (claim->is_attached) {
            child_kill(claim->shadow);
        }
        classad_set_string(details, "Reason", reason);
        end_run(claim, claim->is_expired ? HAPPENED_LOST : HAPPENED_INTERRUPTED, details,
                job_has_run_briefly(claim->job));
    }
    release(claim);
}

/* With a job: it has not stopped when it was told to, or its lease has run out. The startd is asked
 * to end it, since a starter that is stuck has not, and its word is waited for where it can be had.
 */
static void on_timer(void *context)
{
    struct claim *claim = context;

    if (claim->job == NULL) {
        release(claim);
        return;
    }
    /* The job itself has stopped, and what it made is on its way. */
    if (claim->is_transferring && claim->job->status != JOB_REMOVED) {
        timer_after(claim->timer, STOP_GRACE_MS);
        return;
    }

    const bool will_hear = host_kill_claim(claim->host, claim->id) && !claim->is_expired;
    const int64_t lease_left_ms = claim->lease_end_ms - clock_steady_ms();

    if (claim->is_attached || lease_left_ms > 0) {
        timer_after(claim->timer,
                    claim->is_attached ? KILL_PATIENCE_MS : MIN(lease_left_ms, KILL_PATIENCE_MS));
        return;
    }
    claim->is_expired = true;
    if (will_hear) {
        timer_after(claim->timer, KILL_PATIENCE_MS);
    } else {
        claim_abandon(claim, "");
    }
}

static void detach(struct claim *claim, const char *reason)
{
    if (!claim->is_attached) {
        return;
    }
    claim->is_attached = false;
    end_turn(claim);
    if (claim->job != NULL) {
        job_apply_reason(claim->claims->schedd, claim->job, HAPPENED_DISCONNECTED, reason);
        await_starter(claim);
    } else {
        brief_starter(claim);
    }
}

static int handle_starter_attached(struct request *request, struct error *error)
{
    struct claim *claim = request->context;
    const bool is_return = claim->was_attached && claim->job != NULL;

    (void)error;
    end_turn(claim);
    claim->is_attached = claim->was_attached = true;
    claim->is_finished |= claim->is_expired; /* its startd has been told to end it */
    claim->is_expired = false;
    if (claim->job != NULL) {
        timer_cancel(claim->timer);
    }
    if (is_return) {
        claim->doubt_end_ms = clock_steady_ms() + REPEAT_MS;
        job_apply(claim->claims->schedd, claim->job, HAPPENED_RECONNECTED, NULL);
    }
    brief_starter(claim);
    return 0;
}

static int handle_starter_lost(struct request *request, struct error *error)
{
    (void)error;
    detach(request->context, classad_string(request->header, "Reason", ""));
    return 0;
}

static bool is_current_run(const struct claim *claim, const struct classad *header)
{
    return claim->job != NULL && run_id_equal(run_id_of(claim->job->ad), run_id_of(header));
}

struct schedd *claim_schedd(const struct claim *claim)
{
    return claim->claims->schedd;
}

struct job *claim_job_of_run(const struct claim *claim, const struct classad *header)
{
    return is_current_run(claim, header) ? claim->job : NULL;
}

struct channel *claim_channel(const struct claim *claim)
{
    return claim->is_attached && claim->shadow != NULL ? child_channel(claim->shadow) : NULL;
}

static int handle_run_started(struct request *request, struct error *error)
{
    const struct claim *claim = request->context;

    (void)error;
    if (is_current_run(claim, request->header) && !life_has_started(claim->job->ad)) {
        job_apply(claim->claims->schedd, claim->job, HAPPENED_STARTED, request->header);
        trial_note_start(claim->trial, clock_steady_ms());
    }
    return 0;
}

static int handle_run_checkpointed(struct request *request, struct error *error)
{
    const struct claim *claim = request->context;

    (void)error;
    if (is_current_run(claim, request->header)) {
        job_apply(claim->claims->schedd, claim->job, HAPPENED_CHECKPOINTED, request->header);
    }
    return 0;
}

static int handle_run_usage(struct request *request, struct error *error)
{
    const struct claim *claim = request->context;
    AUTO(classad) *usage = usage_report_vetted(request->header);

    (void)error;
    if (is_current_run(claim, usage) && life_has_started(claim->job->ad)) {
        job_note_usage(claim->claims->schedd, claim->job, usage);
    }
    return 0;
}

static void book_transfer(const struct claim *claim, struct classad *news,
                          enum transfer_progress progress)
{
    AUTO(classad) *details = classad_new();

    classad_set_parent(details, news);
    classad_set_integer(details, "Progress", progress);
    classad_set_integer(details, "TimeMs", clock_wall_ms());
    job_apply(claim->claims->schedd, claim->job, HAPPENED_TRANSFER, details);
}

static void grant_turns(void *context)
{
    static const char *const knobs[] = { "MAX_CONCURRENT_UPLOADS", "MAX_CONCURRENT_DOWNLOADS" };
    struct claims *claims = context;

    for (size_t i = 0; i < COUNT_OF(knobs); i++) {
        const int64_t limit = config_integer(claims->schedd->daemon.config, knobs[i]);

        for (struct claim *claim; (claim = throttle_next(&claims->throttles[i], limit)) != NULL;) {
            book_transfer(claim, claim->transfer, TRANSFER_BEGUN);
            tell_shadow(claim, "transfer-go", claim->transfer, claim->job->ad);
        }
    }
}

static int handle_transfer_wanted(struct request *request, struct error *error)
{
    struct claim *claim = request->context;
    AUTO(classad) *wish = run_transfer_vetted(request->header, error);

    if (wish == NULL || !is_current_run(claim, wish)) {
        return wish ? 0 : -1;
    }
    end_turn(claim);
    claim->transfer = classad_ref(wish);
    claim->is_transferring = true;
    claim->turn = throttle_ask(&claim->claims->throttles[classad_boolean(wish, "IsOutput", false)],
                               claim->owner->user, claim);
    grant_turns(claim->claims);
    if (!turn_is_granted(claim->turn)) {
        book_transfer(claim, wish, TRANSFER_QUEUED);
    }
    return 0;
}

static int handle_transfer_ended(struct request *request, struct error *error)
{
    struct claim *claim = request->context;
    AUTO(classad) *news = run_transfer_vetted(request->header, error);

    if (news == NULL || !is_current_run(claim, news)) {
        return news ? 0 : -1;
    }
    end_turn(claim);
    claim->is_transferring = classad_boolean(news, "WillRetry", false);
    book_transfer(claim, news, TRANSFER_ENDED);
    return 0;
}

static int handle_run_ended(struct request *request, struct error *error)
{
    struct claim *claim = request->context;
    AUTO(classad) *result = run_result_vetted(request->header, error);

    if (result == NULL) {
        return -1;
    }

    const enum run_outcome outcome = classad_integer(result, "Outcome", 0);

    /* A repeat, or the end of an older run, is only acknowledged. */
    claim->ended_run = run_id_of(result);
    if (is_current_run(claim, result)) {
        const bool is_futile =
            outcome == RUN_REFUSED ? claim->run_count == 1 : classad_real(result, "Seconds", 0) < 1;

        /* A job is vacated so that it, or its slot, can go elsewhere. */
        claim->is_finished |=
            outcome == RUN_EVICTED && life_allows(claim->job->ad, HAPPENED_VACATED);
        if (outcome == RUN_FAILED) { /* a larger request has to fit some slot */
            const struct classad *pool = demand_pool_profile(claim->claims->schedd->demand);

            classad_set_integer(result, "LargestMemory",
                                pool ? classad_integer(pool, "LargestMemory", 0) : 0);
        }
        timer_cancel(claim->timer);
        end_run(claim, life_happening_of(result), result, is_futile);
        claim->is_finished |= outcome == RUN_REFUSED || classad_boolean(result, "IsLast", false);

        /* The next run shares the commit of this one's end. */
        struct job *next = next_job(claim);

        if (next != NULL) {
            assign(claim, next);
        }
    }
    brief_after_commit(claim);
    return 0;
}

static void on_shadow_ended(const struct error *why, bool is_failure, void *context)
{
    struct claim *claim = context;

    claim->shadow = NULL;
    if (is_failure) {
        log_warning("claim %s has lost its shadow: %s", claim->id, why->message);
    }
    detach(claim, why->message);
}

/* A shadow is believed only about its own claim. */
static void start_shadow(struct claim *claim)
{
    static const struct command commands[] = {
        { .name = "starter-attached", .access = ACCESS_PARTNER, .handle = handle_starter_attached },
        { .name = "chirp-job", .access = ACCESS_PARTNER, .handle = handle_chirp_job },
        { .name = "chirp-delayed", .access = ACCESS_PARTNER, .handle = handle_chirp_delayed },
        { .name = "peeked", .access = ACCESS_PARTNER, .handle = handle_inquiry_answer },
        { .name = "visited", .access = ACCESS_PARTNER, .handle = handle_inquiry_answer },
        { .name = "starter-lost", .access = ACCESS_PARTNER, .handle = handle_starter_lost },
        { .name = "run-started", .access = ACCESS_PARTNER, .handle = handle_run_started },
        { .name = "run-usage", .access = ACCESS_PARTNER, .handle = handle_run_usage },
        { .name = "run-ended", .access = ACCESS_PARTNER, .handle = handle_run_ended },
        { .name = "run-checkpointed", .access = ACCESS_PARTNER, .handle = handle_run_checkpointed },
        { .name = "transfer-wanted", .access = ACCESS_PARTNER, .handle = handle_transfer_wanted },
        { .name = "transfer-ended", .access = ACCESS_PARTNER, .handle = handle_transfer_ended },
        { 0 },
    };
    const struct child_owner owner = { commands, claim, on_shadow_ended };
    AUTO(classad) *secret = classad_new();

    claim->shadow =
        child_start(claim->claims->schedd->spawner, ROLE_CLAIM, claim->owner->account, &owner);
    classad_set_string(secret, "Token", token_text(claim->token));
    tell_shadow(claim, "serve-claim", secret, claim->slot);
}

void claims_take_connection(const char *name, int fd, void *context)
{
    const struct schedd *schedd = context;
    const char *suffix = strstr(name, LINE_NAME_SUFFIX);
    AUTO_FREE char *claim_id = xstrndup(name, suffix ? (size_t)(suffix - name) : strlen(name));
    struct claim *claim = map_get(&schedd->claims->by_id, claim_id);

    if (claim != NULL && claim->shadow == NULL) {
        start_shadow(claim);
    }
    if (claim != NULL && child_channel(claim->shadow) != NULL) {
        channel_send_fd(child_channel(claim->shadow), suffix ? "take-line" : "take-connection",
                        take_fd(&fd));
    }
    close_at(&fd);
}

const struct classad *claim_slot(const struct claim *claim)
{
    return claim->slot;
}

int64_t claim_matched_s(const struct claim *claim)
{
    return token_issued_s(claim->token);
}

bool claim_is_in_doubt(const struct claim *claim)
{
    return clock_steady_ms() < claim->doubt_end_ms;
}

void claim_clear_to_start(struct claim *claim)
{
    claim->may_start = true;
    brief_starter(claim);
}

void claim_stop_run(struct claim *claim)
{
    brief_after_commit(claim);
}

/* Takes ownership of `token`. `terms` is the slot's ad with those of its tenure. */
static struct claim *add_claim(struct claims *claims, struct host *host, struct token *token,
                               struct classad *slot, struct classad *terms)
{
    struct claim *claim = NEW(struct claim);

    *claim = (struct claim){
        .claims = claims,
        .token = token,
        .id = token_get(token, "jti", ""),
        .host = host,
        .owner = map_get(&claims->schedd->queue.owners, token_get(token, "sub", "")),
        .slot = classad_ref(slot),
        .timer = timer_new(on_timer, claim),
    };
    claim->tenure = tenure_new(claims->schedd->tenures, claim->id, terms);
    map_put(&claims->by_id, claim->id, claim);
    host_add_claim(host, claim->id, claim);
    return claim;
}

/* The secret is not stored, since the signing key gives it again. */
static void store_claim(const struct claim *claim, const struct classad *terms)
{
    AUTO(classad) *stored = classad_flatten(terms);

    classad_set_string(stored, "PublicClaimId", claim->id);
    classad_set_string(stored, "ClaimIdentity", token_identity(claim->token));
    classad_set_string(stored, "StartId", host_start_id(claim->host));
    store_put_claim(claim->claims->schedd->store, claim->id, stored);
}

bool claims_accept(struct claims *claims, struct host *host, const struct token *match,
                   struct classad *slot, const struct autocluster *autocluster)
{
    struct schedd *schedd = claims->schedd;
    struct job *job = choose_first_job(schedd, autocluster, slot);
    AUTO(classad) *terms = classad_new();

    if (job == NULL || schedd->is_stopping || claims_room(claims) <= 0 ||
        map_get(&claims->by_id, token_get(match, "jti", "")) != NULL) {
        return false;
    }

    classad_set_parent(terms, slot);
    tenure_record_terms(terms, job);

    struct claim *claim = add_claim(claims, host, token_copy(match), slot, terms);

    tenure_set_recalled(claim->tenure, token_get(match, "recalled", NULL) != NULL);
    store_claim(claim, terms);
    assign(claim, job);
    brief_after_commit(claim);
    await_starter(claim);
    start_shadow(claim); /* it gets ready while the starter does */
    if (claims_room(claims) == 0) {
        demand_note_limit(schedd->demand);
    }
    return true;
}

void claims_recall(struct claims *claims, const char *id, bool is_recalled)
{
    struct claim *claim = map_get(&claims->by_id, id);

    if (claim != NULL) {
        tenure_set_recalled(claim->tenure, is_recalled);
        if (is_recalled && claim->is_lingering) {
            release(claim);
        }
    }
}

void claims_restore(struct claims *claims, struct classad *stored)
{
    const struct schedd *schedd = claims->schedd;
    struct error error;
    struct token *token = token_from_identity(schedd->daemon.key,
                                              classad_string(stored, "ClaimIdentity", ""), &error);

    if (token == NULL) {
        log_warning("a stored claim is of no use: %s", error.message);
        store_drop_claim(schedd->store, classad_string(stored, "PublicClaimId", ""));
        return;
    }

    struct host *host = host_named(claims->schedd, token_get(token, "startd", ""),
                                   classad_string(stored, "StartId", ""));

    add_claim(claims, host, token, stored, stored)->was_attached = true;
}

void claims_restore_run(struct claims *claims, struct job *job, const char *claim_id)
{
    struct claim *claim = map_get(&claims->by_id, claim_id);

    if (claim == NULL || claim->job != NULL) {
        job_apply_reason(claims->schedd, job, HAPPENED_INTERRUPTED,
                         "its claim could not be restored");
        return;
    }
    claim->job = job;
    claim->owner = job->cluster->owner;
    claim->may_start = life_has_started(job->ad) || pacer_admits(claims->schedd->pacer, job);
    job->claim = claim;
    claim->lease_ms = run_lease_ms(job->ad);
    tenure_note_run(claim->tenure, job);
    await_starter(claim);
}

void claims_resume(struct claims *claims)
{
    MAP_FOREACH(entry, &claims->by_id) {
        brief_starter(map_value(entry));
    }
}

struct claims *claims_new(struct schedd *schedd)
{
    struct claims *claims = NEW(struct claims);

    claims->schedd = schedd;
    claims->work = timer_new(on_work, claims);
    claims->turns = timer_new(grant_turns, claims);
    TAILQ_INIT(&claims->lingering);
    return claims;
}

int64_t claims_room(const struct claims *claims)
{
    return config_integer(claims->schedd->daemon.config, "MAX_JOBS_RUNNING") -
           (int64_t)map_count(&claims->by_id);
}

void claims_note_work(struct claims *claims)
{
    timer_soon(claims->work);
}
