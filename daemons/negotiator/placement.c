/* placement.c - matching a job with the best slot that has room for it now.
 *
 * A demand that has been tried on every slot is tried next only on those that changed since. */
#include <math.h>

#include "daemons/negotiator/market.h"
#include "lib/classad/evaluate.h"
#include "lib/job/accounting.h"

void search_reset(struct search *search)
{
    candidates_release(&search->candidates);
    bitmap_release(&search->fitting);
    search->has_fitting = false;
}

static void list_preferences(const struct demand *demand,
                             struct match_criterion criteria[static PREFERENCE_COUNT])
{
    const struct matchmaker *matchmaker = demand->matchmaker;
    const struct rulebook *rules = matchmaker->rules;
    const bool has_failed = classad_lookup(demand->ad, "FailedOnMachines") != NULL;

    criteria[0] =
        (struct match_criterion){ has_failed ? matchmaker->has_not_failed : NULL, MATCH_SLOT };
    criteria[1] = (struct match_criterion){ rules->pre_rank ?: matchmaker->own_rank, MATCH_SLOT };
    criteria[2] = (struct match_criterion){ classad_lookup(demand->ad, "Rank"), MATCH_JOB };
    criteria[3] = (struct match_criterion){ rules->post_rank, MATCH_SLOT };
}

void rate_preferences(const struct demand *demand, struct match_query *query,
                      const struct slot *slot, double ranks[static PREFERENCE_COUNT])
{
    struct match_criterion criteria[PREFERENCE_COUNT];

    list_preferences(demand, criteria);
    for (size_t i = 0; i < PREFERENCE_COUNT; i++) {
        ranks[i] = match_query_rank(query, criteria[i].rank, criteria[i].my, slot->place);
    }
}

/* NULL if none is left. Among equals the fullest goes first, which keeps whole machines free. */
static struct slot *best_fitting(struct search *search)
{
    const struct demand *demand = search->demand;
    const struct matchmaker *matchmaker = demand->matchmaker;
    struct match_criterion criteria[PREFERENCE_COUNT + 1];

    list_preferences(demand, criteria);
    criteria[PREFERENCE_COUNT] = (struct match_criterion){ matchmaker->fullness, MATCH_SLOT };
    bitmap_intersect(&search->fitting, &matchmaker->listed);

    const size_t place =
        match_query_best(demand->of_offers, criteria, COUNT_OF(criteria), &search->fitting);

    return place != BITMAP_END ? slot_at(matchmaker, place) : NULL;
}

/* As far as can be told without a slot. */
static bool may_take(const struct demand *demand, double weight)
{
    const char *limits = demand->has_limits_by_slot ? "" : accounting_limits(demand->ad, NULL);
    AUTO_CHARGE charge = charge_new(demand->submitter, weight, limits);

    return obstacle_to(demand->matchmaker, &charge, demand).share == NULL;
}

bool placement_has_untried(const struct demand *demand)
{
    const struct slot *latest = TAILQ_LAST(&demand->matchmaker->by_version, slots);

    return latest != NULL &&
           (latest->version > demand->tried_version || demand->lightest != INFINITY);
}

bool placement_is_worth_trying(const struct demand *demand)
{
    return placement_has_untried(demand) && may_take(demand, 2 * WEIGHT_EPSILON);
}

/* Those that have changed since that version, and maybe some that are listed no longer. Demands
 * that wait together ask the same one after another. */
static const struct bitmap *listed_since(struct matchmaker *matchmaker, uint64_t version)
{
    if (version == 0) {
        return &matchmaker->listed;
    }
    if (version != matchmaker->recent_since) {
        bitmap_clear(&matchmaker->recent);
        matchmaker->recent_since = matchmaker->recent_until = version;
    }
    for (const struct slot *slot = TAILQ_LAST(&matchmaker->by_version, slots);
         slot != NULL && slot->version > matchmaker->recent_until;
         slot = TAILQ_PREV(slot, slots, by_version)) {
        bitmap_put(&matchmaker->recent, slot->place, true);
    }
    matchmaker->recent_until = matchmaker->version;
    return &matchmaker->recent;
}

static void find_fitting(struct search *search)
{
    struct matchmaker *matchmaker = search->pass->matchmaker;
    struct demand *demand = search->demand;

    if (demand->lightest != INFINITY && may_take(demand, demand->lightest)) {
        demand_note_tried(demand, 0, INFINITY);
    }
    bitmap_copy(&search->fitting, listed_since(matchmaker, demand->tried_version));
    bitmap_intersect(&search->fitting, &matchmaker->listed);
    bitmap_subtract(&search->fitting, &demand->refusers);
    match_query_narrow(demand->of_offers, MATCH_BOTH, &search->fitting);
    search->has_fitting = true;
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
    pass->matchmaker->has_marked_claims |= news.is_recalled;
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
        demand_note_tried(demand, demand->tried_version, fmin(demand->lightest, charge.weight));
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
    if (!search->has_fitting) {
        find_fitting(search);
    }
    for (struct slot *slot; (slot = best_fitting(search)) != NULL;) {
        if (try_slot(search->pass, demand, slot)) {
            return true;
        }
        bitmap_put(&search->fitting, slot->place, false);
    }
    demand_note_tried(demand, search->pass->matchmaker->version, demand->lightest);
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
