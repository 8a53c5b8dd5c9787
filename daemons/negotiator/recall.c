/* recall.c - which claims may not be used for another job.
 *
 * Nobody knows whose job will end first, so every claim that somebody has a better right to is
 * recalled. One too many costs only a match: its slot goes to whoever is next, maybe the same. */
#include "daemons/negotiator/market.h"
#include "lib/base/text.h"
#include "lib/job/accounting.h"

enum {
    /* How long a submitter's own later jobs may keep their first one waiting. */
    OVERTAKING_MS = 1000
};

/* True if the claim is of a kind that the schedd would give to the demand's jobs by itself. */
static bool serves(const struct claim *claim, const struct demand *demand)
{
    const struct slot *slot = claim->slot;
    const bool is_alike = size_is_like(&claim->size, &demand->usual_size);

    return (is_alike || !slot->is_partitionable) && bitmap_has(&demand->eligible, slot->place) &&
           text_equal(demand->has_limits ? accounting_limits(demand->ad, slot->ad) : "",
                      claim->charge.limits);
}

/* `suitor` may be NULL. */
static bool has_better_right(const struct demand *suitor, const struct claim *claim)
{
    const struct charge *charge = &claim->charge;

    if (suitor == NULL) {
        return false;
    }
    if (suitor->submitter != charge->submitter) {
        return submitter_precedes(suitor->submitter, 0, charge->submitter, -charge->weight) &&
               !(suitor->submitter->group != charge->submitter->group &&
                 submitter_is_owed_more(charge->submitter, suitor->submitter));
    }
    /* A schedd has more reasons to pass a job over than we know of, but then it runs others. */
    return time_of(suitor->matchmaker) - suitor->led_since_ms >= OVERTAKING_MS &&
           (suitor->submitter->reused_ms > suitor->led_since_ms || !serves(claim, suitor));
}

static bool is_overdrawn(const struct share *share)
{
    return share->taken > share->capacity + WEIGHT_EPSILON;
}

static bool is_wanted_back(const struct claim *claim)
{
    if (!TAILQ_EMPTY(&claim->slot->reservations) || has_better_right(claim->slot->suitor, claim)) {
        return true;
    }
    ARRAY_FOREACH(portion, &claim->charge.portions) {
        for (const struct share *share = portion->share; share != NULL; share = share->parent) {
            if (is_overdrawn(share) || has_better_right(share->suitor, claim)) {
                return true;
            }
        }
    }
    return false;
}

static void tell_eviction(const struct listener *listener, struct claim *claim)
{
    const struct reservation *reservation = claim->evicted_for;
    const struct eviction eviction = {
        .slot_ad = claim_ad(claim),
        .submitter = reservation ? reservation->demand->submitter->share.name : NULL,
        .rank = reservation ? reservation->rank : 0,
        .is_by_rank = claim->is_evicted_by_rank,
    };

    if (eviction.slot_ad != NULL) {
        claim->is_evicted = reservation != NULL;
        listener->evicted(claim->data, &eviction, listener->context);
    }
}

static bool is_contested(const struct share *share)
{
    return share != NULL &&
           (share->suitor != NULL || is_overdrawn(share) || is_contested(share->parent));
}

static bool has_contested_share(const struct shares *shares)
{
    const struct submitter *submitter = NULL;
    bool is_any = false;

    TAILQ_FOREACH(submitter, &shares->active, among_active) {
        is_any |= is_contested(&submitter->share);
    }
    MAP_FOREACH(limit, &shares->limits) {
        is_any |= is_contested(map_value(limit));
    }
    return is_any;
}

void review_claims(const struct pass *pass, bool has_wanted_slots)
{
    struct matchmaker *matchmaker = pass->matchmaker;
    const struct listener *listener = pass->listener;
    struct claim *claim = NULL;

    if (!has_wanted_slots && !matchmaker->has_marked_claims &&
        TAILQ_EMPTY(&matchmaker->reservations) && !has_contested_share(&matchmaker->shares)) {
        return;
    }
    matchmaker->has_marked_claims = false;
    TAILQ_FOREACH(claim, &matchmaker->claims, all) {
        /* Until its schedd has it, there is nobody to tell. */
        if (claim->own_slot != NULL && is_wanted_back(claim) != claim->is_recalled) {
            claim->is_recalled = !claim->is_recalled;
            listener->recalled(claim->data, claim->is_recalled, listener->context);
        }
        if (claim->is_evicted != (claim->evicted_for != NULL)) {
            tell_eviction(listener, claim);
        }
        matchmaker->has_marked_claims |= claim->is_recalled || claim->is_evicted;
    }
}
