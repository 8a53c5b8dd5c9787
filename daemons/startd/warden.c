/* warden.c - steps each slot's policy when something has changed, and carries out what it says. */
#include <sys/param.h>

#include "daemons/startd/description.h"
#include "daemons/startd/input_cache.h"
#include "daemons/startd/latches.h"
#include "daemons/startd/startd.h"
#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"
#include "lib/job/run.h"

/* What it would cost to empty the machine: in time from now, and in core seconds thrown away. */
struct outlook {
    int64_t retired_ms;
    int64_t graceful_ms;
    int64_t quick_ms;
    double cores;
    double invested_s;
    double quick_badput_s;
};

static struct situation situation_of(const struct startd *startd, const struct slot *slot)
{
    const struct tenancy *tenancy = &slot->tenancy;
    const enum haste own_haste =
        MAX(tenancy->haste, tenancy->preempted_by ? HASTE_GRACEFUL : HASTE_NONE);
    const enum haste drain_haste = drain_haste_for(&startd->drain, tenancy->is_backfill);

    return (struct situation){
        .rules = &(slot->parent ? slot->parent : slot)->rules,
        .slot = slot->ad,
        .job = tenancy->job,
        .is_claimed = tenancy->claim != NULL,
        .is_suspended_by_user = tenancy->is_suspended_by_user,
        .haste = MAX(own_haste, drain_haste),
        .spared_until_ms = own_haste == HASTE_NONE ? startd->drain.spared_until_ms : 0,
        .drain = startd->drain.phase,
        .killing_timeout_ms = startd->killing_timeout_ms,
        .now_ms = clock_steady_ms(),
    };
}

static const char *reason_to_leave(const struct startd *startd, const struct slot *slot)
{
    if (slot->standing.is_unwelcome) {
        return "the machine's PREEMPT expression is true";
    }
    return slot->tenancy.haste != HASTE_NONE ? slot->tenancy.haste_reason : slot->tenancy.preempted_by ?: startd->drain.explanation;
}

static void make_it_a_hold(const struct situation *situation, struct classad *notice)
{
    struct expr *const *rules = situation->rules->of;
    int64_t subcode = 0;

    (void)value_to_integer(
        expr_evaluate(rules[RULE_WANT_HOLD_SUBCODE], situation->slot, situation->job), &subcode);
    classad_set_integer(notice, "HoldReasonCode", HOLD_BY_MACHINE_POLICY);
    classad_set_integer(notice, "HoldReasonSubCode", MAX(0, MIN(subcode, INT32_MAX)));

    const struct value given =
        expr_evaluate(rules[RULE_WANT_HOLD_REASON], situation->slot, situation->job);
    AUTO_FREE char *reason = xasprintf(
        "Error from %s: %s", classad_string(situation->slot, "Name", ""),
        given.type == VALUE_STRING ? given.string : "the machine's WANT_HOLD expression is true");

    classad_set_string(notice, "Reason", reason);
}

static void evict(struct startd *startd, const struct slot *slot, const struct situation *situation,
                  const struct decision *decision)
{
    const char *reason = reason_to_leave(startd, slot);
    AUTO(classad) *notice = message_header("vacate");

    log_info("%s is %s job %s: %s", classad_string(slot->ad, "Name", ""),
             decision->order == ORDER_KILL ? "killing" : "vacating",
             classad_string(slot->ad, "JobId", ""), reason);
    if (slot->tenancy.state != STATE_PREEMPTING) {
        tally_count(&startd->job_preemptions, situation->now_ms);
    }
    classad_set_string(notice, "Reason", reason);
    classad_set_boolean(notice, "Fast", decision->order == ORDER_KILL);
    classad_set_integer(notice, "GraceMs", slot->standing.ends_ms - situation->now_ms);
    if (decision->holds_job) {
        make_it_a_hold(situation, notice);
    }
    claim_tell(slot->tenancy.claim, notice);
    claim_close(slot->tenancy.claim, reason);
}

static void set_suspended(const struct slot *slot, bool is_suspended)
{
    AUTO(classad) *notice = message_header(is_suspended ? "suspend" : "continue");

    classad_set_string(notice, "Reason", "the machine's SUSPEND expression is true");
    claim_tell(slot->tenancy.claim, notice);
}

static void carry_out(struct startd *startd, const struct slot *slot,
                      const struct situation *situation, const struct decision *decision)
{
    switch (decision->order) {
    case ORDER_NONE:
        break;
    case ORDER_SUSPEND:
    case ORDER_CONTINUE:
        set_suspended(slot, decision->order == ORDER_SUSPEND);
        break;
    case ORDER_CLOSE:
        claim_close(slot->tenancy.claim, reason_to_leave(startd, slot));
        break;
    case ORDER_VACATE:
    case ORDER_KILL:
        evict(startd, slot, situation, decision);
        break;
    case ORDER_KILL_STARTER:
        claim_kill_starter(slot->tenancy.claim);
        break;
    }
}

void warden_review(struct startd *startd, struct slot *slot)
{
    const struct situation situation = situation_of(startd, slot);
    struct decision decision;

    if (latches_update(&startd->slots->latches, slot->ad, situation.job, clock_wall_s(),
                       &slot->latched)) {
        slot_publish(slot, ADVERTISE_SOON);
    }
    do {
        const enum state before = slot->standing.state;

        decision = policy_step(&slot->standing, &situation);
        carry_out(startd, slot, &situation, &decision);
        if (tenancy_show_standing(slot)) {
            slot_publish(slot, slot->standing.state != before ? ADVERTISE_NOW : ADVERTISE_SOON);
        }
    } while (decision.steps_again);
    if (slot->tenancy.claim != NULL) {
        claim_wake_at(slot->tenancy.claim, decision.wake_ms);
    }
}

void warden_evict(struct startd *startd, struct slot *slot, enum haste haste, const char *reason)
{
    if (slot->tenancy.claim != NULL && haste > slot->tenancy.haste) {
        slot->tenancy.haste = haste;
        slot->tenancy.haste_reason = reason;
        warden_review(startd, slot);
    }
}

void warden_close_claims(const struct startd *startd, const char *reason)
{
    MAP_FOREACH(entry, &startd->slots->by_name) {
        struct claim *claim = ((struct slot *)map_value(entry))->tenancy.claim;

        if (claim != NULL) {
            claim_close(claim, reason);
        }
    }
}

int64_t warden_show_retirement(const struct startd *startd, const struct slot *slot)
{
    struct situation situation = situation_of(startd, slot);

    situation.haste = HASTE_QUICK;

    const int64_t left_ms = policy_retirement_left_ms(&slot->standing, &situation);

    classad_set_integer(slot->ad, "RetirementTimeRemaining", left_ms / 1000);
    return left_ms;
}

static void look_ahead(const struct startd *startd, const struct slot *slot,
                       struct outlook *outlook)
{
    const double cores = (double)slot->free.of[RESOURCE_CPUS];
    struct situation situation = situation_of(startd, slot);

    situation.haste = HASTE_QUICK;

    const int64_t left_ms = warden_show_retirement(startd, slot);
    const int64_t vacate_ms = policy_vacate_ms(&slot->standing, &situation);

    if (!slot->tenancy.is_backfill) {
        outlook->retired_ms = MAX(outlook->retired_ms, left_ms);
    }
    outlook->quick_ms = MAX(outlook->quick_ms, vacate_ms);
    outlook->graceful_ms = MAX(outlook->retired_ms, outlook->quick_ms);
    outlook->cores += cores;
    outlook->invested_s += cores * (double)slot->standing.ran_ms / 1000;
    outlook->quick_badput_s += cores * (double)(slot->standing.ran_ms + vacate_ms) / 1000;
}

static void show_machine(const struct startd *startd, const struct outlook *outlook,
                         struct slot *slot)
{
    struct classad *ad = slot->ad;
    const double graceful_badput_s =
        outlook->invested_s + outlook->cores * (double)outlook->graceful_ms / 1000;

    sensors_show_machine(&startd->sensors, slot->id, ad);
    classad_set_integer(ad, "TotalSlots", (int64_t)map_count(&startd->slots->by_name));
    tally_show(&startd->job_starts, "JobStarts", startd->sensors.read_ms, ad);
    tally_show(&startd->job_preemptions, "JobPreemptions", startd->sensors.read_ms, ad);
    classad_set_integer(ad, "ExpectedMachineGracefulDrainingBadput", (int64_t)graceful_badput_s);
    classad_set_integer(ad, "ExpectedMachineGracefulDrainingCompletion",
                        clock_wall_s() + outlook->graceful_ms / 1000);
    classad_set_integer(ad, "ExpectedMachineQuickDrainingBadput", (int64_t)outlook->quick_badput_s);
    classad_set_integer(ad, "ExpectedMachineQuickDrainingCompletion",
                        clock_wall_s() + outlook->quick_ms / 1000);
}

/* The sensors' figures travel at leisure, unless they change what START says. */
static void watch_start(struct slot *slot)
{
    bool is_true = false;
    const int verdict =
        value_to_boolean(classad_evaluate(slot->ad, "Start", NULL), &is_true) ? is_true : -1;

    if (verdict != slot->start_verdict) {
        slot->start_verdict = verdict;
        slot_publish(slot, ADVERTISE_NOW);
    }
}

/* Only with no claim, so that a disk that hangs costs no job its lease. */
static void watch_disk(const struct startd *startd)
{
    struct slots *slots = startd->slots;

    if (startd->claim_count == 0 && slots_grow_disk(slots)) {
        log_info("more disk has come free, and jobs now have %lld KiB",
                 (long long)slots->disk.jobs_kib);
        input_cache_grow(startd->input_cache, 1024 * slots->disk.input_cache_kib);
        describe_machine(slots, spawner_abilities(startd->spawner));
        slots_configure(slots);
    }
}

void warden_poll(void *context)
{
    struct startd *startd = context;
    struct config *config = startd->daemon.config;
    const int64_t now_ms = clock_steady_ms();
    struct outlook outlook = { 0 };

    watch_disk(startd);
    sensors_read(&startd->sensors, config, now_ms);
    MAP_FOREACH(entry, &startd->slots->by_name) {
        struct slot *slot = map_value(entry);

        policy_count_time(&slot->standing, now_ms);
        load_meter_advance(&slot->tenancy.load, startd->sensors.elapsed_ms);
        tenancy_show_times(slot, now_ms);
        if (slot->tenancy.job != NULL) {
            look_ahead(startd, slot, &outlook);
        }
    }
    slots_show_load(startd->slots, sensors_owners_load(&startd->sensors));
    /* While one job has to be waited for, nothing is gained by evicting the others. */
    startd->drain.spared_until_ms = now_ms + outlook.retired_ms;

    /* A parent comes before its dynamic slots, which inherit from it. */
    MAP_FOREACH(entry, &startd->slots->by_name) {
        struct slot *slot = map_value(entry);

        if (slot->parent == NULL) {
            show_machine(startd, &outlook, slot);
            if (slot->is_partitionable) {
                rollup_show(slot);
            }
            watch_start(slot);
        }
        warden_review(startd, slot);
    }
    timer_cancel(startd->poll);
    timer_after(startd->poll, 1000 * config_integer(config, "POLLING_INTERVAL"));
}

void warden_refresh(void *context)
{
    struct startd *startd = context;
    const int64_t now_ms = clock_steady_ms();

    if (now_ms < startd->refresh_due_ms) {
        return;
    }
    /* Half, so that the advertiser's own timer never comes just too early. */
    startd->refresh_due_ms =
        now_ms + 1000 * config_integer(startd->daemon.config, "UPDATE_INTERVAL") / 2;
    MAP_FOREACH(entry, &startd->slots->by_name) {
        slot_publish(map_value(entry), ADVERTISE_SOON);
    }
}
