/* slot.c - keeping what each slot has to give true, in the indexes too. */
#include "daemons/negotiator/market.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/accounting.h"
#include "lib/job/full_size.h"

struct slot *slot_named(struct matchmaker *matchmaker, const char *name)
{
    struct slot *slot = map_get(&matchmaker->slots, name);

    if (slot == NULL) {
        slot = NEW(struct slot);
        *slot = (struct slot){ .matchmaker = matchmaker, .place = NO_PLACE };
        TAILQ_INIT(&slot->claims);
        TAILQ_INIT(&slot->reservations);
        slot->name = map_add(&matchmaker->slots, name, slot);
    }
    return slot;
}

void slot_free_if_unused(struct slot *slot)
{
    if (slot->ad == NULL && TAILQ_EMPTY(&slot->claims)) {
        map_remove(&slot->matchmaker->slots, slot->name);
        free(slot);
    }
}

static void set_listed(struct slot *slot, bool is_listed)
{
    struct matchmaker *matchmaker = slot->matchmaker;

    if (is_listed == bitmap_has(&matchmaker->listed, slot->place)) {
        return;
    }
    if (is_listed) {
        slot->version = ++matchmaker->version;
        TAILQ_INSERT_TAIL(&matchmaker->by_version, slot, by_version);
    } else {
        TAILQ_REMOVE(&matchmaker->by_version, slot, by_version);
    }
    bitmap_put(&matchmaker->listed, slot->place, is_listed);
}

static struct classad *make_offer(const struct slot *slot)
{
    if (slot->holder_count == 0) {
        return classad_ref(slot->ad);
    }

    struct classad *offer = classad_new();
    struct resources left = resources_of_slot(slot->ad);

    classad_set_parent(offer, slot->ad);
    resources_add(&left, slot->held, -1);
    resources_put_in_slot(left, offer);
    for (const struct claim *claim = TAILQ_FIRST(&slot->claims);
         slot->custom_holder_count > 0 && claim != NULL; claim = TAILQ_NEXT(claim, on_slot)) {
        if (claim->holds_slot) {
            custom_shares_withhold(&claim->size.customs, offer);
        }
    }
    return offer;
}

void slot_update_offer(struct slot *slot)
{
    struct matchmaker *matchmaker = slot->matchmaker;

    if (slot->place == NO_PLACE) {
        return;
    }
    classad_unref(slot->offer);
    slot->offer = make_offer(slot);
    slot->stamp++;
    match_index_update(matchmaker->offers, slot->place, slot->offer);

    const int64_t cpus = classad_integer(slot->offer, "Cpus", 0);
    const bool is_listed =
        cpus > 0 && slot->is_unclaimed && !bitmap_has(&matchmaker->set_aside, slot->place);

    set_listed(slot, is_listed);
    bitmap_put(&matchmaker->vacant, slot->place,
               is_listed && cpus == classad_integer(slot->whole, "Cpus", 0));
}

void slot_relist(struct slot *slot)
{
    if (slot->place != NO_PLACE) {
        set_listed(slot, false);
        slot_update_offer(slot);
    }
}

static void set_weight(struct slot *slot, double weight)
{
    slot->matchmaker->pool_weight += weight - slot->weight;
    slot->weight = weight;
}

static void leave_indexes(struct slot *slot)
{
    struct matchmaker *matchmaker = slot->matchmaker;

    if (slot->place == NO_PLACE) {
        return;
    }
    while (!TAILQ_EMPTY(&slot->reservations)) {
        reservation_free(TAILQ_FIRST(&slot->reservations));
    }
    set_listed(slot, false);
    set_weight(slot, 0);
    bitmap_put(&matchmaker->vacant, slot->place, false);
    bitmap_put(&matchmaker->set_aside, slot->place, false);
    bitmap_put(&matchmaker->choosy, slot->place, false);
    match_index_remove(matchmaker->offers, slot->place);
    match_index_remove(matchmaker->wholes, slot->place);
    classad_unref(TAKE(slot->offer));
    classad_unref(TAKE(slot->whole));
    slot->place = NO_PLACE;
}

static void enter_indexes(struct slot *slot)
{
    const size_t place = match_index_add(slot->matchmaker->wholes, slot->ad, slot);

    slot->place = match_index_add(slot->matchmaker->offers, slot->ad, slot);
    ASSERT(place == slot->place);
}

bool slot_changed(struct slot *slot)
{
    struct matchmaker *matchmaker = slot->matchmaker;
    const char *state = classad_string(slot->ad, "State", "");
    const struct expr *rank = classad_lookup(slot->ad, "Rank");
    struct value constant;

    if (classad_boolean(slot->ad, "DynamicSlot", false)) {
        leave_indexes(slot);
        return false;
    }
    if (slot->place == NO_PLACE) {
        enter_indexes(slot);
    }
    slot->is_partitionable = classad_boolean(slot->ad, "PartitionableSlot", false);
    /* In the states Owner and Drained, it is for the slot's requirements to say. */
    slot->is_unclaimed = text_equal(state, "Unclaimed") || text_equal(state, "Owner") ||
                         text_equal(state, "Drained");
    classad_unref(slot->whole);
    slot->whole = slot_at_full_size(slot->ad);
    match_index_update(matchmaker->wholes, slot->place, slot->whole);
    set_weight(slot, accounting_weight(slot->whole));
    bitmap_put(&matchmaker->set_aside, slot->place, classad_boolean(slot->ad, "SetAside", false));
    bitmap_put(&matchmaker->choosy, slot->place, rank && !expr_is_literal(rank, &constant));
    slot_relist(slot);
    slot->ad_version = ++matchmaker->ad_version;
    return bitmap_has(&matchmaker->listed, slot->place);
}

struct slot *slot_new(struct matchmaker *matchmaker, struct classad *ad)
{
    struct slot *slot = slot_named(matchmaker, classad_string(ad, "Name", ""));

    ASSERT(slot->ad == NULL);
    slot->ad = classad_ref(ad);
    matchmaker->slot_count++;
    return slot;
}

void slot_free(struct slot *slot)
{
    leave_indexes(slot);
    slot->matchmaker->slot_count--;
    classad_unref(TAKE(slot->ad));
    slot_free_if_unused(slot);
}
