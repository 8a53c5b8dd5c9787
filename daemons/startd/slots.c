#include "daemons/startd/slots.h"

#include <math.h>
#include <string.h>

#include "daemons/startd/description.h"
#include "daemons/startd/layout.h"
#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/job/job_id.h"

struct slots {
    struct daemon *daemon;
    struct hardware hardware;
    struct resources machine;
    bool binds_jobs;
    struct map by_name;
    double load;
    int64_t load_due_ms;
    bool is_withdrawn;
};

static void publish(const struct slot *slot, enum urgency urgency)
{
    if (!slot->all->is_withdrawn) {
        advertiser_update(slot->all->daemon->advertiser, slot->ad, urgency);
    }
}

static void set_activity(const struct slot *slot, const char *activity)
{
    classad_set_string(slot->ad, "Activity", activity);
    classad_set_integer(slot->ad, "EnteredCurrentActivity", clock_wall_s());
}

static void set_state(const struct slot *slot, const char *state)
{
    classad_set_string(slot->ad, "State", state);
    classad_set_integer(slot->ad, "EnteredCurrentState", clock_wall_s());
    set_activity(slot, "Idle");
}

/* A slot shows the machine's load in proportion to its cores. */
static void set_load(const struct slot *slot)
{
    const struct slots *all = slot->all;
    const double part =
        classad_real(slot->ad, "TotalSlotCpus", 0) / (double)all->machine.of[RESOURCE_CPUS];

    classad_set_real(slot->ad, "LoadAvg", round(100 * all->load * part) / 100);
    if (slot->parent == NULL) {
        classad_set_real(slot->ad, "TotalLoadAvg", all->load);
    }
}

/* Takes ownership of `ad`. */
static struct slot *add_slot(struct slots *all, struct classad *ad, const char *short_name,
                             const char *type, struct resources size)
{
    AUTO_FREE char *name = xasprintf("%s@%s", short_name, all->daemon->name);
    struct slot *slot = NEW(struct slot);

    *slot = (struct slot){ .ad = ad, .all = all, .free = size };
    classad_set_string(ad, "MyType", "Machine");
    classad_set_string(ad, "Name", name);
    classad_set_string(ad, "SlotType", type);
    resources_put_in_slot(size, ad);
    for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++) {
        classad_set_integer(ad, resource_names[kind].slot_total, size.of[kind]);
    }
    set_state(slot, "Unclaimed");
    map_put(&all->by_name, name, slot);
    return slot;
}

static void bind_cores(struct slot *slot)
{
    if (slot->all->binds_jobs) {
        AUTO_FREE char *cpus =
            hardware_bind(&slot->all->hardware, slot->free.of[RESOURCE_CPUS], &slot->binding);

        classad_set_string(slot->ad, "AssignedCpus", cpus);
    }
}

static int add_planned_slot(struct slots *all, const struct slot_plan *plan, int id,
                            struct error *error)
{
    AUTO_FREE char *short_name = xasprintf("slot%d", id);
    AUTO(classad) *ad = classad_copy(all->daemon->ad);

    /* First, so that a site's attribute cannot take the place of one of ours. */
    if (describe_policy(all->daemon->config, id, ad, error) < 0) {
        return -1;
    }

    struct slot *slot = add_slot(all, TAKE(ad), short_name,
                                 plan->is_partitionable ? "Partitionable" : "Static", plan->size);

    slot->is_partitionable = plan->is_partitionable;
    classad_set_string(slot->ad, "TargetType", "Job");
    classad_set_string(slot->ad, "StartdName", all->daemon->name);
    classad_set_integer(slot->ad, "SlotID", id);
    classad_set_integer(slot->ad, "SlotTypeID", plan->type);
    if (plan->is_partitionable) {
        classad_set_boolean(slot->ad, "PartitionableSlot", true);
        classad_set_integer(slot->ad, "NumDynamicSlots", 0);
    } else {
        bind_cores(slot);
    }
    return 0;
}

struct slots *slots_new(struct daemon *daemon, struct error *error)
{
    struct config *config = daemon->config;
    struct slots *all = NEW(struct slots);
    struct layout layout = { 0 };

    all->daemon = daemon;
    all->binds_jobs = config_boolean(config, "ASSIGN_CPU_AFFINITY");
    all->by_name.ignores_case = true;
    if (hardware_detect(&all->hardware, config_boolean(config, "COUNT_HYPERTHREAD_CPUS"), error) <
            0 ||
        description_resources(&daemon->site, &all->hardware, &all->machine, error) < 0 ||
        layout_read(config, all->machine, &layout, error) < 0) {
        return NULL;
    }
    describe_machine(daemon, &all->hardware, all->machine);
    for (size_t i = 0; i < layout.count; i++) {
        if (add_planned_slot(all, &layout.items[i], (int)i + 1, error) < 0) {
            return NULL;
        }
    }
    ARRAY_RELEASE(&layout);
    return all;
}

void slots_refresh(struct slots *slots)
{
    const int64_t now_ms = clock_steady_ms();

    if (now_ms < slots->load_due_ms) {
        return;
    }
    /* Half, so that the advertiser's own timer never comes just too early. */
    slots->load_due_ms =
        now_ms + 1000 * config_integer(slots->daemon->config, "UPDATE_INTERVAL") / 2;
    (void)getloadavg(&slots->load, 1);
    MAP_FOREACH(entry, &slots->by_name) {
        set_load(map_value(entry));
        publish(map_value(entry), ADVERTISE_SOON);
    }
}

void slots_withdraw(struct slots *slots)
{
    slots->is_withdrawn = true;
    MAP_FOREACH(entry, &slots->by_name) {
        advertiser_withdraw(slots->daemon->advertiser, ((struct slot *)map_value(entry))->ad);
    }
}

static void change_free(struct slot *parent, struct resources share, int sign)
{
    resources_add(&parent->free, share, sign);
    resources_put_in_slot(parent->free, parent->ad);
    classad_set_integer(parent->ad, "NumDynamicSlots",
                        parent->highest_number - (int64_t)parent->spare_numbers.count);
    publish(parent, ADVERTISE_NOW);
}

static struct slot *carve(struct slot *parent, struct resources share)
{
    const int64_t number = parent->spare_numbers.count > 0
                               ? parent->spare_numbers.items[--parent->spare_numbers.count]
                               : ++parent->highest_number;
    AUTO_FREE char *short_name = xasprintf(
        "slot%lld_%lld", (long long)classad_integer(parent->ad, "SlotID", 0), (long long)number);
    struct slot *slot = add_slot(parent->all, classad_new(), short_name, "Dynamic", share);

    slot->parent = parent;
    slot->number = number;
    classad_set_parent(slot->ad, parent->ad);
    classad_set(slot->ad, "ParentSlotName", classad_lookup(parent->ad, "Name"));
    classad_set_boolean(slot->ad, "DynamicSlot", true);
    classad_set_integer(slot->ad, "DSlotId", number);
    classad_hide(slot->ad, "PartitionableSlot");
    classad_hide(slot->ad, "NumDynamicSlots");
    set_load(slot);
    bind_cores(slot);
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
    map_remove(&slot->all->by_name, classad_string(slot->ad, "Name", ""));
    binding_release(&slot->binding);
    classad_unref(slot->ad);
    free(slot);
}

int slot_check_job(const struct slot *slot, const struct classad *job, struct error *error)
{
    struct resources share;

    if (!resources_share(slot->ad, job, &share)) {
        return error_set(error, "the job asks for more than the slot has");
    }
    if (!expr_holds(classad_lookup(slot->ad, "Requirements"), slot->ad, job)) {
        return error_set(error, "the slot's START does not hold for the job");
    }
    return classad_match(slot->ad, job)
               ? 0
               : error_set(error, "the job's requirements do not hold for the slot");
}

struct slot *slots_claim(struct slots *slots, const char *name, const struct classad *job,
                         const char *user, struct error *error)
{
    struct slot *slot = map_get(&slots->by_name, name);
    struct resources share;

    if (slot == NULL || slot->is_claimed || slots->is_withdrawn) {
        error_set(error, "the slot is taken or gone");
        return NULL;
    }
    if (slot_check_job(slot, job, error) < 0) {
        return NULL;
    }
    if (slot->is_partitionable && resources_share(slot->ad, job, &share)) {
        slot = carve(slot, share);
        if (slot_check_job(slot, job, error) < 0) {
            error_prefix(error,
                         "once carved to the job's request_cpus, request_memory and request_disk");
            uncarve(slot);
            return NULL;
        }
        change_free(slot->parent, share, -1);
    }
    slot->is_claimed = true;
    set_state(slot, "Claimed");
    classad_set_string(slot->ad, "RemoteOwner", user);
    classad_set_string(slot->ad, "RemoteUser", user);
    publish(slot, ADVERTISE_NOW);
    return slot;
}

void slot_set_client(struct slot *slot, const char *schedd_name)
{
    const char *at = strrchr(schedd_name, '@');

    classad_set_string(slot->ad, "RemoteScheddName", schedd_name);
    classad_set_string(slot->ad, "ClientMachine", at ? at + 1 : schedd_name);
}

void slot_set_job(struct slot *slot, const struct classad *job)
{
    if (job != NULL) {
        const struct job_id id = job_id_of(job);
        AUTO_FREE char *text = xasprintf("%d.%d", id.cluster, id.proc);

        classad_set_string(slot->ad, "JobId", text);
        classad_set_integer(slot->ad, "JobStart", clock_wall_s());
    } else {
        classad_inherit(slot->ad, "JobId");
        classad_inherit(slot->ad, "JobStart");
    }
    set_activity(slot, job ? "Busy" : "Idle");
    publish(slot, ADVERTISE_SOON);
}

void slot_release(struct slot *slot)
{
    struct slot *parent = slot->parent;
    const struct resources share = slot->free;

    if (parent != NULL) {
        advertiser_withdraw(slot->all->daemon->advertiser, slot->ad);
        uncarve(slot);
        change_free(parent, share, 1);
        return;
    }
    slot_set_job(slot, NULL);
    slot->is_claimed = false;
    set_state(slot, "Unclaimed");
    classad_remove(slot->ad, "RemoteOwner");
    classad_remove(slot->ad, "RemoteUser");
    classad_remove(slot->ad, "RemoteScheddName");
    classad_remove(slot->ad, "ClientMachine");
    publish(slot, ADVERTISE_NOW);
}
