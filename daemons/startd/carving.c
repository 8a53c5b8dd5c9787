/* carving.c - giving slots, and shares of slots, to jobs. */
#include <sys/param.h>

#include "daemons/startd/slots.h"
#include "lib/classad/evaluate.h"

void slot_show_free(const struct slot *slot)
{
    struct resources free = slot->free;

    if (slot->is_partitionable) {
        free.of[RESOURCE_MEMORY] = MAX(0, free.of[RESOURCE_MEMORY] - slot->excess_mib);
        classad_set_integer(slot->ad, "NumDynamicSlots",
                            slot->highest_number - (int64_t)slot->spare_numbers.count);
    }
    resources_put_in_slot(free, slot->ad);
    holdings_show_free(&slot->all->inventory, slot->is_partitionable ? &slot->spare : &slot->owned,
                       slot->ad);
}

static struct slot *carve(struct slot *parent, const struct classad *job)
{
    const struct inventory *inventory = &parent->all->inventory;
    const int64_t number = parent->spare_numbers.count > 0
                               ? parent->spare_numbers.items[--parent->spare_numbers.count]
                               : ++parent->highest_number;
    AUTO_FREE char *short_name = xasprintf("slot%d_%lld", parent->id, (long long)number);
    struct holdings owned = holdings_empty(inventory);
    AUTO_CUSTOM_SHARES customs = { 0 };
    struct resources share = { { 0 } };

    (void)resources_share(parent->ad, job, &share);
    (void)custom_shares_choose(parent->ad, job, &customs);
    resources_add(&parent->free, share, -1);
    holdings_move(inventory, &customs, &parent->spare, &owned);
    slot_show_free(parent);

    struct slot *slot = slots_add(parent->all, parent, short_name, share, owned);

    slot->id = parent->id;
    slot->type = parent->type;
    slot->number = number;
    classad_set_string(slot->ad, "SlotType", "Dynamic");
    classad_set(slot->ad, "ParentSlotName", classad_lookup(parent->ad, "Name"));
    classad_set_integer(slot->ad, "ParentSlotId", parent->id);
    classad_set_boolean(slot->ad, "DynamicSlot", true);
    classad_set_integer(slot->ad, "DSlotId", number);
    classad_hide(slot->ad, "PartitionableSlot");
    classad_hide(slot->ad, "NumDynamicSlots");
    rollup_hide(slot);
    slot_place(slot);
    return slot;
}

static void uncarve(struct slot *slot)
{
    struct slot *parent = slot->parent;

    ARRAY_PUSH(&parent->spare_numbers, slot->number);
    if ((int64_t)parent->spare_numbers.count == parent->highest_number) {
        parent->spare_numbers.count = 0;
        parent->highest_number = 0;
    }
    resources_add(&parent->free, slot->free, 1);
    holdings_give_back(&slot->owned, &parent->spare);
    slot_show_free(parent);

    map_remove(&slot->all->by_name, classad_string(slot->ad, "Name", ""));
    placement_release(slot->all->placement, slot->threads);
    holdings_release(&slot->owned);
    classad_unref(slot->latched);
    classad_unref(slot->ad);
    free(slot);
}

int slot_check_job(const struct slot *slot, const struct classad *job, struct error *error)
{
    struct resources share;

    if (!resources_share(slot->ad, job, &share) || !custom_shares_choose(slot->ad, job, NULL)) {
        return error_set(error, "the job asks for more than the slot has");
    }
    if (!expr_holds(classad_lookup(slot->ad, "Requirements"), slot->ad, job)) {
        return error_set(error, classad_boolean(slot->ad, "Draining", false)
                                    ? "the machine is being drained"
                                    : "the slot's START does not hold for the job");
    }
    return expr_holds(classad_lookup(job, "Requirements"), job, slot->ad)
               ? 0
               : error_set(error, "the job's requirements do not hold for the slot");
}

struct slot *slots_claim(struct slots *slots, const char *name, const struct classad *job,
                         struct error *error)
{
    struct slot *slot = map_get(&slots->by_name, name);

    if (slot == NULL || slot->tenancy.claim != NULL || slots->is_withdrawn) {
        error_set(error, "the slot is taken or gone");
        return NULL;
    }
    if (classad_boolean(slot->ad, "SetAside", false)) {
        error_set(error, "the machine is set aside as broken");
        return NULL;
    }
    if (slot_check_job(slot, job, error) < 0) {
        return NULL;
    }
    if (!slot->is_partitionable) {
        return slot;
    }
    slot = carve(slot, job);
    if (slot_check_job(slot, job, error) < 0) {
        error_prefix(error,
                     "once carved to the job's request_cpus, request_memory and request_disk");
        uncarve(slot);
        return NULL;
    }
    slot_publish(slot->parent, ADVERTISE_NOW);
    return slot;
}

void slot_merge_back(struct slot *slot)
{
    const struct slot *parent = slot->parent;

    advertiser_withdraw(slot->all->daemon->advertiser, slot->ad);
    uncarve(slot);
    slot_publish(parent, ADVERTISE_NOW);
}

void slot_note_memory(struct slot *slot, int64_t used_mib)
{
    const int64_t excess_mib = MAX(0, used_mib - slot->free.of[RESOURCE_MEMORY]);

    if (slot->parent != NULL && excess_mib != slot->excess_mib) {
        slot->parent->excess_mib += excess_mib - slot->excess_mib;
        slot->excess_mib = excess_mib;
        slot_show_free(slot->parent);
        slot_publish(slot->parent, ADVERTISE_NOW);
    }
}

bool slot_is_overcommitted(const struct slot *slot)
{
    const struct slot *parent = slot->parent;

    return parent != NULL && parent->excess_mib > parent->free.of[RESOURCE_MEMORY];
}
