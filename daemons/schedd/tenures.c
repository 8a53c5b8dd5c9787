#include "daemons/schedd/tenures.h"

#include <sys/param.h>

#include "daemons/schedd/demand.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/batch.h"
#include "lib/job/accounting.h"
#include "lib/job/custom_resources.h"
#include "lib/job/resources.h"
#include "lib/job/run.h"

enum {
    /* A claim's further runs are news only to estimates, and are told at most this often. */
    RUN_REPORT_MS = 1000
};

struct tenures {
    struct schedd *schedd;
    struct map all;
    struct map changed;
    struct map rerun; /* changed, but not urgently */
    struct timer *rerun_report;
    ARRAY(struct classad *) gone;
};

struct tenure {
    struct tenures *tenures;
    char *id;
    struct classad *ad;
    int64_t run_began_ms; /* these two are on the steady clock */
    int64_t began_ms;
    int64_t run_limit_ms;
    int64_t lease_ms;
    bool is_recalled;
};

static void on_rerun_report_due(void *context)
{
    struct tenures *tenures = context;

    MAP_FOREACH(entry, &tenures->rerun) {
        map_put(&tenures->changed, map_key(entry), map_value(entry));
    }
    map_release(&tenures->rerun);
    demand_note_change(tenures->schedd->demand, ADVERTISE_NOW);
}

struct tenures *tenures_new(struct schedd *schedd)
{
    struct tenures *tenures = NEW(struct tenures);

    tenures->schedd = schedd;
    tenures->rerun_report = timer_new(on_rerun_report_due, tenures);
    return tenures;
}

void tenure_record_terms(struct classad *stored, const struct job *job)
{
    AUTO_FREE char *limits = xstrdup(accounting_limits(job->ad, stored));

    classad_set_string(stored, "Submitter", job->submitter->name);
    classad_set_string(stored, "ConcurrencyLimits", limits);
    classad_set_integer(stored, "ClaimBeganMs", clock_wall_ms());
}

/* Only what is stored is a wall time, so that a step of the clock ages no claim. */
static int64_t steady_time_of(int64_t wall_ms)
{
    return clock_steady_ms() - MAX(clock_wall_ms() - wall_ms, 0);
}

struct tenure *tenure_new(struct tenures *tenures, const char *id, struct classad *stored)
{
    struct tenure *tenure = NEW(struct tenure);

    *tenure =
        (struct tenure){ .tenures = tenures,
                         .id = xstrdup(id),
                         .ad = classad_ref(stored),
                         .began_ms = steady_time_of(classad_integer(stored, "ClaimBeganMs", 0)),
                         .run_limit_ms = NO_RUN_LIMIT };
    map_put(&tenures->all, id, tenure);
    map_put(&tenures->changed, id, tenure);
    demand_note_change(tenures->schedd->demand, ADVERTISE_NOW);
    return tenure;
}

void tenures_decline(struct tenures *tenures, const char *id, const char *refusal)
{
    struct classad *report = classad_new();

    classad_set_string(report, "Claim", id);
    classad_set_boolean(report, "IsGone", true);
    if (refusal != NULL) {
        classad_set_string(report, "Refusal", refusal);
    }
    ARRAY_PUSH(&tenures->gone, report);
    demand_note_change(tenures->schedd->demand, ADVERTISE_NOW);
}

void tenure_free(struct tenure *tenure)
{
    struct tenures *tenures = tenure->tenures;

    map_remove(&tenures->all, tenure->id);
    map_remove(&tenures->changed, tenure->id);
    map_remove(&tenures->rerun, tenure->id);
    tenures_decline(tenures, tenure->id, NULL);
    classad_unref(tenure->ad);
    free(tenure->id);
    free(tenure);
}

void tenure_note_run(struct tenure *tenure, const struct job *job)
{
    struct tenures *tenures = tenure->tenures;
    const struct classad *pool = demand_pool_profile(tenures->schedd->demand);
    const int64_t began_s = classad_integer(job->ad, "ShadowBday", 0);
    const int64_t now_ms = clock_wall_ms();

    tenure->run_began_ms =
        steady_time_of(began_s > 0 && began_s < now_ms / 1000 ? 1000 * began_s : now_ms);
    tenure->run_limit_ms =
        accounting_run_limit_ms(job->ad, pool ? classad_lookup(pool, "JobMaxRuntime") : NULL);
    tenure->lease_ms = run_lease_ms(job->ad);
    if (map_get(&tenures->changed, tenure->id) == NULL) {
        map_put(&tenures->rerun, tenure->id, tenure);
        timer_within(tenures->rerun_report, RUN_REPORT_MS);
    }
}

void tenure_set_recalled(struct tenure *tenure, bool is_recalled)
{
    tenure->is_recalled = is_recalled;
}

bool tenure_is_recalled(const struct tenure *tenure)
{
    return tenure->is_recalled;
}

bool tenure_covers(const struct tenure *tenure, const struct job *job)
{
    const char *limits = classad_string(tenure->ad, "ConcurrencyLimits", "");

    return text_equal(job->submitter->name, classad_string(tenure->ad, "Submitter", "")) &&
           text_equal_nocase(accounting_limits(job->ad, tenure->ad), limits);
}

static void copy_value(const struct classad *from, const char *name, struct classad *to)
{
    const struct value value = classad_evaluate(from, name, NULL);

    if (value.type == VALUE_STRING || value.type == VALUE_INTEGER || value.type == VALUE_REAL) {
        AUTO(expr) *constant = expr_from_value(value);

        classad_set(to, name, constant);
    }
}

static struct classad *report_of(const struct tenure *tenure)
{
    static const char *const names[] = { "Name",       "ParentSlotName",   "Submitter",
                                         "SlotWeight", "MachineResources", "ConcurrencyLimits" };
    const int64_t now_ms = clock_steady_ms();
    struct classad *report = classad_new();
    AUTO_STRINGS customs = { 0 };

    custom_resource_names(tenure->ad, &customs);
    ARRAY_FOREACH(name, &customs) {
        classad_set_integer(report, *name, classad_integer(tenure->ad, *name, 0));
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        copy_value(tenure->ad, names[i], report);
    }
    resources_put_in_slot(resources_of_slot(tenure->ad), report);
    classad_remove(report, "IsGone"); /* a host could name a resource so */
    classad_set_string(report, "Claim", tenure->id);
    classad_set_integer(report, "ClaimAgeMs", now_ms - tenure->began_ms);
    classad_set_integer(report, "RunAgeMs", now_ms - tenure->run_began_ms);
    classad_set_integer(report, "RunLimitMs", tenure->run_limit_ms);
    classad_set_integer(report, "LeaseMs", tenure->lease_ms);
    return report;
}

void tenures_report(struct tenures *tenures, struct channel *negotiator)
{
    AUTO_BATCH batch = { negotiator, "claims", { 0 } };

    MAP_FOREACH(entry, &tenures->changed) {
        if (negotiator != NULL) {
            AUTO(classad) *report = report_of(map_value(entry));

            batch_add(&batch, report, CLASSAD_WHOLE);
        }
    }
    ARRAY_FOREACH(report, &tenures->gone) {
        if (negotiator != NULL) {
            batch_add(&batch, *report, CLASSAD_WHOLE);
        }
        classad_unref(*report);
    }
    map_release(&tenures->changed);
    ARRAY_RELEASE(&tenures->gone);
}

void tenures_start_over(struct tenures *tenures)
{
    MAP_FOREACH(entry, &tenures->all) {
        tenure_set_recalled(map_value(entry), false);
        map_put(&tenures->changed, map_key(entry), map_value(entry));
    }
}
