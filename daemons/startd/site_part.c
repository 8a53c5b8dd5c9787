/* site_part.c - the part of slots' ads that a reconfiguration, a cron job or a drain can change. */
#include "daemons/startd/description.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

struct overlay {
    int slot_id;
    struct classad *ad;
};

static bool is_chosen(const struct slot *slot, const struct classad *overlay)
{
    const struct expr *constraint = classad_lookup(overlay, "SlotMergeConstraint");
    const char *name = classad_string(overlay, "SlotName", classad_string(overlay, "Name", NULL));

    if (constraint != NULL) {
        return expr_holds(constraint, NULL, slot->ad);
    }
    if (name != NULL) {
        return text_after_nocase(classad_string(slot->ad, "Name", ""), name) != NULL;
    }
    if (classad_lookup(overlay, "SlotTypeId") != NULL) {
        return classad_integer(overlay, "SlotTypeId", -1) == slot->type;
    }
    return classad_integer(overlay, "SlotId", slot->id) == slot->id;
}

static bool is_selective(const struct overlay *overlay)
{
    static const char *const selectors[] = { "SlotMergeConstraint", "SlotName", "Name",
                                             "SlotTypeId", "SlotId" };
    bool has_selector = false;

    for (size_t i = 0; i < COUNT_OF(selectors); i++) {
        has_selector |= classad_lookup(overlay->ad, selectors[i]) != NULL;
    }
    return has_selector;
}

/* What is said of some slots goes over what is said of all. */
static void add_overlays(const struct slot *slot, bool takes_selective, struct classad *ad)
{
    MAP_FOREACH(entry, &slot->all->overlays) {
        const struct overlay *overlay = map_value(entry);

        if (is_selective(overlay) == takes_selective && is_chosen(slot, overlay->ad) &&
            (overlay->slot_id == 0 || overlay->slot_id == slot->id)) {
            classad_update(ad, overlay->ad);
        }
    }
}

static void show_site_part(struct slot *slot)
{
    AUTO(classad) *wanted = classad_copy(slot->configured);
    AUTO(classad) *before = slot->site ? slot->site : classad_new();

    add_overlays(slot, false, wanted);
    add_overlays(slot, true, wanted);
    if (slot->all->drain_overlay != NULL) {
        classad_update(wanted, slot->all->drain_overlay);
    }
    classad_remove(wanted, "SlotMergeConstraint");
    classad_remove(wanted, "SlotName");

    /* What the slot has from elsewhere is the startd's own, and no site can take its place. */
    slot->site = classad_new();
    CLASSAD_FOREACH(attribute, wanted, CLASSAD_WHOLE) {
        if (classad_lookup(before, attribute.name) || !classad_lookup(slot->ad, attribute.name)) {
            classad_set(slot->site, attribute.name, attribute.expr);
        }
    }

    AUTO(classad) *changes = classad_difference(before, slot->site);

    classad_update(slot->ad, changes);
    if (classad_own_count(changes) > 0) {
        slot_publish(slot, ADVERTISE_NOW);
    }
}

static void show_site_parts(const struct slots *slots)
{
    MAP_FOREACH(entry, &slots->by_name) {
        struct slot *slot = map_value(entry);

        if (slot->parent == NULL) {
            show_site_part(slot);
        }
    }
}

void slots_overlay(struct slots *slots, const char *key, int slot_id, const struct classad *ad)
{
    AUTO_FREE struct overlay *old = map_remove(&slots->overlays, key);

    if (old != NULL) {
        classad_unref(old->ad);
    }
    if (ad != NULL) {
        struct overlay *overlay = NEW(struct overlay);

        *overlay = (struct overlay){ slot_id, classad_flatten(ad) };
        map_put(&slots->overlays, key, overlay);
    }
    show_site_parts(slots);
}

void slots_overlay_drain(struct slots *slots, struct classad *ad)
{
    classad_unref(slots->drain_overlay);
    slots->drain_overlay = classad_ref(ad);
    show_site_parts(slots);
}

int slots_check_config(const struct slots *slots, struct config *config, struct error *error)
{
    int status = 0;

    MAP_FOREACH(entry, &slots->by_name) {
        const struct slot *slot = map_value(entry);
        AUTO(classad) *scratch = classad_new();
        struct rules rules = { 0 };

        if (slot->parent == NULL && status == 0) {
            status = describe_policy(config, slot, scratch, &rules, error);
        }
        rules_release(&rules);
    }
    return status;
}

void slots_configure(struct slots *slots)
{
    struct config *config = slots->daemon->config;
    struct error checked_before;

    strings_release(&slots->job_attributes);
    strings_release(&slots->latches);
    config_list(config, "STARTD_LATCH_EXPRS", &slots->latches);
    config_list(config, "SYSTEM_STARTD_JOB_ATTRS", &slots->job_attributes);
    config_list(config, "STARTD_JOB_ATTRS", &slots->job_attributes);
    MAP_FOREACH(entry, &slots->by_name) {
        struct slot *slot = map_value(entry);

        if (slot->parent != NULL) {
            continue;
        }
        rules_release(&slot->rules);
        classad_unref(slot->configured);
        slot->configured = classad_copy(slots->daemon->ad);
        (void)describe_policy(config, slot, slot->configured, &slot->rules, &checked_before);
        slot_show_free(slot);
        holdings_show_owned(config, &slots->inventory, &slot->owned, slot->ad);
        show_site_part(slot);
        slot_publish(slot, ADVERTISE_NOW);
    }
}
