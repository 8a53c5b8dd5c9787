/* preemption.c - choosing jobs to evict for one that a machine prefers, or that has a better
 * priority.
 *
 * The room that they leave is reserved, and the job is matched with it as with any other. The
 * startd lets them retire first. */
#include <math.h>
#include <sys/param.h>

#include "daemons/negotiator/market.h"
#include "lib/classad/evaluate.h"

/* As in HTCondor, an effective priority has to be better by this much. */
#define PRIORITY_MARGIN 0.5

struct victim {
    struct claim *claim;
    double rank; /* the machine's, of its job */
    bool is_by_rank;
    double retirement_s;
    double preference; /* PREEMPTION_RANK */
};

struct plan {
    struct size size;
    struct charge charge;
    ARRAY(struct victim) victims;
};

#define AUTO_PLAN __attribute__((cleanup(plan_release))) struct plan

static void plan_release(struct plan *plan)
{
    size_release(&plan->size);
    charge_release(&plan->charge);
    ARRAY_RELEASE(&plan->victims);
}

/* The names under which the policy's expressions see one of the two submitters. */
struct side {
    const char *priority, *in_use, *floor, *group, *negotiating_group, *group_in_use, *quota;
};

#define SIDE(prefix)                                                                               \
    {                                                                                              \
        prefix "UserPrio", prefix "UserResourcesInUse", prefix "UserFloor", prefix "Group",        \
            prefix "NegotiatingGroup", prefix "GroupResourcesInUse", prefix "GroupQuota"           \
    }

static struct classad *with_standing(struct classad *ad, const struct submitter *submitter,
                                     const struct side *side)
{
    const struct quota_group *group = submitter->group;
    struct classad *view = classad_new();

    classad_set_parent(view, ad);
    classad_set_real(view, side->priority, submitter->share.stride);
    classad_set_real(view, side->in_use, submitter->share.taken - submitter->leaving);
    classad_set_real(view, side->floor, submitter->record.floor);
    classad_set_string(view, side->negotiating_group, group->share.name);
    if (group->parent != NULL) {
        classad_set_string(view, side->group, group->share.name);
        classad_set_real(view, side->group_in_use, group->share.taken);
        classad_set_real(view, side->quota, group->quota);
    }
    return view;
}

/* The job must not take its submitter past the other, or that one would take the slot back. */
static bool has_better_claim(const struct plan *plan, const struct submitter *other, double lost)
{
    const struct submitter *own = plan->charge.submitter;

    return own != other &&
           (own->group != other->group ||
            own->share.stride + PRIORITY_MARGIN < other->share.stride) &&
           submitter_precedes(own, fmax(plan->charge.weight - 1, 0), other, -other->leaving - lost);
}

/* Adds the claim to the plan's victims, if the rules let the job have it. */
static void consider(struct plan *plan, struct search *search, struct claim *claim, double rank)
{
    static const struct side newcomer = SIDE("Submitter");
    static const struct side tenant = SIDE("Remote");
    const struct rulebook *rules = search->pass->matchmaker->rules;
    struct classad *ad = claim->is_leaving ? NULL : claim_ad(claim);
    struct victim victim = { claim, .rank = ad ? classad_real(ad, "CurrentRank", 0) : INFINITY };

    victim.is_by_rank = rank > victim.rank;
    if (!victim.is_by_rank &&
        (rank < victim.rank || rules->preemption_requirements == NULL ||
         !has_better_claim(plan, claim->charge.submitter, claim->charge.weight))) {
        return;
    }

    AUTO(classad) *slot = with_standing(ad, claim->charge.submitter, &tenant);
    AUTO(classad) *job = with_standing(search->demand->ad, search->demand->submitter, &newcomer);

    search->pass->preemption_budget--;
    if (victim.is_by_rank || expr_holds(rules->preemption_requirements, slot, job)) {
        if (rules->preemption_rank != NULL) {
            (void)value_to_real(expr_evaluate(rules->preemption_rank, slot, job),
                                &victim.preference);
        }
        victim.preference = isnan(victim.preference) ? 0 : victim.preference;
        victim.retirement_s = fmax(classad_real(ad, "RetirementTimeRemaining", 0), 0);
        ARRAY_PUSH(&plan->victims, victim);
    }
}

/* The soonest to go, then those that the machine likes least, then as PREEMPTION_RANK says. */
static int compare_victims(const void *left, const void *right)
{
    const struct victim *a = left;
    const struct victim *b = right;

    if (a->retirement_s != b->retirement_s) {
        return a->retirement_s < b->retirement_s ? -1 : 1;
    }
    if (a->rank != b->rank) {
        return a->rank < b->rank ? -1 : 1;
    }
    return (a->preference < b->preference) - (a->preference > b->preference);
}

/* What the slot will lack once the evictions under way are done, and their jobs have started. */
static struct shortfall shortfall_to_come(const struct slot *slot, const struct search *search,
                                          const struct size *size)
{
    struct shortfall shortfall = slot_shortfall(slot, size);
    const struct reservation *reservation = NULL;
    const struct claim *claim = NULL;

    TAILQ_FOREACH(reservation, &slot->reservations, on_slot) {
        if (reservation != search->given_up &&
            (reservation->evicts || reservation_binds(reservation, search->demand))) {
            shortfall_add(&shortfall, &reservation->size, 1);
        }
    }
    TAILQ_FOREACH(claim, &slot->claims, on_slot) {
        if (claim->evicted_for != NULL && claim_ad(claim) != NULL) {
            shortfall_add(&shortfall, &claim->size, -1);
        }
    }
    return shortfall;
}

static double weight_lost(const struct plan *plan, size_t count, const struct submitter *submitter)
{
    double weight = 0;

    for (size_t i = 0; i < count; i++) {
        const struct charge *charge = &plan->victims.items[i].claim->charge;

        weight += charge->submitter == submitter ? charge->weight : 0;
    }
    return weight;
}

/* Keeps the first victims that make room, less any that the later ones have made needless. */
static void choose_victims(struct plan *plan, struct shortfall *shortfall)
{
    struct victim *victims = plan->victims.items;
    size_t count = 0;

    if (plan->victims.count > 1) {
        qsort(victims, plan->victims.count, sizeof(*victims), compare_victims);
    }
    ARRAY_FOREACH(victim, &plan->victims) {
        const struct charge *charge = &victim->claim->charge;

        if (shortfall_is_eased_by(shortfall, &victim->claim->size) &&
            (victim->is_by_rank ||
             has_better_claim(plan, charge->submitter,
                              charge->weight + weight_lost(plan, count, charge->submitter)))) {
            shortfall_add(shortfall, &victim->claim->size, -1);
            victims[count++] = *victim;
        }
    }
    for (size_t i = count; i-- > 0;) {
        struct shortfall without = *shortfall;

        shortfall_add(&without, &victims[i].claim->size, 1);
        if (shortfall_is_nil(&without)) {
            *shortfall = without;
            victims[i] = victims[--count];
        }
    }
    plan->victims.count = count;
}

/* A plan may have no victims: then the room is there, and only the slot's ad has yet to show it. */
static bool make_plan(struct plan *plan, struct search *search, const struct slot *slot)
{
    struct demand *demand = search->demand;
    struct claim *claim = NULL;

    search->pass->preemption_budget--;
    if (!size_of_job(&plan->size, demand->ad, slot->whole)) {
        return false;
    }

    const double rank = demand_rank_on(demand, slot);
    struct shortfall shortfall = shortfall_to_come(slot, search, &plan->size);

    plan->charge = demand_charge(demand, slot, &plan->size);
    TAILQ_FOREACH(claim, &slot->claims, on_slot) {
        consider(plan, search, claim, rank);
    }
    choose_victims(plan, &shortfall);
    return shortfall_is_nil(&shortfall) &&
           obstacle_to(slot->matchmaker, &plan->charge, demand).share == NULL;
}

static bool rate(struct candidate *candidate, void *context)
{
    struct search *search = context;
    AUTO_PLAN plan = { 0 };
    double *ranks = candidate->ranks;
    double *after = ranks + 1 + PREFERENCE_COUNT;

    if (!make_plan(&plan, search, candidate->slot)) {
        return false;
    }
    ranks[0] = plan.victims.count == 0;
    rate_preferences(search->demand, search->demand->of_wholes, candidate->slot, ranks + 1);
    after[1] = INFINITY;
    ARRAY_FOREACH(victim, &plan.victims) {
        ranks[0] = fmin(ranks[0], -victim->retirement_s);
        after[0] -= !victim->is_by_rank;
        after[1] = fmin(after[1], victim->preference);
        after[2] -= victim->claim->charge.weight;
    }
    return true;
}

/* Looking at claims is dear, so a review looks at only so many. Each demand then has its turn once
 * in a round of reviews. */
static bool has_turn(const struct search *search)
{
    const struct matchmaker *matchmaker = search->pass->matchmaker;
    const struct rulebook *rules = matchmaker->rules;

    return rules->considers_preemption && search->pass->preemption_budget > 0 &&
           search->demand->preemption_round != matchmaker->preemption_round &&
           (rules->preemption_requirements != NULL || !bitmap_is_empty(&matchmaker->choosy));
}

static bool gather(struct search *search)
{
    const struct matchmaker *matchmaker = search->pass->matchmaker;
    struct demand *demand = search->demand;
    AUTO_BITMAP places = { 0 };

    if (!has_turn(search)) {
        return false;
    }
    demand->preemption_round = matchmaker->preemption_round;
    bitmap_copy(&places, &demand->eligible);
    bitmap_subtract(&places, &demand->disappointments);
    if (matchmaker->rules->preemption_requirements == NULL) {
        bitmap_intersect(&places, &matchmaker->choosy);
    }
    candidates_gather(&search->candidates, matchmaker, &places, rate, search);
    return true;
}

bool preempt_next(struct search *search)
{
    if (!search->candidates.is_gathered && !gather(search)) {
        return false;
    }
    for (struct slot *slot; (slot = candidates_best(&search->candidates)) != NULL;
         candidates_drop_best(&search->candidates)) {
        AUTO_PLAN plan = { 0 };

        if (!make_plan(&plan, search, slot)) {
            continue;
        }

        struct reservation *reservation =
            reservation_new(search->demand, slot, &plan.size, &plan.charge, true);

        ARRAY_FOREACH(victim, &plan.victims) {
            claim_evict_for(victim->claim, reservation);
            victim->claim->rank_when_chosen = victim->rank;
            victim->claim->is_evicted_by_rank = victim->is_by_rank;
        }
        return true;
    }
    return false;
}

void preempt_for_holders(struct pass *pass)
{
    for (struct reservation *each = TAILQ_FIRST(&pass->matchmaker->reservations), *next;
         each != NULL; each = next) {
        struct search search = { .pass = pass, .demand = each->demand, .given_up = each };

        next = TAILQ_NEXT(each, all);
        if (each->evicts || !has_turn(&search) || find_eligible(each->demand) != WAIT_BUSY) {
            continue;
        }
        charge_apply(&each->charge, -1);

        const bool is_needless = preempt_next(&search);

        charge_apply(&each->charge, 1);
        candidates_release(&search.candidates);
        if (is_needless) {
            reservation_free(each);
        }
    }
}

bool preemption_is_done(const struct reservation *reservation)
{
    const struct claim *claim = NULL;

    TAILQ_FOREACH(claim, &reservation->slot->claims, on_slot) {
        if (claim->evicted_for == reservation && claim_ad(claim) != NULL) {
            return false;
        }
    }
    return true;
}

bool preemption_still_holds(const struct reservation *reservation)
{
    const struct claim *claim = NULL;

    TAILQ_FOREACH(claim, &reservation->slot->claims, on_slot) {
        const struct classad *ad = claim->evicted_for == reservation ? claim_ad(claim) : NULL;

        if (ad != NULL && classad_real(ad, "CurrentRank", 0) > claim->rank_when_chosen) {
            return false;
        }
    }
    return true;
}
