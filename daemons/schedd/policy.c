#include "daemons/schedd/policy.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "daemons/schedd/schedule.h"
#include "lib/classad/evaluate.h"
#include "lib/classad/references.h"
#include "lib/job/run.h"

enum {
    SKEW_LIMIT_S = 3600
};

struct own_rule {
    enum happening_kind kind;
    const char *condition;
    const char *reason;
    const char *subcode;
};

static const struct own_rule periodic_rules[] = {
    { HAPPENED_HELD, "PeriodicHold", "PeriodicHoldReason", "PeriodicHoldSubCode" },
    { HAPPENED_RELEASED, "PeriodicRelease", "PeriodicReleaseReason", NULL },
    { HAPPENED_REMOVED, "PeriodicRemove", "PeriodicRemoveReason", NULL },
    { HAPPENED_VACATED, "PeriodicVacate", "PeriodicVacateReason", NULL },
};

static const struct own_rule exit_hold = { HAPPENED_HELD, "OnExitHold", "OnExitHoldReason",
                                           "OnExitHoldSubCode" };

static const struct time_limit {
    const char *attribute;
    const char *words;
    enum hold_code code;
} time_limits[] = {
    { "AllowedJobDuration", "job", HOLD_JOB_DURATION },
    { "AllowedExecuteDuration", "execute", HOLD_EXECUTE_DURATION },
};

/* A rule of either origin, as it is judged. */
struct clause {
    enum happening_kind kind;
    const char *origin; /* in HTCondor's words, which scripts look for in reasons */
    const char *name;
    enum hold_code code;
    const struct expr *condition;
    const struct expr *reason;
    const struct expr *subcode;
};

static struct clause own_clause(const struct own_rule *rule, const struct classad *job)
{
    return (struct clause){
        .kind = rule->kind,
        .origin = "job attribute",
        .name = rule->condition,
        .code = HOLD_BY_JOB_POLICY,
        .condition = classad_lookup(job, rule->condition),
        .reason = classad_lookup(job, rule->reason),
        .subcode = rule->subcode ? classad_lookup(job, rule->subcode) : NULL,
    };
}

static struct clause site_clause(const struct rule *rule)
{
    return (struct clause){ rule->kind,      "system macro", rule->knob,   HOLD_BY_SITE_POLICY,
                            rule->condition, rule->reason,   rule->subcode };
}

static struct ruling ruling_for(enum happening_kind kind, const char *reason, enum hold_code code,
                                int64_t subcode)
{
    AUTO_FREE char *bounded = strlen(reason) > LONGEST_REASON
                                  ? xasprintf("%.*s...", LONGEST_REASON, reason)
                                  : xstrdup(reason);
    struct classad *details = classad_new();

    classad_set_string(details, "Reason", bounded);
    classad_set_integer(details, "HoldReasonCode", code);
    classad_set_integer(details, "HoldReasonSubCode", subcode);
    return (struct ruling){ kind, details };
}

static struct ruling explain(struct clause clause, const struct classad *job, const char *outcome)
{
    const struct value given =
        clause.reason ? expr_evaluate(clause.reason, job, NULL) : (struct value){ 0 };
    AUTO_BUFFER reason = { 0 };
    int64_t subcode = 0;

    if (given.type == VALUE_STRING && *given.string != '\0') {
        buffer_add_text(&reason, given.string);
    } else {
        buffer_printf(&reason, "The %s %s expression '", clause.origin, clause.name);
        expr_print(clause.condition, SYNTAX_OLD, &reason);
        buffer_printf(&reason, "' evaluated to %s", outcome);
    }
    if (clause.subcode != NULL) {
        (void)value_to_integer(expr_evaluate(clause.subcode, job, NULL), &subcode);
    }
    return ruling_for(clause.kind, reason.data, clause.code, subcode);
}

static struct ruling judge(struct clause clause, const struct classad *job)
{
    if (clause.condition == NULL || !expr_holds(clause.condition, job, NULL)) {
        return (struct ruling){ 0 };
    }
    return explain(clause, job, "TRUE");
}

static bool can_come_true(const struct expr *condition)
{
    struct value value;

    return condition != NULL &&
           (!expr_is_literal(condition, &value) || expr_holds(condition, NULL, NULL));
}

static bool is_running(const struct classad *job)
{
    const int64_t status = classad_integer(job, "JobStatus", 0);

    return status == JOB_RUNNING || status == JOB_SUSPENDED;
}

/* A run that still waits for its time or its turn has used none. */
static double run_seconds(const struct classad *job, int64_t now_s)
{
    return (double)now_s - classad_real(job, "JobCurrentStartExecutingDate", (double)now_s);
}

/* With the time that its inputs took, so that a transfer that hangs is ended too. */
static double job_seconds(const struct classad *job, int64_t now_s)
{
    const bool is_receiving = classad_boolean(job, "TransferringInput", false) &&
                              !classad_boolean(job, "TransferQueued", false);

    return is_receiving ? (double)now_s - classad_real(job, "TransferInStarted", (double)now_s)
                        : classad_real(job, "TransferInputSeconds", 0) + run_seconds(job, now_s);
}

/* Since its start or its last checkpoint. While its files are being sent it does not execute. */
static double execute_seconds(const struct classad *job, int64_t now_s)
{
    const double since_checkpoint_s = (double)now_s - classad_real(job, "JobLastCheckpointTime", 0);

    return classad_boolean(job, "TransferringOutput", false)
               ? 0
               : MIN(run_seconds(job, now_s), since_checkpoint_s);
}

static bool has_time_limit(const struct classad *job)
{
    return (classad_lookup(job, time_limits[0].attribute) ||
            classad_lookup(job, time_limits[1].attribute)) &&
           is_running(job);
}

static bool awaits_its_time(const struct classad *job)
{
    return classad_lookup(job, "DeferralTime") != NULL && life_allows(job, HAPPENED_ASSIGNED);
}

bool policy_concerns(const struct rules *site, const struct classad *job)
{
    bool is_concerned = site->count > 0 || schedule_is_cron(job) || has_time_limit(job) ||
                        awaits_its_time(job) ||
                        can_come_true(classad_lookup(job, "LeaveJobInQueue")) ||
                        can_come_true(classad_lookup(job, "IsNoopJob"));

    for (size_t i = 0; i < COUNT_OF(periodic_rules); i++) {
        is_concerned |= can_come_true(classad_lookup(job, periodic_rules[i].condition));
    }
    return is_concerned;
}

bool policy_reads_clock(const struct rules *site, const struct classad *job)
{
    AUTO_REFERENCES read = REFERENCES_EMPTY;

    references_add_attribute(&read, "LeaveJobInQueue", job);
    references_add_attribute(&read, "IsNoopJob", job);
    for (size_t i = 0; i < COUNT_OF(periodic_rules); i++) {
        if (life_allows(job, periodic_rules[i].kind)) {
            references_add_attribute(&read, periodic_rules[i].condition, job);
        }
    }
    ARRAY_FOREACH(rule, site) {
        if (life_allows(job, rule->kind)) {
            references_add_expr(&read, rule->condition, job);
        }
    }
    return read.is_volatile || read.is_open || has_time_limit(job) || awaits_its_time(job) ||
           map_get(&read.own, "ServerTime") != NULL ||
           (is_running(job) && map_get(&read.own, "RemoteWallClockTime") != NULL);
}

static struct ruling check_time_limits(const struct classad *job, int64_t now_s)
{
    for (size_t i = 0; i < COUNT_OF(time_limits) && is_running(job); i++) {
        const struct time_limit *limit = &time_limits[i];
        const double allowed_s = classad_real(job, limit->attribute, -1);
        const double used_s = limit->code == HOLD_EXECUTE_DURATION ? execute_seconds(job, now_s)
                                                                   : job_seconds(job, now_s);

        if (allowed_s >= 0 && used_s > allowed_s) {
            AUTO_FREE char *reason = xasprintf(
                "The job exceeded allowed %s duration of %.0f seconds", limit->words, allowed_s);

            return ruling_for(HAPPENED_HELD, reason, limit->code, 0);
        }
    }
    return (struct ruling){ 0 };
}

static struct ruling start_at(enum happening_kind kind, int64_t time_s)
{
    struct classad *changes = classad_new();

    classad_set_integer(changes, "DeferralTime", time_s);
    return (struct ruling){ kind, changes };
}

/* Its Requirements read its DeferralTime, so it cannot just lose that. */
static struct ruling start_now(int64_t now_s)
{
    const struct ruling ruling = start_at(HAPPENED_EDITED, now_s);

    classad_set_integer(ruling.details, "DeferralWindow", INT32_MAX);
    return ruling;
}

static struct ruling skip(const struct classad *job)
{
    const bool by_signal = classad_lookup(job, "NoopJobExitCode") == NULL &&
                           classad_integer(job, "NoopJobExitSignal", 0) > 0;
    struct classad *end = classad_new();

    classad_set_boolean(end, "ExitBySignal", by_signal);
    classad_set_integer(end, "ExitCode", classad_integer(job, "NoopJobExitCode", 0));
    classad_set_integer(end, "ExitSignal", classad_integer(job, "NoopJobExitSignal", 0));
    return (struct ruling){ HAPPENED_SKIPPED, end };
}

/* Such as time() + 60, which would never come. */
static bool has_moving_time(const struct classad *job)
{
    AUTO_REFERENCES read = REFERENCES_EMPTY;

    references_add_attribute(&read, "DeferralTime", job);
    return read.is_volatile;
}

/* An idle job whose time has passed can match no slot. It is held or, if it is a cron job, given
 * its next time, as is one that has none. */
static struct ruling plan_next_run(const struct classad *job, int64_t now_s)
{
    const double due_s = classad_real(job, "DeferralTime", NAN);
    const bool has_time = awaits_its_time(job) && !isnan(due_s);
    const bool is_late =
        has_time && (double)now_s >= due_s + classad_real(job, "DeferralWindow", 0);
    const bool is_cron = schedule_is_cron(job);

    if (awaits_its_time(job) && !has_time && !is_cron) {
        return start_now(now_s);
    }
    if (has_time && has_moving_time(job)) {
        return start_at(HAPPENED_EDITED, classad_integer(job, "DeferralTime", 0));
    }
    if (is_late && !is_cron) {
        return ruling_for(
            HAPPENED_HELD,
            "Job missed deferred execution time; a longer deferral_window allows a late start",
            HOLD_MISSED_START, 0);
    }
    if (!is_cron || !life_allows(job, HAPPENED_ASSIGNED) || (has_time && !is_late)) {
        return (struct ruling){ 0 };
    }

    /* An execute host whose clock is ahead may have run it before its time came here. */
    const int64_t last_s = classad_integer(job, "LastDeferralTime", 0);
    struct error error;
    const int64_t next_s =
        schedule_next_cron_time(job, MAX(now_s, MIN(last_s, now_s + SKEW_LIMIT_S)), &error);

    if (next_s < 0) {
        return ruling_for(HAPPENED_HELD, error.message, HOLD_BAD_CRON, 0);
    }
    return start_at(is_late ? HAPPENED_MISSED : HAPPENED_EDITED, next_s);
}

/* What its user has held, only they release. */
static bool is_open_to(const struct classad *job, enum happening_kind kind)
{
    return life_allows(job, kind) &&
           (kind != HAPPENED_RELEASED || classad_integer(job, "HoldReasonCode", 0) != HOLD_BY_USER);
}

struct ruling policy_periodic(const struct rules *site, struct classad *job, int64_t now_s)
{
    AUTO(classad) *current = classad_new();
    struct ruling ruling = check_time_limits(job, now_s);

    /* The ad has a run's time only once it has ended, but limits are written as if it were live. */
    classad_set_parent(current, job);
    classad_set_integer(current, "ServerTime", now_s);
    if (is_running(job)) {
        classad_set_real(current, "RemoteWallClockTime",
                         classad_real(job, "RemoteWallClockTime", 0) + run_seconds(job, now_s));
    }
    for (size_t i = 0; i < COUNT_OF(periodic_rules) && ruling.details == NULL; i++) {
        const enum happening_kind kind = periodic_rules[i].kind;

        if (!is_open_to(job, kind)) {
            continue;
        }
        ruling = judge(own_clause(&periodic_rules[i], job), current);
        ARRAY_FOREACH(rule, site) {
            if (rule->kind == kind && ruling.details == NULL) {
                ruling = judge(site_clause(rule), current);
            }
        }
    }
    if (ruling.details != NULL) {
        return ruling;
    }
    return life_allows(job, HAPPENED_SKIPPED) && classad_boolean(job, "IsNoopJob", false)
               ? skip(job)
               : plan_next_run(job, now_s);
}

struct ruling policy_on_exit(const struct classad *job)
{
    const struct own_rule stay = { HAPPENED_VACATED, "OnExitRemove", "OnExitRemoveReason", NULL };
    const struct ruling hold = judge(own_clause(&exit_hold, job), job);

    if (hold.details != NULL || classad_boolean(job, stay.condition, true)) {
        return hold;
    }
    return explain(own_clause(&stay, job), job, "FALSE");
}
