/* claim.c - a claim as the core counts it, from its match until it is given back. */
#include "daemons/negotiator/market.h"
#include "lib/classad/evaluate.h"
#include "lib/job/accounting.h"

enum {
    /* About so many of a submitter's latest runs make up the typical one. */
    REMEMBERED_RUNS = 16
};

static struct usage usage_of(const struct claim *claim)
{
    return (struct usage){ .slots = 1,
                           .weight = claim->charge.weight,
                           .cpus = (double)claim->size.resources.of[RESOURCE_CPUS],
                           .gpus = (double)size_custom(&claim->size, "GPUs") };
}

static struct claim *claim_new(struct slot *slot, struct size size, struct charge charge)
{
    struct claim *claim = NEW(struct claim);

    *claim = (struct claim){ .slot = slot,
                             .size = size,
                             .charge = charge,
                             .run_began_ms = time_of(slot->matchmaker),
                             .run_limit_ms = NO_RUN_LIMIT };
    TAILQ_INSERT_TAIL(&slot->claims, claim, on_slot);
    TAILQ_INSERT_TAIL(&slot->matchmaker->claims, claim, all);
    charge_apply(&claim->charge, 1);
    submitter_use(charge.submitter, usage_of(claim), 1);
    return claim;
}

static void hold_slot(struct claim *claim, int sign)
{
    struct slot *slot = claim->slot;

    claim->holds_slot = sign > 0;
    resources_add(&slot->held, claim->size.resources, sign);
    slot->holder_count += sign;
    slot->custom_holder_count += claim->size.customs.count > 0 ? sign : 0;
}

struct claim *claim_match(struct demand *demand, struct slot *slot, struct size *size,
                          struct charge *charge)
{
    struct claim *claim = claim_new(slot, size_take(size), *charge);

    *charge = (struct charge){ 0 };
    claim->run_limit_ms = demand->run_limit_ms;
    claim->slot_version = slot->ad_version;
    hold_slot(claim, 1);
    slot_update_offer(slot);
    claim->demand = demand;
    TAILQ_INSERT_TAIL(&demand->matches, claim, on_demand);
    demand->match_count++;
    demand_recount(demand);
    return claim;
}

struct claim *claim_restore(struct matchmaker *matchmaker, const struct classad *ad,
                            double unseen_s, void *data)
{
    const char *name = classad_string(ad, "ParentSlotName", classad_string(ad, "Name", ""));
    struct submitter *submitter =
        submitter_ref(&matchmaker->shares, classad_string(ad, "Submitter", ""));
    struct claim *claim = claim_new(
        slot_named(matchmaker, name), size_of_slot(ad),
        charge_new(submitter, accounting_weight(ad), classad_string(ad, "ConcurrencyLimits", "")));

    claim->data = data;
    submitter_use_belatedly(submitter, usage_of(claim), unseen_s);
    submitter_unref(submitter);
    return claim;
}

void claim_release_slot(struct claim *claim)
{
    if (claim->holds_slot) {
        hold_slot(claim, -1);
        slot_relist(claim->slot);
    }
}

void claim_release_demand(struct claim *claim)
{
    struct demand *demand = TAKE(claim->demand);

    if (demand != NULL) {
        TAILQ_REMOVE(&demand->matches, claim, on_demand);
        demand->match_count--;
        demand_recount(demand);
    }
}

bool claim_is_stale(const struct claim *claim)
{
    return claim->holds_slot && claim->slot->ad_version != claim->slot_version;
}

void *claim_refuse(struct claim *claim)
{
    if (claim->demand == NULL) {
        return NULL;
    }
    if (claim->slot->place != NO_PLACE) {
        bitmap_put(&claim->demand->refusers, claim->slot->place, true);
    }
    return claim->demand->data;
}

static void learn_from_run(const struct claim *claim, int64_t ended_ms)
{
    int64_t *typical_ms = &claim->charge.submitter->typical_run_ms;
    const int64_t ran_ms = ended_ms - claim->run_began_ms;

    if (claim->own_slot != NULL && ran_ms > 0) {
        *typical_ms += (ran_ms - *typical_ms) / (*typical_ms == 0 ? 1 : REMEMBERED_RUNS);
    }
}

static void set_leaving(struct claim *claim, bool is_leaving)
{
    claim->charge.submitter->leaving += (is_leaving - claim->is_leaving) * claim->charge.weight;
    claim->is_leaving = is_leaving;
}

void claim_note_run(struct claim *claim, const char *slot_name, int64_t began_ms, int64_t limit_ms)
{
    struct submitter *submitter = claim->charge.submitter;

    if (claim->own_slot != NULL && began_ms > submitter->reused_ms) {
        submitter->reused_ms = began_ms;
    }
    learn_from_run(claim, began_ms);
    set_leaving(claim, claim->evicted_for != NULL);
    free(claim->own_slot);
    claim->own_slot = xstrdup(slot_name);
    claim->run_began_ms = began_ms;
    claim->run_limit_ms = limit_ms;
}

void claim_forget_recall(struct claim *claim)
{
    claim->is_recalled = false;
}

const char *claim_slot_name(const struct claim *claim)
{
    return claim->own_slot ?: claim->slot->name;
}

const struct submitter *claim_submitter(const struct claim *claim)
{
    return claim->charge.submitter;
}

void claim_evict_for(struct claim *claim, struct reservation *reservation)
{
    if (claim->evicted_for != NULL) {
        claim->evicted_for->victim_count--;
    }
    if (reservation != NULL) {
        reservation->victim_count++;
    }
    claim->evicted_for = reservation;
    set_leaving(claim, reservation != NULL || claim_ad(claim) == NULL);
}

struct classad *claim_ad(const struct claim *claim)
{
    const struct slot *own =
        claim->own_slot ? map_get(&claim->slot->matchmaker->slots, claim->own_slot) : NULL;

    return own && !own->is_unclaimed ? own->ad : NULL;
}

void claim_free(struct claim *claim)
{
    struct slot *slot = claim->slot;

    learn_from_run(claim, time_of(slot->matchmaker));
    claim_release_slot(claim);
    claim_release_demand(claim);
    claim_evict_for(claim, NULL);
    set_leaving(claim, false);
    submitter_use(claim->charge.submitter, usage_of(claim), -1);
    charge_apply(&claim->charge, -1);
    TAILQ_REMOVE(&slot->claims, claim, on_slot);
    TAILQ_REMOVE(&slot->matchmaker->claims, claim, all);
    slot_free_if_unused(slot);
    charge_release(&claim->charge);
    size_release(&claim->size);
    free(claim->own_slot);
    free(claim);
}
