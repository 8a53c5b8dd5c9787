#include "daemons/startd/policy.h"

#include <sys/param.h>

#include "lib/classad/evaluate.h"

/* Far beyond any job's life, and far from the end of the type. */
#define LONGEST_TIME_S (INT64_C(1) << 32)

const char *const state_names[STATE_COUNT] = {
    [STATE_OWNER] = "Owner",           [STATE_UNCLAIMED] = "Unclaimed", [STATE_CLAIMED] = "Claimed",
    [STATE_PREEMPTING] = "Preempting", [STATE_DRAINED] = "Drained",
};

const char *const activity_names[ACTIVITY_COUNT] = {
    [ACTIVITY_IDLE] = "Idle",           [ACTIVITY_BUSY] = "Busy",
    [ACTIVITY_SUSPENDED] = "Suspended", [ACTIVITY_RETIRING] = "Retiring",
    [ACTIVITY_VACATING] = "Vacating",   [ACTIVITY_KILLING] = "Killing",
};

const char *const rule_knobs[RULE_COUNT] = {
    [RULE_IS_OWNER] = "IS_OWNER",
    [RULE_WANT_SUSPEND] = "WANT_SUSPEND",
    [RULE_SUSPEND] = "SUSPEND",
    [RULE_CONTINUE] = "CONTINUE",
    [RULE_PREEMPT] = "PREEMPT",
    [RULE_WANT_VACATE] = "WANT_VACATE",
    [RULE_KILL] = "KILL",
    [RULE_WANT_HOLD] = "WANT_HOLD",
    [RULE_WANT_HOLD_REASON] = "WANT_HOLD_REASON",
    [RULE_WANT_HOLD_SUBCODE] = "WANT_HOLD_SUBCODE",
};

void rules_release(struct rules *rules)
{
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        expr_unref(TAKE(rules->of[rule]));
    }
}

static bool holds(const struct situation *situation, enum rule rule)
{
    return expr_holds(situation->rules->of[rule], situation->slot, situation->job);
}

static int64_t duration_ms(const struct classad *my, const char *name, const struct classad *target,
                           int64_t otherwise_ms)
{
    int64_t seconds = 0;

    return value_to_integer(classad_evaluate(my, name, target), &seconds)
               ? 1000 * MAX(0, MIN(seconds, LONGEST_TIME_S))
               : otherwise_ms;
}

/* A job can ask for less than the machine offers, and never for more. */
int64_t policy_retirement_left_ms(const struct standing *standing,
                                  const struct situation *situation)
{
    const char *name = "MaxJobRetirementTime";
    const int64_t offered_ms = duration_ms(situation->slot, name, situation->job, 0);
    const int64_t asked_ms = duration_ms(situation->job, name, situation->slot, offered_ms);

    return MAX(0, MIN(offered_ms, asked_ms) - standing->ran_ms);
}

static int64_t time_left_ms(const struct standing *standing, const struct situation *situation)
{
    const int64_t spared_ms =
        standing->is_unwelcome ? 0 : situation->spared_until_ms - situation->now_ms;

    return situation->haste > HASTE_GRACEFUL
               ? 0
               : MAX(policy_retirement_left_ms(standing, situation), spared_ms);
}

/* A job that wants longer than the machine offers may spend what is left of its retirement. */
int64_t policy_vacate_ms(const struct standing *standing, const struct situation *situation)
{
    const struct classad *slot = situation->slot;
    const int64_t offered_ms = duration_ms(slot, "MachineMaxVacateTime", situation->job, 0);
    const int64_t asked_ms = duration_ms(situation->job, "JobMaxVacateTime", slot, offered_ms);

    if (situation->haste == HASTE_FAST || !holds(situation, RULE_WANT_VACATE)) {
        return 0;
    }
    return MIN(asked_ms, MAX(offered_ms, time_left_ms(standing, situation)));
}

static struct decision enter(struct standing *standing, enum state state, enum activity activity)
{
    const bool is_change = standing->state != state || standing->activity != activity;

    standing->state = state;
    standing->activity = activity;
    return (struct decision){ .steps_again = is_change };
}

static struct decision step_unclaimed(struct standing *standing, const struct situation *situation)
{
    *standing = (struct standing){ .state = standing->state, .activity = standing->activity };
    if (situation->drain != DRAIN_NONE) {
        return enter(standing, STATE_DRAINED,
                     situation->drain == DRAIN_DONE ? ACTIVITY_IDLE : ACTIVITY_RETIRING);
    }
    /* Only one step, since IS_OWNER may read State and so never settle. */
    (void)enter(standing, holds(situation, RULE_IS_OWNER) ? STATE_OWNER : STATE_UNCLAIMED,
                ACTIVITY_IDLE);
    return (struct decision){ 0 };
}

static struct decision close_claim(struct standing *standing)
{
    standing->is_closed = true;
    return (struct decision){ .order = ORDER_CLOSE, .steps_again = true };
}

/* START is not asked here: it may read the job, and is asked before each run. */
static struct decision step_idle(struct standing *standing, const struct situation *situation)
{
    const bool is_wanted_back = situation->haste != HASTE_NONE || standing->is_unwelcome;

    if (standing->state != STATE_CLAIMED || standing->activity != ACTIVITY_IDLE) {
        standing->is_suspended = false;
        standing->ran_ms = 0;
        return enter(standing, STATE_CLAIMED, ACTIVITY_IDLE);
    }
    if (!standing->is_closed && is_wanted_back) {
        return close_claim(standing);
    }
    return (struct decision){ 0 };
}

static struct decision kill_job(struct standing *standing, const struct situation *situation)
{
    (void)enter(standing, STATE_PREEMPTING, ACTIVITY_KILLING);
    standing->ends_ms = situation->now_ms + situation->killing_timeout_ms;
    return (struct decision){ .order = ORDER_KILL, .wake_ms = standing->ends_ms };
}

static struct decision preempt(struct standing *standing, const struct situation *situation,
                               int64_t vacate_ms)
{
    struct decision decision = { .order = ORDER_VACATE, .steps_again = true };

    if (vacate_ms == 0) {
        decision = kill_job(standing, situation);
    } else {
        (void)enter(standing, STATE_PREEMPTING, ACTIVITY_VACATING);
        standing->ends_ms = situation->now_ms + vacate_ms;
    }
    standing->is_suspended = false;
    standing->is_closed = true;
    decision.holds_job = standing->is_unwelcome && holds(situation, RULE_WANT_HOLD);
    return decision;
}

static enum activity activity_of_job(const struct standing *standing,
                                     const struct situation *situation)
{
    if (standing->is_suspended || situation->is_suspended_by_user) {
        return ACTIVITY_SUSPENDED;
    }
    return standing->is_unwelcome || situation->haste != HASTE_NONE ? ACTIVITY_RETIRING
                                                                    : ACTIVITY_BUSY;
}

/* After a suspension or its end nothing more is judged for now, or a SUSPEND and a CONTINUE that
 * are both true would spin. */
static struct decision step_running(struct standing *standing, const struct situation *situation)
{
    const bool is_suspended = standing->activity == ACTIVITY_SUSPENDED;
    const bool wants_suspension = holds(situation, RULE_WANT_SUSPEND);
    struct decision decision = { 0 };

    if (!standing->is_unwelcome && (is_suspended || !wants_suspension)) {
        standing->is_unwelcome = holds(situation, RULE_PREEMPT);
    }
    if (standing->is_unwelcome || situation->haste != HASTE_NONE) {
        /* Vacating begins early enough to be over when retirement is. */
        const int64_t vacate_ms = policy_vacate_ms(standing, situation);
        const int64_t wait_ms = time_left_ms(standing, situation) - vacate_ms;

        if (wait_ms <= 0) {
            return preempt(standing, situation, vacate_ms);
        }
        if (!standing->is_closed) {
            return close_claim(standing);
        }
        decision.wake_ms = situation->now_ms + wait_ms;
    }
    if (standing->is_suspended ? holds(situation, RULE_CONTINUE)
                               : wants_suspension && holds(situation, RULE_SUSPEND)) {
        standing->is_suspended = !standing->is_suspended;
        decision.order = standing->is_suspended ? ORDER_SUSPEND : ORDER_CONTINUE;
    }
    standing->activity = activity_of_job(standing, situation);
    return decision;
}

static struct decision step_preempting(struct standing *standing, const struct situation *situation)
{
    const bool is_overdue = situation->now_ms >= standing->ends_ms;

    /* What is left is for the starter to report the end, for which it has its own limit. */
    if (situation->job == NULL) {
        return (struct decision){ 0 };
    }
    if (standing->activity == ACTIVITY_KILLING) {
        return is_overdue ? (struct decision){ .order = ORDER_KILL_STARTER }
                          : (struct decision){ .wake_ms = standing->ends_ms };
    }
    if (is_overdue || situation->haste == HASTE_FAST || holds(situation, RULE_KILL)) {
        return kill_job(standing, situation);
    }
    return (struct decision){ .wake_ms = standing->ends_ms };
}

void policy_count_time(struct standing *standing, int64_t now_ms)
{
    if (standing->state == STATE_CLAIMED &&
        (standing->activity == ACTIVITY_BUSY || standing->activity == ACTIVITY_RETIRING)) {
        standing->ran_ms += now_ms - standing->stepped_ms;
    }
    standing->stepped_ms = now_ms;
}

struct decision policy_step(struct standing *standing, const struct situation *situation)
{
    policy_count_time(standing, situation->now_ms);
    if (!situation->is_claimed) {
        return step_unclaimed(standing, situation);
    }
    if (standing->state == STATE_PREEMPTING) {
        return step_preempting(standing, situation);
    }
    if (situation->job == NULL || standing->state != STATE_CLAIMED) {
        return step_idle(standing, situation);
    }
    /* A new job is judged only from the next step on: one that the policy both starts and preempts
     * would otherwise go round as fast as the pool can match it. */
    if (standing->activity == ACTIVITY_IDLE) {
        standing->activity = ACTIVITY_BUSY;
        return (struct decision){ 0 };
    }
    return step_running(standing, situation);
}
