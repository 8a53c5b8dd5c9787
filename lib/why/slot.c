/* slot.c - what a slot is doing, and why it does no more. */
#include <inttypes.h>
#include <math.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/why/topics.h"

enum {
    JOBS_SHOWN = 5
};

/* How the jobs that wait fare against one slot. */
struct demand {
    double count;
    double verdicts[VERDICT_COUNT];
    struct tally obstacles;
    struct job_id example;
};

static const char *name_of(const struct classad *slot)
{
    return classad_string(slot, "Name", "");
}

const char *tenant_of(const struct classad *slot)
{
    return classad_string(slot, "AccountingGroup", classad_string(slot, "RemoteOwner", NULL));
}

static char *obstacle_in(const struct analysis *analysis, const struct classad *job)
{
    AUTO_BUFFER text = { 0 };

    if (analysis->refusals.count > 0) {
        return xstrdup(analysis->refusals.items[0]->condition);
    }
    ARRAY_FOREACH(score, &analysis->clauses) {
        if (score->alone == 0) {
            buffer_add_text(&text, "they require ");
            expr_print(score->clause, SYNTAX_OLD, &text);
            return buffer_take(&text);
        }
    }
    return xstrdup(analysis->verdicts[WILLING] == 0
                       ? "they need more than is free now"
                       : classad_string(job, "WaitReasonDetail", "they fit, and should start"));
}

static void weigh_demand(struct demand *demand, const struct why_facts *facts, struct classad *slot)
{
    __attribute__((cleanup(slot_pool_release))) struct slot_pool pool = { 0 };

    slot_pool_add(&pool, slot);
    ARRAY_FOREACH(job, &facts->waiting) {
        const double count = classad_real(*job, "Idle", 1);
        AUTO_ANALYSIS analysis = { 0 };

        if (job_is_local(*job)) {
            continue;
        }
        analysis_run(&analysis, *job, &pool);

        AUTO_FREE char *obstacle = obstacle_in(&analysis, *job);

        for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
            demand->verdicts[verdict] += count * (double)analysis.verdicts[verdict];
        }
        demand->example = demand->count == 0 ? job_id_of(*job) : demand->example;
        demand->count += count;
        tally_add(&demand->obstacles, obstacle, count);
    }
}

static void explain_free_room(const struct draft *draft, struct classad *slot)
{
    const struct phrase cores = phrase_count(classad_real(slot, "Cpus", 0), "core");
    struct demand demand = { 0 };

    weigh_demand(&demand, draft->facts, slot);

    AUTO_FREE char *obstacles = tally_list(&demand.obstacles);
    const char *who = demand.count == 1 ? "the job that waits" : "the jobs that wait";

    if (draft->facts->queue_failure != NULL) {
        conclude(draft, "unknown", GOOD_TO_KNOW,
                 "%s has %s free, and without the queue Kuntur cannot tell why.", name_of(slot),
                 cores.text);
        cite(draft, "The queue could not be seen", draft->facts->queue_failure);
    } else if (demand.count == 0) {
        conclude(draft, "no-demand", GOOD_TO_KNOW,
                 "%s has %s free because no job waits at this access point.", name_of(slot),
                 cores.text);
    } else if (demand.verdicts[REJECTS_JOB] == demand.count) {
        conclude(draft, "refuses", TROUBLE, "%s has %s free because it refuses %s: %s.",
                 name_of(slot), cores.text, who, tally_largest(&demand.obstacles));
    } else if (demand.verdicts[WILLING] == 0) {
        conclude(draft, "no-fit", GOOD_TO_KNOW, "%s has %s free because that does not suit %s.",
                 name_of(slot), cores.text, who);
    } else {
        conclude(draft, "jobs-kept-back", GOOD_TO_KNOW, "%s has %s free, and would take %s now.",
                 name_of(slot), cores.text,
                 phrase_count(demand.verdicts[WILLING], "waiting job").text);
    }
    if (demand.count > 0) {
        add_evidence(draft, "%s in the queue, judged by the first of each cluster: %s.",
                     phrase_count(demand.count, "idle job").text, obstacles);
        advise(draft, "Ask from a job's side:");
        add_command(draft, "condor_why %s", phrase_id(demand.example).text);
    }
    tally_release(&demand.obstacles);
}

static void describe_tenants(const struct draft *draft, const struct classad *slot)
{
    size_t count = 0;

    ARRAY_FOREACH(other, &draft->facts->slots) {
        const char *job = classad_string(*other, "JobId", NULL);

        if (job != NULL &&
            (*other == slot ||
             text_equal(classad_string(*other, "ParentSlotName", ""), name_of(slot))) &&
            count++ < JOBS_SHOWN) {
            const char *activity = classad_string(*other, "Activity", "Busy");
            const bool is_plain = text_equal(activity, "Busy");

            add_evidence(draft, "Job %s of %s has %s and %s%s%s.", job,
                         tenant_of(*other) ?: "somebody",
                         phrase_count(classad_real(*other, "Cpus", 0), "core").text,
                         phrase_size(classad_real(*other, "Memory", 0) * MIB).text,
                         is_plain ? "" : "; its slot is ", is_plain ? "" : activity);
        }
    }
    if (count > JOBS_SHOWN) {
        add_evidence(draft, "It has %s.",
                     phrase_count((double)(count - JOBS_SHOWN), "more job").text);
    }
}

static void advise_return(const struct draft *draft, const struct classad *slot, const char *when)
{
    AUTO_BUFFER machine = { 0 };

    add_shell_word(&machine,
                   classad_string(slot, "StartdName", classad_string(slot, "Machine", "")));
    advise(draft, "%s, an administrator can bring it back:", when);
    add_command(draft, "condor_drain -cancel %s", buffer_text(&machine));
}

/* False if the slot is in service. */
static bool explain_outage(const struct draft *draft, const struct classad *slot)
{
    const double now = draft->facts->now;

    if (classad_boolean(slot, "Absent", false)) {
        conclude(draft, "absent", TROUBLE,
                 "%s has vanished from the pool; it was last heard from %s ago.", name_of(slot),
                 phrase_time(fmax(now - classad_real(slot, "LastHeardFrom", now), 0)).text);
        advise(draft, "See whether the machine is up, and run there:");
        add_command(draft, "condor_doctor");
    } else if (classad_boolean(slot, "SetAside", false)) {
        conclude(draft, "set-aside", TROUBLE,
                 "%s takes no jobs because it is set aside as broken: %s.", name_of(slot),
                 classad_string(slot, "SetAsideReason", "no reason is given"));
        add_evidence(draft, "It is tried again in %s.",
                     phrase_time(fmax(classad_real(slot, "SetAsideUntil", now) - now, 0)).text);
        advise_return(draft, slot, "Once it is mended");
    } else if (classad_boolean(slot, "Draining", false)) {
        conclude(draft, "draining", TROUBLE, "%s takes no jobs because it is being drained: %s.",
                 name_of(slot), classad_string(slot, "DrainReason", "no reason is given"));
        advise_return(draft, slot, "When that is over");
    }
    return draft->finding->verdict != NULL;
}

static void explain_service(const struct draft *draft, struct classad *slot)
{
    const struct classad *reservation = why_facts_reservation(draft->facts, name_of(slot));
    const double cores = classad_real(slot, "Cpus", 0);
    const char *name = name_of(slot);
    const char *lack = classad_real(slot, "Memory", 1) < 1 ? "memory"
                       : classad_real(slot, "Disk", 1) < 1 ? "disk"
                                                           : NULL;
    bool would_start = true;

    (void)value_to_boolean(classad_evaluate(slot, "Start", NULL), &would_start);
    if (tenant_of(slot) != NULL) {
        conclude(draft, "in-use", GOOD_TO_KNOW, "%s is in use by %s.", name, tenant_of(slot));
    } else if (cores < 1) {
        conclude(draft, "in-use", GOOD_TO_KNOW, "%s is full: all its cores are in use.", name);
    } else if (lack != NULL) {
        conclude(draft, "stranded-cores", TROUBLE,
                 "%s has %s free that no job can use, because all its %s is given out.", name,
                 phrase_count(cores, "core").text, lack);
        advise(draft, "Once its jobs have ended, condor_why says whether they asked for more than "
                      "they used.");
    } else if (!would_start) {
        AUTO_BUFFER rule = { 0 };

        expr_print(classad_lookup(slot, "Start"), SYNTAX_OLD, &rule);
        conclude(draft, "refuses", TROUBLE,
                 "%s takes no jobs because its START rule is false, whatever the job.", name);
        add_evidence(draft, "START = %s", buffer_text(&rule));
    } else if (reservation != NULL) {
        conclude(draft, "reserved", GOOD_TO_KNOW,
                 "%s keeps %s free for a larger job of %s, which needs %s.", name,
                 phrase_count(cores, "core").text,
                 classad_string(reservation, "Submitter", "somebody"),
                 phrase_count(classad_real(reservation, "Cpus", 0), "core").text);
    } else {
        explain_free_room(draft, slot);
    }
}

/* Of a machine's many static slots, one speaks for all that have its cause. */
static void fold_alike(const struct why_facts *facts, struct why_answer *all,
                       struct why_answer *answer)
{
    AUTO_TALLY causes = { 0 };
    AUTO_MAP told = { 0 };
    size_t left = 0;

    ARRAY_FOREACH(finding, &all->findings) {
        tally_add(&causes, (*finding)->cause, 1);
    }
    ARRAY_FOREACH(finding, &all->findings) {
        const double others = tally_of(&causes, (*finding)->cause) - 1;

        if (map_put(&told, (*finding)->cause, &told) != NULL) {
            all->findings.items[left++] = *finding;
            continue;
        }
        if (others > 0) {
            add_evidence(&(struct draft){ facts, .finding = *finding },
                         "It is the same with %s there.", phrase_count(others, "other slot").text);
        }
        ARRAY_PUSH(&answer->findings, *finding);
    }
    all->findings.count = left;
}

void explain_slots(const struct why_facts *facts, struct why_answer *answer)
{
    const struct why_set none = { 0 };
    AUTO(why_answer) *all = NEW(struct why_answer);
    bool names_one = false;

    ARRAY_FOREACH(slot, &facts->slots) {
        names_one |= text_equal_nocase(name_of(*slot), facts->slot_name);
    }
    ARRAY_FOREACH(slot, &facts->slots) {
        if (names_one ? text_equal_nocase(name_of(*slot), facts->slot_name)
                      : !classad_boolean(*slot, "DynamicSlot", false)) {
            const struct draft draft = draft_new(facts, &none, all);

            if (!explain_outage(&draft, *slot)) {
                explain_service(&draft, *slot);
            }
            describe_tenants(&draft, *slot);
        }
    }
    fold_alike(facts, all, answer);
}
