#include "daemons/schedd/enforcer.h"

#include <sys/param.h>

#include "daemons/schedd/claims.h"
#include "daemons/schedd/jobs.h"
#include "daemons/schedd/local_run.h"
#include "daemons/schedd/policy.h"
#include "lib/base/clock.h"

enum {
    SLICE_MS = 3,
    /* Jobs that depend on the time are judged every second, or so many a second if there are more.
     */
    TIMED_JOBS_PER_S = 5000,
};

struct job_ids {
    ARRAY_FIELDS(struct job_id);
};

struct enforcer {
    struct schedd *schedd;
    struct rules site;
    int64_t longest_interval_s;
    struct job_ids due; /* in order, so that jobs come to be matched in order */
    size_t next_due;
    struct timer *judging;
    struct job_ids timed;
    struct timer *tick;
};

static void make_due(struct enforcer *enforcer, struct job *job)
{
    if (!job->is_due) {
        job->is_due = true;
        ARRAY_PUSH(&enforcer->due, job_id(job));
        timer_soon(enforcer->judging);
    }
}

static void make_timed(struct enforcer *enforcer, struct job *job)
{
    if (!job->is_timed) {
        job->is_timed = true;
        ARRAY_PUSH(&enforcer->timed, job_id(job));
    }
}

static void judge(struct enforcer *enforcer, struct job *job)
{
    if ((job->claim != NULL && claim_is_in_doubt(job->claim)) ||
        (job->local_run != NULL && local_run_is_in_doubt(job->local_run))) {
        make_timed(enforcer, job);
        return;
    }

    const struct ruling ruling = policy_periodic(&enforcer->site, job->ad, clock_wall_s());
    AUTO(classad) *details = ruling.details;

    /* After any other ruling it stays marked as due until the next tick, or a hold and a release
     * that are both true would spin. */
    if (details == NULL || ruling.kind == HAPPENED_EDITED || ruling.kind == HAPPENED_MISSED) {
        job->is_due = job->is_unjudged = false;
    }
    if (details != NULL && ruling.kind == HAPPENED_VACATED && !job->is_resting &&
        classad_lookup(job->ad, "PendingStopReason") == NULL) {
        job_rest(enforcer->schedd, job); /* the rule may be true of its next run too */
    }
    if (details != NULL) {
        job_apply(enforcer->schedd, job, ruling.kind, details);
    } else {
        job_place(enforcer->schedd, job);
    }
    if (details != NULL || policy_reads_clock(&enforcer->site, job->ad)) {
        make_timed(enforcer, job);
    }
}

static void judge_slice(void *context)
{
    struct enforcer *enforcer = context;
    const int64_t end_ms = clock_steady_ms() + SLICE_MS;

    while (enforcer->next_due < enforcer->due.count && clock_steady_ms() < end_ms) {
        struct job *job =
            queue_find_job(&enforcer->schedd->queue, enforcer->due.items[enforcer->next_due++]);

        if (job != NULL) {
            judge(enforcer, job);
        }
    }
    if (enforcer->next_due < enforcer->due.count) {
        timer_cancel(enforcer->judging); /* it must not run again on this turn of the loop */
        timer_after(enforcer->judging, 0);
        return;
    }
    ARRAY_RELEASE(&enforcer->due);
    enforcer->next_due = 0;
    if (enforcer->timed.count > 0) {
        const int64_t interval_s = 1 + (int64_t)enforcer->timed.count / TIMED_JOBS_PER_S;

        timer_within(enforcer->tick, 1000 * MIN(interval_s, enforcer->longest_interval_s));
    }
}

static void on_tick(void *context)
{
    struct enforcer *enforcer = context;

    ARRAY_FOREACH(id, &enforcer->timed) {
        struct job *job = queue_peek_job(&enforcer->schedd->queue, *id);

        if (job != NULL) {
            job->is_timed = job->is_due = false;
            make_due(enforcer, job);
        }
    }
    ARRAY_RELEASE(&enforcer->timed);
}

/* False if the knob is unset. */
static bool add_rule(const struct site *site, struct rules *rules, enum happening_kind kind,
                     const char *knob)
{
    AUTO_FREE char *reason_knob = xasprintf("%s_REASON", knob);
    AUTO_FREE char *subcode_knob = xasprintf("%s_SUBCODE", knob);
    struct expr *condition = site_formula(site, knob);

    if (condition != NULL) {
        ARRAY_PUSH(rules,
                   (struct rule){ kind, xstrdup(knob), condition, site_formula(site, reason_knob),
                                  site_formula(site, subcode_knob) });
    }
    return condition != NULL;
}

static int add_rules(const struct site *site, struct rules *rules, enum happening_kind kind,
                     const char *knob, struct error *error)
{
    AUTO_FREE char *list_knob = xasprintf("%s_NAMES", knob);
    AUTO_STRINGS names = { 0 };

    config_list(site->config, list_knob, &names);
    ARRAY_FOREACH(name, &names) {
        AUTO_FREE char *named_knob = xasprintf("%s_%s", knob, *name);

        if (!add_rule(site, rules, kind, named_knob)) {
            return error_set(error, "%s: %s has %s, but %s is not set",
                             config_source(site->config, list_knob), list_knob, *name, named_knob);
        }
    }
    (void)add_rule(site, rules, kind, knob);
    return 0;
}

static int read_rules(const struct site *site, struct rules *rules, struct error *error)
{
    if (add_rules(site, rules, HAPPENED_HELD, "SYSTEM_PERIODIC_HOLD", error) < 0 ||
        add_rules(site, rules, HAPPENED_RELEASED, "SYSTEM_PERIODIC_RELEASE", error) < 0 ||
        add_rules(site, rules, HAPPENED_REMOVED, "SYSTEM_PERIODIC_REMOVE", error) < 0) {
        return -1;
    }
    return add_rules(site, rules, HAPPENED_VACATED, "SYSTEM_PERIODIC_VACATE", error);
}

static void release_rules(struct rules *rules)
{
    ARRAY_FOREACH(rule, rules) {
        free(rule->knob);
        expr_unref(rule->condition);
        expr_unref(rule->reason);
        expr_unref(rule->subcode);
    }
    ARRAY_RELEASE(rules);
}

int enforcer_check_config(const struct site *site, struct error *error)
{
    struct rules rules = { 0 };
    const int status = read_rules(site, &rules, error);

    release_rules(&rules);
    return status;
}

static bool are_same_conditions(const struct rules *a, const struct rules *b)
{
    bool are_same = a->count == b->count;

    for (size_t i = 0; are_same && i < a->count; i++) {
        are_same = a->items[i].kind == b->items[i].kind &&
                   expr_equal(a->items[i].condition, b->items[i].condition);
    }
    return are_same;
}

void enforcer_configure(struct enforcer *enforcer)
{
    struct schedd *schedd = enforcer->schedd;
    struct rules before = enforcer->site;
    struct error checked_before;

    enforcer->site = (struct rules){ 0 };
    enforcer->longest_interval_s = config_integer(schedd->daemon.config, "PERIODIC_EXPR_INTERVAL");
    (void)read_rules(&schedd->daemon.site, &enforcer->site, &checked_before);

    const bool has_changed = !are_same_conditions(&before, &enforcer->site);

    release_rules(&before);
    for (const struct cluster *cluster = queue_cluster_from(&schedd->queue, 0);
         has_changed && cluster != NULL;
         cluster = queue_cluster_from(&schedd->queue, cluster->id + 1)) {
        for (size_t proc = 0; proc < MIN(cluster->jobs.count, (size_t)cluster->announced); proc++) {
            if (cluster->jobs.items[proc] != NULL) {
                make_due(enforcer, cluster->jobs.items[proc]);
            }
        }
    }
}

struct enforcer *enforcer_new(struct schedd *schedd)
{
    struct enforcer *enforcer = NEW(struct enforcer);

    enforcer->schedd = schedd;
    enforcer->judging = timer_new(judge_slice, enforcer);
    enforcer->tick = timer_new(on_tick, enforcer);
    return enforcer;
}

void enforcer_note(struct enforcer *enforcer, struct job *job)
{
    job->is_unjudged = policy_concerns(&enforcer->site, job->ad);
    if (job->is_unjudged) {
        make_due(enforcer, job);
    }
}
