#include "daemons/startd/tenancy.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "daemons/startd/slots.h"
#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/job/accounting.h"
#include "lib/job/job_id.h"
#include "lib/job/usage.h"

enum {
    LONGEST_SHOWN_STRING = 4096
};

/* An earlier run's must not be held against this one. */
static const char *const stale_figures[] = {
    "ResidentSetSize", "MemoryUsage",      "CurrentMemoryUsage", "CpusUsage",
    "JobPid",          "GPUsAverageUsage", "GPUsMemoryUsage",
};

static const char *const claim_attributes[] = {
    "RemoteOwner",     "RemoteUser",        "RemoteScheddName",
    "ClientMachine",   "TotalClaimRunTime", "TotalClaimSuspendTime",
    "AccountingGroup", "ConcurrencyLimits",
};

static const char *const job_attributes[] = {
    "JobId", "JobStart", "TotalJobRunTime", "TotalJobSuspendTime", "RetirementTimeRemaining",
};

void tenancy_begin(struct slot *slot, struct claim *claim, const char *user,
                   const char *schedd_name, bool is_backfill)
{
    const char *at = strrchr(schedd_name, '@');

    slot->tenancy.claim = claim;
    slot->tenancy.is_backfill = is_backfill;
    classad_set_string(slot->ad, "RemoteOwner", user);
    classad_set_string(slot->ad, "RemoteUser", user);
    classad_set_string(slot->ad, "RemoteScheddName", schedd_name);
    classad_set_string(slot->ad, "ClientMachine", at ? at + 1 : schedd_name);
    classad_set_boolean(slot->ad, "AcceptedWhileDraining", is_backfill);
}

/* The negotiator preempts by it, so it has to know of a change at once. */
static void show_rank(struct slot *slot, const struct classad *job)
{
    double rank = 0;

    (void)value_to_real(classad_evaluate(slot->ad, "Rank", job), &rank);
    if (!isnan(rank) && rank != classad_real(slot->ad, "CurrentRank", 0)) {
        classad_set_real(slot->ad, "CurrentRank", rank);
        slot_publish(slot, ADVERTISE_NOW);
    }
}

void tenancy_show_terms(struct slot *slot, const struct classad *job)
{
    AUTO_FREE char *submitter = accounting_submitter(job);
    AUTO_FREE char *limits = xstrdup(accounting_limits(job, slot->ad));

    if (classad_lookup(job, "AccountingGroup") != NULL) {
        classad_set_string(slot->ad, "AccountingGroup", submitter);
    }
    if (*limits != '\0') {
        classad_set_string(slot->ad, "ConcurrencyLimits", limits);
    }
    show_rank(slot, job);
}

void tenancy_end(struct slot *slot)
{
    struct tenancy *tenancy = &slot->tenancy;

    tenancy_end_job(slot);
    tenancy->claim = NULL;
    tenancy->haste = HASTE_NONE;
    tenancy->preempted_by = NULL;
    tenancy->is_backfill = false;
    tenancy->claim_ran_ms = tenancy->claim_suspended_ms = 0;
    for (size_t i = 0; i < COUNT_OF(claim_attributes); i++) {
        classad_inherit(slot->ad, claim_attributes[i]);
    }
    classad_set_boolean(slot->ad, "AcceptedWhileDraining", false);
    classad_set_real(slot->ad, "CurrentRank", 0);
}

static bool is_fit_to_show(struct value value)
{
    double number = 0;

    return value.type == VALUE_STRING ? strlen(value.string) <= LONGEST_SHOWN_STRING
                                      : value_to_real(value, &number);
}

/* As constants, and never in place of an attribute that is the slot's own. */
static void show_job_attributes(const struct slot *slot)
{
    const struct tenancy *tenancy = &slot->tenancy;

    ARRAY_FOREACH(name, &slot->all->job_attributes) {
        const struct value value = classad_evaluate(tenancy->job, *name, NULL);

        if (is_fit_to_show(value) &&
            (classad_lookup(tenancy->shown, *name) || !classad_lookup(slot->ad, *name))) {
            AUTO(expr) *constant = expr_from_value(value);

            classad_set(tenancy->shown, *name, constant);
            classad_set(slot->ad, *name, constant);
        }
    }
}

void tenancy_begin_job(struct slot *slot, struct classad *job)
{
    struct tenancy *tenancy = &slot->tenancy;
    const struct job_id id = job_id_of(job);
    AUTO_FREE char *id_text = xasprintf("%d.%d", id.cluster, id.proc);

    tenancy_end_job(slot);
    tenancy->job = classad_ref(job);
    tenancy->shown = classad_new();
    tenancy->job_began_ms = clock_steady_ms();
    show_rank(slot, job);
    classad_set_string(slot->ad, "JobId", id_text);
    classad_set_integer(slot->ad, "JobStart", clock_wall_s());
    for (size_t i = 0; i < COUNT_OF(stale_figures); i++) {
        classad_remove(job, stale_figures[i]);
    }
    show_job_attributes(slot);
}

static int64_t job_suspended_ms(const struct slot *slot)
{
    const int64_t lived_ms = slot->standing.stepped_ms - slot->tenancy.job_began_ms;

    return slot->standing.state == STATE_CLAIMED && lived_ms > slot->standing.ran_ms
               ? lived_ms - slot->standing.ran_ms
               : 0;
}

void tenancy_end_job(struct slot *slot)
{
    struct tenancy *tenancy = &slot->tenancy;
    AUTO(classad) *job = TAKE(tenancy->job);
    AUTO(classad) *shown = TAKE(tenancy->shown);

    if (job == NULL) {
        return;
    }
    CLASSAD_FOREACH(attribute, shown, CLASSAD_OWN) {
        classad_inherit(slot->ad, attribute.name);
    }
    for (size_t i = 0; i < COUNT_OF(job_attributes); i++) {
        classad_inherit(slot->ad, job_attributes[i]);
    }
    tenancy->claim_suspended_ms += job_suspended_ms(slot);
    tenancy->claim_ran_ms += clock_steady_ms() - tenancy->job_began_ms - job_suspended_ms(slot);
    tenancy->is_suspended_by_user = false;
    tenancy->job_cpu_s = 0;
    tenancy->gpus = (struct gpu_use){ 0 };
    slot_note_memory(slot, 0);
}

void tenancy_note_usage(struct slot *slot, const struct classad *report)
{
    struct tenancy *tenancy = &slot->tenancy;

    usage_copy(report, tenancy->job);
    tenancy->is_suspended_by_user =
        classad_boolean(report, "Suspended", tenancy->is_suspended_by_user);
    show_job_attributes(slot);
    slot_note_memory(slot, MIN(classad_integer(tenancy->job, "CurrentMemoryUsage", 0), INT32_MAX));
}

bool tenancy_note_figures(struct slot *slot, const struct classad *figures)
{
    bool has_changed = false;

    CLASSAD_FOREACH(figure, figures, CLASSAD_OWN) {
        has_changed |= classad_lookup(slot->tenancy.job, figure.name) != figure.expr;
    }
    if (has_changed) {
        classad_update(slot->tenancy.job, figures);
        show_job_attributes(slot);
    }
    return has_changed;
}

double tenancy_note_cpu(struct slot *slot, double cpu_s)
{
    struct tenancy *tenancy = &slot->tenancy;
    const double more_s = fmin(fmax(cpu_s - tenancy->job_cpu_s, 0), INT32_MAX);

    tenancy->job_cpu_s += more_s;
    tenancy->load.pending_cpu_s += more_s;
    return more_s;
}

bool tenancy_show_standing(struct slot *slot)
{
    struct tenancy *tenancy = &slot->tenancy;
    const struct standing *standing = &slot->standing;
    const bool is_first = tenancy->entered_ms == 0;
    const bool is_new_state = is_first || standing->state != tenancy->state;

    if (!is_new_state && standing->activity == tenancy->activity) {
        return false;
    }

    const int64_t now_ms = clock_steady_ms();

    tenancy->spent_ms[tenancy->state][tenancy->activity] +=
        is_first ? 0 : now_ms - tenancy->entered_ms;
    tenancy->state = standing->state;
    tenancy->activity = standing->activity;
    tenancy->entered_ms = now_ms;
    if (is_new_state) {
        classad_set_string(slot->ad, "State", state_names[standing->state]);
        classad_set_integer(slot->ad, "EnteredCurrentState", clock_wall_s());
    }
    classad_set_string(slot->ad, "Activity", activity_names[standing->activity]);
    classad_set_integer(slot->ad, "EnteredCurrentActivity", clock_wall_s());
    return true;
}

static void show_time_spent(const struct slot *slot, enum state state, enum activity activity,
                            int64_t now_ms)
{
    const struct tenancy *tenancy = &slot->tenancy;
    const bool is_current = state == tenancy->state && activity == tenancy->activity;
    const int64_t spent_ms =
        tenancy->spent_ms[state][activity] + (is_current ? now_ms - tenancy->entered_ms : 0);

    if (spent_ms >= 1000) {
        AUTO_FREE char *name =
            xasprintf("TotalTime%s%s", state_names[state], activity_names[activity]);

        classad_set_integer(slot->ad, name, spent_ms / 1000);
    }
}

void tenancy_show_times(const struct slot *slot, int64_t now_ms)
{
    const struct tenancy *tenancy = &slot->tenancy;
    const int64_t ran_ms = tenancy->job ? slot->standing.ran_ms : 0;
    const int64_t suspended_ms = tenancy->job ? job_suspended_ms(slot) : 0;

    /* A partitionable slot's would show through in its dynamic ones. */
    for (enum state state = 0; state < STATE_COUNT && !slot->is_partitionable; state++) {
        for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
            show_time_spent(slot, state, activity, now_ms);
        }
    }
    if (tenancy->claim != NULL) {
        classad_set_integer(slot->ad, "TotalClaimRunTime", (tenancy->claim_ran_ms + ran_ms) / 1000);
        classad_set_integer(slot->ad, "TotalClaimSuspendTime",
                            (tenancy->claim_suspended_ms + suspended_ms) / 1000);
    }
    if (tenancy->job != NULL) {
        classad_set_integer(slot->ad, "TotalJobRunTime", ran_ms / 1000);
        classad_set_integer(slot->ad, "TotalJobSuspendTime", suspended_ms / 1000);
    }
}
