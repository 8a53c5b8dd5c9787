#include "daemons/startd/slots.h"

#include "daemons/startd/description.h"
#include "daemons/startd/layout.h"
#include "lib/classad/evaluate.h"

void slot_publish(const struct slot *slot, enum urgency urgency)
{
    struct advertiser *advertiser = slot->all->daemon->advertiser;

    if (advertiser != NULL && !slot->all->is_withdrawn) {
        advertiser_update(advertiser, slot->ad, urgency);
    }
}

void slots_withdraw(struct slots *slots)
{
    slots->is_withdrawn = true;
    MAP_FOREACH(entry, &slots->by_name) {
        advertiser_withdraw(slots->daemon->advertiser, ((struct slot *)map_value(entry))->ad);
    }
}

struct slot *slots_add(struct slots *slots, struct slot *parent, const char *short_name,
                       struct resources size, struct holdings owned)
{
    AUTO_FREE char *name = xasprintf("%s@%s", short_name, slots->daemon->name);
    struct slot *slot = NEW(struct slot);

    *slot = (struct slot){ .ad = classad_new(),
                           .all = slots,
                           .parent = parent,
                           .free = size,
                           .owned = owned,
                           .standing.state = STATE_UNCLAIMED };
    classad_set_parent(slot->ad, parent ? parent->ad : NULL);
    classad_set_string(slot->ad, "MyType", "Machine");
    classad_set_string(slot->ad, "Name", name);
    for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++) {
        classad_set_integer(slot->ad, resource_names[kind].slot_total, size.of[kind]);
    }
    slot_show_free(slot);
    holdings_show_owned(slots->daemon->config, &slots->inventory, &slot->owned, slot->ad);
    (void)tenancy_show_standing(slot);
    map_put(&slots->by_name, name, slot);
    return slot;
}

static void bind_to(struct slot *slot, hwloc_bitmap_t threads)
{
    AUTO_FREE char *cpus = placement_list_threads(threads);
    AUTO_FREE char *nodes = placement_list_nodes(slot->all->placement, threads);

    slot->threads = threads;
    classad_set_string(slot->ad, "AssignedCpus", cpus);
    classad_set_string(slot->ad, "AssignedMemoryNodes", nodes);
}

void slot_place(struct slot *slot)
{
    const bool is_pinned = (slot->parent ? slot->parent : slot)->threads != NULL;

    if (slot->all->places_all && !is_pinned && !slot->is_partitionable) {
        AUTO_FREE char *near = holdings_local_cpus(&slot->owned);

        bind_to(slot, placement_take(slot->all->placement, slot->free.of[RESOURCE_CPUS], near));
    }
}

static int pin(struct slot *slot, struct error *error)
{
    struct config *config = slot->all->daemon->config;
    AUTO_FREE char *knob = xasprintf("SLOT%d_CPU_AFFINITY", slot->id);
    const char *list =
        config_boolean(config, "ENFORCE_CPU_AFFINITY") ? config_text(config, knob) : NULL;
    hwloc_bitmap_t threads = list ? placement_take_named(slot->all->placement, list, error) : NULL;

    if (threads != NULL) {
        bind_to(slot, threads);
    }
    return list == NULL || threads != NULL
               ? 0
               : error_prefix(error, "%s: %s", config_source(config, knob), knob);
}

static int add_planned_slot(struct slots *slots, const struct slot_plan *plan, int id,
                            struct error *error)
{
    AUTO_FREE char *short_name = xasprintf("slot%d", id);
    struct slot *slot =
        slots_add(slots, NULL, short_name, plan->size, holdings_copy(&plan->holdings));

    slot->id = id;
    slot->type = plan->type;
    classad_set_string(slot->ad, "SlotType", plan->is_partitionable ? "Partitionable" : "Static");
    classad_set_string(slot->ad, "TargetType", "Job");
    classad_set_string(slot->ad, "StartdName", slots->daemon->name);
    classad_set_integer(slot->ad, "SlotID", id);
    classad_set_integer(slot->ad, "SlotTypeID", plan->type);
    classad_set_real(slot->ad, "CurrentRank", 0);
    classad_set_boolean(slot->ad, "AcceptedWhileDraining", false);
    if (plan->is_partitionable) {
        slot->is_partitionable = true;
        slot->spare = holdings_copy(&plan->holdings);
        classad_set_boolean(slot->ad, "PartitionableSlot", true);
        slot_show_free(slot);
    }
    return pin(slot, error);
}

/* Slots with devices choose their cores before those that can do with any. */
static void place_static_slots(const struct slots *slots)
{
    MAP_FOREACH(entry, &slots->by_name) {
        AUTO_FREE char *near = holdings_local_cpus(&((struct slot *)map_value(entry))->owned);

        if (near != NULL) {
            slot_place(map_value(entry));
        }
    }
    MAP_FOREACH(entry, &slots->by_name) {
        slot_place(map_value(entry));
    }
}

struct slots *slots_new(struct daemon *daemon, struct error *error)
{
    struct config *config = daemon->config;
    const bool counts_threads = config_boolean(config, "COUNT_HYPERTHREAD_CPUS");
    struct slots *slots = NEW(struct slots);
    struct layout layout = { 0 };

    slots->daemon = daemon;
    slots->places_all = config_boolean(config, "ASSIGN_CPU_AFFINITY");
    slots->by_name.ignores_case = true;
    if (hardware_detect(&slots->hardware, counts_threads, error) < 0 ||
        description_measure(slots, error) < 0 ||
        inventory_read(config, &slots->inventory, error) < 0 ||
        layout_read(config, slots->machine, &slots->inventory, &layout, error) < 0) {
        return NULL;
    }
    slots->placement = placement_new(slots->hardware.topology, counts_threads);
    for (size_t i = 0; i < layout.count; i++) {
        if (add_planned_slot(slots, &layout.items[i], (int)i + 1, error) < 0) {
            return NULL;
        }
    }
    place_static_slots(slots);
    layout_release(&layout);
    return slots;
}

static void resize_disk(struct slot *slot, int64_t size_kib)
{
    const char *total = resource_names[RESOURCE_DISK].slot_total;

    slot->free.of[RESOURCE_DISK] += size_kib - classad_integer(slot->ad, total, 0);
    classad_set_integer(slot->ad, total, size_kib);
}

bool slots_grow_disk(struct slots *slots)
{
    struct resources machine = slots->machine;
    struct layout layout = { 0 };
    struct disk_room room;
    struct error ignored;

    if (description_measure_disk(slots->daemon, &room, &ignored) < 0 ||
        room.jobs_kib <= 2 * slots->disk.jobs_kib) {
        return false;
    }
    machine.of[RESOURCE_DISK] = room.jobs_kib;
    if (layout_read(slots->daemon->config, machine, &slots->inventory, &layout, &ignored) < 0) {
        return false;
    }
    slots->machine = machine;
    slots->disk = room;
    MAP_FOREACH(entry, &slots->by_name) {
        struct slot *slot = map_value(entry);

        if (slot->parent == NULL) {
            resize_disk(slot, layout.items[slot->id - 1].size.of[RESOURCE_DISK]);
        }
    }
    layout_release(&layout);
    return true;
}
