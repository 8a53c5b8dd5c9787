#include "tools/condor_dashboard/fleet.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/report/constraint.h"

const char *const stuff_attributes[STUFF_COUNT] = { "Cpus", "Memory", "GPUs" };

static const char *const whole_attributes[STUFF_COUNT] = { "TotalSlotCpus", "TotalSlotMemory",
                                                           "TotalSlotGPUs" };

#define PROJECTION                                                                                 \
    "Name,StartdName,Machine,State,Activity,Cpus,Memory,GPUs,AccountingGroup,RemoteUser,JobId,"    \
    "JobStart,RemoteScheddName,MemoryUsage,CpusUsage"

const char *slot_user(const struct classad *slot)
{
    return classad_string(slot, "AccountingGroup", classad_string(slot, "RemoteUser", ""));
}

static const char *machine_name(const struct classad *slot)
{
    return classad_string(slot, "StartdName", classad_string(slot, "Machine", ""));
}

static const char *trouble_of(const struct classad *slot)
{
    if (classad_boolean(slot, "SetAside", false)) {
        return "set aside";
    }
    if (classad_boolean(slot, "Draining", false)) {
        return "draining";
    }
    return text_equal(classad_string(slot, "State", ""), "Owner") ? "owner" : NULL;
}

static void add_slot(struct fleet *fleet, const struct classad *slot)
{
    struct machine *machine = map_get(&fleet->by_name, machine_name(slot));
    const bool is_claimed = *slot_user(slot) != '\0';

    if (machine == NULL) {
        machine = NEW(struct machine);
        machine->name = machine_name(slot);
        map_put(&fleet->by_name, machine->name, machine);
        ARRAY_PUSH(&fleet->machines, machine);
    }
    for (enum stuff stuff = 0; stuff < STUFF_COUNT; stuff++) {
        const double left = fmax(classad_real(slot, stuff_attributes[stuff], 0), 0);
        const double all = fmax(classad_real(slot, whole_attributes[stuff], 0), left);
        const double claimed = is_claimed ? all : all - left;

        machine->amounts.all[stuff] += all;
        machine->amounts.claimed[stuff] += claimed;
        fleet->amounts.all[stuff] += all;
        fleet->amounts.claimed[stuff] += claimed;
    }
    machine->trouble = machine->trouble ?: trouble_of(slot);
    if (is_claimed) {
        ARRAY_PUSH(&machine->claims, slot);
    } else {
        fleet->free_weight += classad_real(slot, "SlotWeight", classad_real(slot, "Cpus", 0));
    }
}

static int compare_machines(const void *left, const void *right)
{
    return strverscmp((*(struct machine *const *)left)->name,
                      (*(struct machine *const *)right)->name);
}

int fleet_fetch(struct visit *visit, struct fleet *fleet, struct error *error)
{
    AUTO(expr) *constraint = NULL;

    if (constraint_narrow(&constraint, "DynamicSlot =!= true", error) < 0 ||
        visit_collect(visit, "Machine",
                      PROJECTION
                      ",TotalSlotCpus,TotalSlotMemory,TotalSlotGPUs,SlotWeight,SetAside,Draining",
                      constraint, &fleet->ads, error) < 0) {
        return -1;
    }
    ARRAY_FOREACH(slot, &fleet->ads) {
        add_slot(fleet, *slot);
    }
    if (fleet->machines.count > 1) {
        qsort(fleet->machines.items, fleet->machines.count, sizeof(struct machine *),
              compare_machines);
    }
    return 0;
}

int fleet_fetch_claims(struct visit *visit, struct fleet *fleet, size_t first, size_t most,
                       struct error *error)
{
    AUTO(expr) *constraint = NULL;
    AUTO_STRINGS names = { 0 };
    AUTO_AD_LIST slots = { 0 };

    for (size_t i = first; i < MIN(first + most, fleet->machines.count); i++) {
        strings_add(&names, fleet->machines.items[i]->name);
    }
    if (names.count > 0 &&
        (constraint_narrow(&constraint, "DynamicSlot =?= true", error) < 0 ||
         constraint_narrow_to_names(&constraint, "StartdName == $", &names, error) < 0 ||
         visit_collect(visit, "Machine", PROJECTION, constraint, &slots, error) < 0)) {
        return -1;
    }
    ARRAY_FOREACH(slot, &slots) {
        struct machine *machine = map_get(&fleet->by_name, machine_name(*slot));

        if (machine != NULL) {
            ARRAY_PUSH(&fleet->ads, classad_ref(*slot));
            ARRAY_PUSH(&machine->claims, *slot);
        }
    }
    return 0;
}

void fleet_release(struct fleet *fleet)
{
    ARRAY_FOREACH(machine, &fleet->machines) {
        ARRAY_RELEASE(&(*machine)->claims);
        free(*machine);
    }
    ARRAY_RELEASE(&fleet->machines);
    map_release(&fleet->by_name);
    ad_list_release(&fleet->ads);
}
