/* placement.c - matching a job with the best slot that has room for it now.
 *
 * A demand that has been tried on every slot is tried next only on those that changed since. */
#include <math.h>

#include "daemons/negotiator/market.h"
#include "lib/classad/evaluate.h"
#include "lib/job/accounting.h"

void rate_preferences(const struct demand *demand, struct match_query *query,
                      const struct slot *slot, double ranks[static PREFERENCE_COUNT])
{
    const struct matchmaker *matchmaker = demand->matchmaker;
    const struct rulebook *rules = matchmaker->rules;
    const bool has_failed = classad_lookup(demand->ad, "FailedOnMachines") != NULL;
    const size_t place = slot->place;

    ranks[0] =
        match_query_rank(query, has_failed ? matchmaker->has_not_failed : NULL, MATCH_SLOT, place);
    ranks[1] = match_query_rank(query, rules->pre_rank ?: classad_lookup(slot->ad, "Rank"),
                                MATCH_SLOT, place);
    ranks[2] = match_query_rank(query, classad_lookup(demand->ad, "Rank"), MATCH_JOB, place);
    ranks[3] = match_query_rank(query, rules->post_rank, MATCH_SLOT, place);
}

/* Among equals the fullest goes first, which keeps whole machines free. */
static bool rate(struct candidate *candidate, void *context)
{
    const struct demand *demand = context;
    const struct slot *slot = candidate->slot;

    if (!bitmap_has(&demand->matchmaker->listed, slot->place)) {
        return false;
    }
    rate_preferences(demand, demand->of_offers, slot, candidate->ranks);
    candidate->ranks[PREFERENCE_COUNT] = -classad_real(slot->offer, "Cpus", 0);
    return true;
}

/* As far as can be told without a slot. */
static bool may_take(const struct demand *demand, double weight)
{
    const char *limits = demand->has_limits_by_slot ? "" : accounting_limits(demand->ad, NULL);
    AUTO_CHARGE charge = charge_new(demand->submitter, weight, limits);

    return obstacle_to(demand->matchmaker, &charge, demand).share == NULL;
}

bool placement_is_worth_trying(const struct demand *demand)
{
    const struct slot *latest = TAILQ_LAST(&demand->matchmaker->by_version, slots);

    return latest != NULL &&
           (latest->version > demand->tried_version || demand->lightest != INFINITY) &&
           may_take(demand, 2 * WEIGHT_EPSILON);
}

static void gather(struct search *search)
{
    const struct matchmaker *matchmaker = search->pass->matchmaker;
    struct demand *demand = search->demand;
    AUTO_BITMAP places = { 0 };

    if (demand->lightest != INFINITY && may_take(demand, demand->lightest)) {
        demand->tried_version = 0;
        demand->lightest = INFINITY;
    }
    if (demand->tried_version == 0) {
        bitmap_copy(&places, &matchmaker->listed);
    } else {
        for (const struct slot *slot = TAILQ_LAST(&matchmaker->by_version, slots);
             slot != NULL && slot->version > demand->tried_version;
             slot = TAILQ_PREV(slot, slots, by_version)) {
            bitmap_put(&places, slot->place, true);
        }
    }
    bitmap_subtract(&places, &demand->refusers);
    match_query_narrow(demand->of_offers, MATCH_BOTH, &places);
    candidates_gather(&search->candidates, matchmaker, &places, rate, demand);
}

static bool fits(const struct slot *slot, const struct demand *demand, struct size *size)
{
    return size_of_job(size, demand->ad, slot->offer) && classad_match(demand->ad, slot->offer);
}

static void match(struct pass *pass, struct demand *demand, struct slot *slot, struct size *size,
                  struct charge *charge)
{
    struct claim *claim = claim_match(demand, slot, size, charge);
    const struct match news = { claim, slot->ad, demand->ad, demand->data,
                                .is_recalled = !TAILQ_EMPTY(&slot->reservations) };

    claim->is_recalled = news.is_recalled;
    claim->data = pass->listener->matched(&news, pass->listener->context);
    pass->cycle.matches++;
}

static bool try_slot(struct pass *pass, struct demand *demand, struct slot *slot)
{
    AUTO_SIZE size = { 0 };

    if (!fits(slot, demand, &size) || !reservations_admit(slot, demand, &size)) {
        return false;
    }

    AUTO_CHARGE charge = demand_charge(demand, slot, &size);

    if (obstacle_to(pass->matchmaker, &charge, demand).share != NULL) {
        demand->lightest = fmin(demand->lightest, charge.weight);
        return false;
    }
    match(pass, demand, slot, &size, &charge);
    return true;
}

bool place_next(struct search *search)
{
    struct demand *demand = search->demand;

    if (!placement_is_worth_trying(demand)) {
        return false;
    }
    if (!search->candidates.is_gathered) {
        gather(search);
    }
    for (struct slot *slot; (slot = candidates_best(&search->candidates)) != NULL;
         candidates_drop_best(&search->candidates)) {
        if (try_slot(search->pass, demand, slot)) {
            return true;
        }
    }
    demand->tried_version = search->pass->matchmaker->version;
    return false;
}

bool place_reserved(struct pass *pass, struct reservation *reservation)
{
    struct demand *demand = reservation->demand;
    struct slot *slot = reservation->slot;
    AUTO_SIZE size = { 0 };

    if (!bitmap_has(&pass->matchmaker->listed, slot->place) ||
        bitmap_has(&demand->refusers, slot->place) || !fits(slot, demand, &size)) {
        return false;
    }

    AUTO_CHARGE charge = demand_charge(demand, slot, &size);

    charge_apply(&reservation->charge, -1);

    const bool is_allowed = obstacle_to(pass->matchmaker, &charge, NULL).share == NULL;

    charge_apply(&reservation->charge, 1);
    if (is_allowed) {
        reservation_free(reservation);
        match(pass, demand, slot, &size, &charge);
    }
    return is_allowed;
}
