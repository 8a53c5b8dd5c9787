/* mirror.c - a live copy of the pool's slots, and what schedds need to know about them. */
#include "daemons/negotiator/negotiator.h"
#include "lib/classad/evaluate.h"
#include "lib/job/full_size.h"

enum {
    /* Only a look at every slot tells the largest once one has gone, so that is put off. */
    RECOUNT_MS = 200,
    CATCH_UP_MS = 100,
};

struct sized {
    struct size size; /* with no job on it */
    TAILQ_ENTRY(sized) among_all;
};

struct mirrored {
    struct slot *slot;
    struct sized *sized; /* NULL for a dynamic slot */
};

void mirror_subscribe(void *context)
{
    const struct negotiator *negotiator = context;

    advertiser_watch(negotiator->daemon.advertiser, "Machine");
}

static void forget_size(struct negotiator *negotiator, struct mirrored *mirrored)
{
    AUTO_FREE struct sized *sized = TAKE(mirrored->sized);

    if (sized != NULL) {
        timer_within(negotiator->recount, RECOUNT_MS);
        TAILQ_REMOVE(&negotiator->sized, sized, among_all);
        size_release(&sized->size);
    }
}

static void forget(struct negotiator *negotiator, struct ad_entry *entry)
{
    AUTO_FREE struct mirrored *mirrored = entry->data;

    forget_size(negotiator, mirrored);
    slot_free(mirrored->slot);
    ad_table_remove(&negotiator->slots, entry);
}

void mirror_clear(const struct error *why, void *context)
{
    struct negotiator *negotiator = context;

    (void)why;
    tenures_doubt(negotiator, NULL);
    MAP_FOREACH(item, &negotiator->slots.entries) {
        forget(negotiator, map_value(item));
    }
}

/* A list of constants, as of a slot's children, is no formula. */
static bool changes_formulas(const struct classad *delta)
{
    AUTO_REFERENCES read = REFERENCES_EMPTY;

    CLASSAD_FOREACH(attribute, delta, CLASSAD_OWN) {
        if (attribute.expr == NULL) {
            return true;
        }
        references_add_expr(&read, attribute.expr, NULL);
    }
    return map_count(&read.own) + map_count(&read.target) > 0;
}

static void note_custom_resources(struct negotiator *negotiator, const struct classad *ad)
{
    AUTO_STRINGS names = { 0 };

    custom_resource_names(ad, &names);
    ARRAY_FOREACH(name, &names) {
        AUTO_FREE char *request = xasprintf("Request%s", *name);
        AUTO_FREE char *require = xasprintf("Require%s", *name);

        map_put(&negotiator->read_by_machines.target, request, negotiator);
        map_put(&negotiator->read_by_machines.target, require, negotiator);
    }
}

/* A job's own requirements may read any of the slot's formulas. */
static void note_what_is_read(struct negotiator *negotiator, const struct classad *ad,
                              const struct expr *formula)
{
    const size_t known = negotiator->known_reads.count;
    AUTO_EXPRS unused = { 0 };

    (void)footprint_take(ad, formula, &(struct name_set){ 0 }, &unused, &negotiator->known_reads);
    if (negotiator->known_reads.count == known && known < NAME_SET_MAX) {
        return;
    }

    AUTO_REFERENCES read = REFERENCES_EMPTY;

    references_add_expr(&read, formula, ad);
    MAP_FOREACH(name, &read.target) {
        map_put(&negotiator->read_by_machines.target, map_key(name), negotiator);
    }
}

static void study(struct negotiator *negotiator, struct classad *ad, struct mirrored *mirrored)
{
    AUTO(classad) *whole = slot_at_full_size(ad);
    struct value constant;

    CLASSAD_FOREACH(attribute, ad, CLASSAD_WHOLE) {
        if (!expr_is_literal(attribute.expr, &constant)) {
            note_what_is_read(negotiator, ad, attribute.expr);
        }
    }
    forget_size(negotiator, mirrored);
    mirrored->sized = NEW(struct sized);
    mirrored->sized->size = size_of_slot(whole);
    TAILQ_INSERT_TAIL(&negotiator->sized, mirrored->sized, among_all);
    size_cover(&negotiator->largest, &mirrored->sized->size);
    note_custom_resources(negotiator, ad);
    timer_soon(negotiator->profile_check);
}

static void update(struct negotiator *negotiator, enum ad_change change, struct classad *ad)
{
    struct ad_entry *entry = ad_table_apply(&negotiator->slots, change, ad);

    if (entry == NULL) {
        return;
    }
    if (entry->data == NULL) {
        struct mirrored *mirrored = NEW(struct mirrored);

        mirrored->slot = slot_new(negotiator->matchmaker, entry->ad);
        entry->data = mirrored;
    }
    if (classad_parent(entry->ad) == NULL &&
        (change == AD_PUT || changes_formulas(ad) || classad_lookup(ad, "TotalSlotGPUs") != NULL)) {
        study(negotiator, entry->ad, entry->data);
    }
    if (classad_parent(entry->ad) == NULL) {
        timer_within(negotiator->catch_up, CATCH_UP_MS);
    }
    if (slot_changed(((struct mirrored *)entry->data)->slot)) {
        cycles_note_change(negotiator);
    }
}

int handle_slot_change(struct request *request, struct error *error)
{
    struct negotiator *negotiator = request->context;
    const enum ad_change change = ad_change_of(request->header);

    while (message_has_more(request->message)) {
        AUTO(classad) *ad = message_next_ad(request->message, error);
        struct ad_entry *entry = NULL;

        if (ad == NULL) {
            return -1;
        }
        if (change != AD_DROP) {
            update(negotiator, change, ad);
        } else if ((entry = ad_table_find(&negotiator->slots, ad)) != NULL) {
            if (classad_parent(entry->ad) == NULL) {
                tenures_doubt(negotiator, classad_string(entry->ad, "Name", ""));
            }
            forget(negotiator, entry);
        }
    }
    return 0;
}

static struct classad *make_profile(const struct negotiator *negotiator)
{
    struct classad *profile = message_header("pool-profile");
    const struct size *largest = &negotiator->largest;
    AUTO_BUFFER names = { 0 };
    AUTO_BUFFER customs = { 0 };

    if (largest->resources.of[RESOURCE_CPUS] > 0) {
        classad_set_integer(profile, "LargestGPUs", 0);
        ARRAY_FOREACH(custom, &largest->customs) {
            AUTO_FREE char *attribute = xasprintf("Largest%s", custom->name);

            classad_set_integer(profile, attribute, custom->amount);
            buffer_printf(&customs, "%s%s", customs.length ? " " : "", custom->name);
        }
        classad_set_string(profile, "CustomResources", buffer_text(&customs));
        for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++) {
            classad_set_integer(profile, resource_names[kind].largest, largest->resources.of[kind]);
        }
    }
    MAP_FOREACH(name, &negotiator->read_by_machines.target) {
        buffer_printf(&names, "%s%s", names.length ? "," : "", map_key(name));
    }
    classad_set_string(profile, "MachineAttrs", buffer_text(&names));
    if (negotiator->rules->run_limit != NULL) {
        classad_set(profile, "JobMaxRuntime", negotiator->rules->run_limit);
    }
    return profile;
}

void mirror_recount(void *context)
{
    struct negotiator *negotiator = context;
    const struct sized *sized = NULL;

    size_release(&negotiator->largest);
    negotiator->largest = (struct size){ 0 };
    TAILQ_FOREACH(sized, &negotiator->sized, among_all) {
        size_cover(&negotiator->largest, &sized->size);
    }
    timer_soon(negotiator->profile_check);
}

void mirror_catch_up(void *context)
{
    matchmaker_catch_up(((const struct negotiator *)context)->matchmaker);
}

void mirror_check_profile(void *context)
{
    struct negotiator *negotiator = context;
    AUTO(classad) *before = TAKE(negotiator->profile);
    struct classad *profile = negotiator->profile = make_profile(negotiator);
    AUTO(classad) *delta = before ? classad_difference(before, profile) : NULL;

    if (delta != NULL && classad_own_count(delta) > 0) {
        MAP_FOREACH(entry, &negotiator->schedds) {
            channel_send_ad(((struct schedd *)map_value(entry))->channel, profile, NULL);
        }
    }
}
