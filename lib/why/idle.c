/* idle.c - why jobs wait for a slot, and for how much longer. */
#include <math.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/accounting.h"
#include "lib/match/reason.h"
#include "lib/why/topics.h"

enum {
    FEWEST_FOR_A_PACE = 3,
    MOMENT_S = 10,
    RIVALS_SHOWN = 3,
};

/* Of the mean: the most that run times may differ from it, as a deviation and in one that runs. */
#define STEADY_DEVIATION 0.5
#define OVERDUE 2.0
/* Of the time until reserved room is needed. The rest is for following the advice. */
#define BACKFILL_PART 0.8

static enum wait_reason reason_of(const struct classad *job)
{
    return wait_reason_named(classad_string(job, "WaitReason", ""));
}

/* The mean time for which the cluster's jobs have kept a slot; 0 unless that is steady. */
static double steady_pace_s(const struct why_set *kin, int32_t cluster)
{
    double count = 0;
    double sum = 0;
    double squares = 0;

    ARRAY_FOREACH(job, kin) {
        if ((*job)->state == WHY_SUCCEEDED && (*job)->id.cluster == cluster) {
            count++;
            sum += why_job_slot_s(*job);
            squares += pow(why_job_slot_s(*job), 2);
        }
    }
    if (count < FEWEST_FOR_A_PACE) {
        return 0;
    }

    const double mean = sum / count;

    return squares / count - mean * mean <= pow(STEADY_DEVIATION * mean, 2) ? mean : 0;
}

/* A cluster's jobs follow each other in the slots that it has, so its own pace tells the wait. */
static void estimate_wait(const struct draft *draft)
{
    const struct job_id last = draft->jobs->items[draft->jobs->count - 1]->id;
    const double pace_s = steady_pace_s(&draft->facts->kin, last.cluster);
    ARRAY(double) left_s = { 0 };
    size_t ahead = 0;
    bool is_steady = pace_s > 0;

    ARRAY_FOREACH(job, &draft->facts->kin) {
        if ((*job)->id.cluster == last.cluster && (*job)->state == WHY_RUNNING) {
            ARRAY_PUSH(&left_s, fmax(pace_s - why_job_slot_s(*job), 0));
            is_steady &= why_job_slot_s(*job) <= OVERDUE * pace_s;
        }
        ahead += (*job)->id.cluster == last.cluster && (*job)->state == WHY_IDLE &&
                 (*job)->id.proc < last.proc;
    }
    if (is_steady && left_s.count > 0) {
        const size_t rounds = ahead / left_s.count;

        qsort(left_s.items, left_s.count, sizeof(*left_s.items), why_compare_numbers);
        add_evidence(
            draft, "If the cluster keeps its %s and its pace of %s a job, %s starts in about %s.",
            phrase_count((double)left_s.count, "slot").text, phrase_time(pace_s).text,
            draft->jobs->count == 1 ? "it" : "the last of them",
            phrase_time(fmax(left_s.items[ahead % left_s.count] + (double)rounds * pace_s, 1))
                .text);
    } else {
        add_evidence(draft, "There is no honest estimate of the wait: nothing tells how long the "
                            "jobs in the way will run.");
    }
    ARRAY_RELEASE(&left_s);
}

static void name_tenants(const struct draft *draft, const struct analysis *analysis)
{
    const struct why_facts *facts = draft->facts;
    AUTO_MAP names = { 0 };
    AUTO_TALLY cores = { 0 };

    BITMAP_FOREACH(place, &analysis->busy) {
        map_put(&names, classad_string(facts->pool.slots.items[place].now, "Name", ""), &names);
    }
    ARRAY_FOREACH(slot, &facts->slots) {
        const char *user = tenant_of(*slot);
        const char *name =
            classad_string(*slot, "ParentSlotName", classad_string(*slot, "Name", ""));

        if (user != NULL && map_get(&names, name) != NULL) {
            tally_add(&cores, user, (double)classad_integer(*slot, "Cpus", 0));
        }
    }

    AUTO_FREE char *list = tally_list(&cores);

    if (*list != '\0') {
        add_evidence(draft, "%s could run %s. The cores there are held by %s.",
                     phrase_count((double)map_count(&names), "slot").text, draft->say.them, list);
    }
}

/* Of two who wait, the next slot goes to the one for whom this is less. */
static double standing(const struct classad *account)
{
    return (classad_real(account, "WeightedResourcesUsed", 0) + 1) *
           classad_real(account, "Priority", 0);
}

static void cite_account(const struct draft *draft, const struct classad *account, const char *role)
{
    add_evidence(draft, "%s, %s, holds %.15g of the pool's weight at a priority of %.4g.",
                 classad_string(account, "Name", ""), role,
                 classad_real(account, "WeightedResourcesUsed", 0),
                 classad_real(account, "Priority", 0));
}

static void name_rivals(const struct draft *draft, const struct classad *job)
{
    AUTO_FREE char *submitter = accounting_submitter(job);
    const struct classad *own = NULL;
    size_t shown = 0;

    ARRAY_FOREACH(account, &draft->facts->accounts) {
        own = text_equal(classad_string(*account, "Name", ""), submitter) ? *account : own;
    }
    if (own == NULL) {
        return;
    }
    cite_account(draft, own, "whom this is charged to");
    ARRAY_FOREACH(account, &draft->facts->accounts) {
        if (!classad_boolean(*account, "IsAccountingGroup", false) &&
            standing(*account) < standing(own) &&
            classad_real(*account, "Requested", 0) >
                classad_real(*account, "WeightedResourcesUsed", 0) &&
            shown++ < RIVALS_SHOWN) {
            cite_account(draft, *account, "who also waits");
        }
    }
}

static void explain_turn(const struct draft *draft, const struct why_group *group,
                         const struct analysis *analysis)
{
    const struct grammar *say = &draft->say;

    if (reason_of(group->example) == WAIT_BEHIND) {
        conclude(draft, "behind-others", GOOD_TO_KNOW,
                 "%s wait%s behind other users, who are further below their fair share.",
                 draft->who.text, say->s);
        name_tenants(draft, analysis);
        name_rivals(draft, group->example);
        advise(draft, "See everyone's share; a lower priority figure means a larger one:");
        add_command(draft, "condor_userprio");
    } else {
        conclude(draft, "busy", GOOD_TO_KNOW,
                 "%s wait%s %s turn: every slot that could run %s is busy%s.", draft->who.text,
                 say->s, say->its, say->them,
                 analysis->verdicts[SET_ASIDE] > 0 ? " or set aside as broken" : "");
        name_tenants(draft, analysis);
        estimate_wait(draft);
    }
    offer_free_room(draft, group);
}

static void explain_reservation(const struct draft *draft, const struct classad *job)
{
    const double left_s = classad_real(job, "ReservedStartBy", 0) - draft->facts->now;

    conclude(draft, "reservation", GOOD_TO_KNOW,
             "%s %s room reserved on %s, and wait%s for the jobs there to end.", draft->who.text,
             draft->say.has, classad_string(job, "ReservedSlot", "a machine"), draft->say.s);
    if (left_s > 0) {
        add_evidence(draft, "By the enforced run times of those jobs, the room is there within %s.",
                     phrase_time(left_s).text);
    } else {
        add_evidence(draft, "There is no honest estimate of the wait: no time limit tells when "
                            "those jobs will end.");
    }
}

/* Backfill is advised only where the room has a time by which it is needed. */
static void explain_kept_room(const struct draft *draft, const char *slot)
{
    const struct classad *reservation = why_facts_reservation(draft->facts, slot);

    conclude(draft, "reserved-for-others", GOOD_TO_KNOW,
             "%s wait%s because the free room on %s is kept for a larger job.", draft->who.text,
             draft->say.s, slot);
    if (reservation == NULL) {
        advise(draft, "See whose it is:");
        add_command(draft, "condor_status -reservations");
        return;
    }

    const double left_s = classad_real(reservation, "ReservedStartBy", 0) - draft->facts->now;

    add_evidence(draft, "That is a job of %s, which needs %s and %s of memory.",
                 classad_string(reservation, "Submitter", "somebody"),
                 phrase_count(classad_real(reservation, "Cpus", 0), "core").text,
                 phrase_size(classad_real(reservation, "Memory", 0) * MIB).text);
    if (left_s <= 0) {
        add_evidence(draft, "No time limit tells when the jobs in its way will end, so there is no "
                            "honest estimate of the wait.");
        return;
    }
    add_evidence(draft, "By the enforced run times of the jobs in its way, it starts within %s.",
                 phrase_time(left_s).text);
    if (left_s >= MOMENT_S) {
        advise(draft, "A job that is sure to end before then may use that room. If yours is that "
                      "short, give it a limit in seconds:");
        add_command(draft, "allowed_execute_duration = %.0f", floor(BACKFILL_PART * left_s));
    }
}

/* The reasons that only the daemons can know. False for the others. */
static bool explain_policy(const struct draft *draft, const struct classad *job)
{
    const char *detail = classad_string(job, "WaitReasonDetail", "no more is known");
    const char *who = draft->who.text;
    const struct grammar *say = &draft->say;

    switch (reason_of(job)) {
    case WAIT_QUOTA:
        conclude(draft, "quota", TROUBLE, "%s wait%s because of a quota: %s.", who, say->s, detail);
        estimate_wait(draft);
        advise(draft, "Only an administrator can raise it. See who is using it:");
        add_command(draft, "condor_userprio -quotas");
        return true;
    case WAIT_LIMIT:
        conclude(draft, "limit", TROUBLE, "%s wait%s because %s.", who, say->s, detail);
        estimate_wait(draft);
        advise(draft, "The limit is the pool's, and only an administrator can raise it.");
        return true;
    case WAIT_RESERVED:
        explain_kept_room(draft, detail);
        return true;
    case WAIT_RESERVATION:
        explain_reservation(draft, job);
        return true;
    case WAIT_SCHEDD:
        conclude(draft, "schedd", TROUBLE,
                 "%s wait%s because the access point asks for no more slots: %s.", who, say->s,
                 detail);
        advise(draft, "If that lasts, tell the pool's administrator.");
        return true;
    default:
        return false;
    }
}

static void explain_set_aside(const struct draft *draft)
{
    conclude(draft, "set-aside", TROUBLE,
             "%s wait%s because every machine that could run %s is set aside as broken.",
             draft->who.text, draft->say.s, draft->say.them);
    advise(draft, "See why, and when they return:");
    add_command(draft, "condor_status -broken");
}

static void explain_free_slot(const struct draft *draft, const struct classad *job, double idle_s)
{
    const char *obstacle =
        classad_string(job, "LastStartFailure", classad_string(job, "LastRejMatchReason", NULL));
    const char *who = draft->who.text;

    if (obstacle != NULL) {
        conclude(draft, "start-failed", TROUBLE,
                 "%s fit%s a free slot, but the last try came to nothing: %s", who, draft->say.s,
                 obstacle);
    } else if (idle_s < MOMENT_S) {
        conclude(draft, "starting", GOOD_TO_KNOW,
                 "%s fit%s a free slot, and should start in a moment.", who, draft->say.s);
    } else {
        conclude(draft, "unknown", TROUBLE,
                 "%s fit%s a free slot, and Kuntur does not know why %s %s not started.", who,
                 draft->say.s, draft->say.it, draft->say.has);
        if (classad_integer(job, "NumJobStarts", 0) > 0) {
            add_evidence(draft,
                         "After runs that end at once, a job is made to pause for up to 255 s.");
        }
        advise(draft, "If that lasts, have the pool checked:");
        add_command(draft, "condor_doctor");
    }
}

static void explain_against_slots(const struct draft *draft, const struct why_group *group,
                                  double idle_s)
{
    AUTO_ANALYSIS analysis = { 0 };
    const size_t *verdicts = analysis.verdicts;

    analysis_run(&analysis, group->example, &draft->facts->pool);
    if (verdicts[REJECTED_BY_JOB] + verdicts[REJECTS_JOB] == draft->facts->pool.slots.count) {
        explain_mismatch(draft, group, &analysis);
    } else if (explain_policy(draft, group->example)) {
        return;
    } else if (verdicts[WILLING] > 0) {
        explain_free_slot(draft, group->example, idle_s);
    } else if (verdicts[BUSY_WITH_OWN_JOBS] + verdicts[BUSY_WITH_OTHERS] > 0) {
        explain_turn(draft, group, &analysis);
    } else {
        explain_set_aside(draft);
    }
}

static void explain_without_slots(const struct draft *draft, const struct classad *job)
{
    const char *failure = draft->facts->pool_failure;

    if (failure == NULL) {
        conclude(draft, "no-slots", TROUBLE, "%s wait%s because the pool has no machines.",
                 draft->who.text, draft->say.s);
    } else if (!explain_policy(draft, job)) {
        conclude(draft, "unknown", TROUBLE,
                 "%s wait%s, and without the pool's slots Kuntur cannot tell why.", draft->who.text,
                 draft->say.s);
        cite(draft, "The negotiator's last reason", classad_string(job, "WaitReason", NULL));
    }
    cite(draft, "The slots could not be seen", failure);
    advise(draft, "Have the pool checked:");
    add_command(draft, "condor_doctor");
}

void explain_idle(const struct why_facts *facts, const struct why_group *group,
                  struct why_answer *answer)
{
    const struct draft draft = draft_new(facts, &group->jobs, answer);
    const struct classad *job = group->example;
    const double idle_s =
        fmax(facts->now - classad_real(job, "EnteredCurrentStatus", facts->now), 0);
    const double deferred_s = classad_real(job, "DeferralTime", 0) - facts->now;

    if (deferred_s > 0 && reason_of(job) == WAIT_UNKNOWN) {
        conclude(&draft, "deferred", GOOD_TO_KNOW,
                 "%s wait%s for the time to start that %s asked for, which is in %s.",
                 draft.who.text, draft.say.s, draft.say.it, phrase_time(deferred_s).text);
    } else if (job_is_local(job)) {
        conclude(&draft, "local", GOOD_TO_KNOW,
                 "%s need%s no slot, and wait%s for the access point to start %s.", draft.who.text,
                 draft.say.s, draft.say.s, draft.say.them);
        cite(&draft, "The schedd says", classad_string(job, "LastRejMatchReason", NULL));
    } else if (facts->pool.slots.count == 0) {
        explain_without_slots(&draft, job);
    } else {
        explain_against_slots(&draft, group, idle_s);
    }
    if (group->is_varied) {
        add_evidence(&draft,
                     "These jobs do not all ask for the same. The details are those of job %s.",
                     phrase_id(job_id_of(job)).text);
    }
    if (idle_s >= MOMENT_S) {
        add_evidence(&draft, "%s has been waiting for %s.",
                     group->jobs.count == 1 ? "It" : "The first", phrase_time(idle_s).text);
    }
    cite(&draft, "An earlier run was stopped", classad_string(job, "VacateReason", NULL));
}
