#include "daemons/startd/holdings.h"

#include <string.h>

#include "daemons/startd/device_access.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

struct holdings holdings_empty(const struct inventory *inventory)
{
    struct holdings holdings = { 0 };

    while (holdings.count < inventory->count) {
        ARRAY_PUSH(&holdings, (struct holding){ 0 });
    }
    return holdings;
}

struct holdings holdings_copy(const struct holdings *holdings)
{
    struct holdings copy = { 0 };

    holdings_give_back(holdings, &copy);
    return copy;
}

void holdings_release(struct holdings *holdings)
{
    ARRAY_FOREACH(holding, holdings) {
        ARRAY_RELEASE(&holding->units);
    }
    ARRAY_RELEASE(holdings);
}

static void move_unit(const char *id, struct units *from, struct units *to)
{
    ARRAY_FOREACH(unit, from) {
        if (text_equal((*unit)->id, id)) {
            ARRAY_PUSH(to, *unit);
            memmove(unit, unit + 1, (--from->count - (unit - from->items)) * sizeof(void *));
            return;
        }
    }
}

void holdings_move(const struct inventory *inventory, const struct custom_shares *shares,
                   struct holdings *from, struct holdings *to)
{
    ARRAY_FOREACH(share, shares) {
        for (size_t i = 0; i < inventory->count; i++) {
            if (!text_equal(share->name, inventory->items[i].name)) {
                continue;
            }
            from->items[i].amount -= share->amount;
            to->items[i].amount += share->amount;
            ARRAY_FOREACH(id, &share->ids) {
                move_unit(*id, &from->items[i].units, &to->items[i].units);
            }
        }
    }
}

void holdings_give_back(const struct holdings *from, struct holdings *to)
{
    for (size_t i = 0; i < from->count; i++) {
        if (i == to->count) {
            ARRAY_PUSH(to, (struct holding){ 0 });
        }
        to->items[i].amount += from->items[i].amount;
        ARRAY_FOREACH(unit, &from->items[i].units) {
            ARRAY_PUSH(&to->items[i].units, *unit);
        }
    }
}

/* The caller releases its units. */
static struct holding online_part(const struct holding *holding)
{
    struct holding online = { .amount = holding->amount };

    ARRAY_FOREACH(unit, &holding->units) {
        if ((*unit)->is_offline) {
            online.amount--;
        } else {
            ARRAY_PUSH(&online.units, *unit);
        }
    }
    return online;
}

static size_t shares_of(const struct units *units, const struct device *device)
{
    size_t count = 0;

    ARRAY_FOREACH(unit, units) {
        count += *unit == device;
    }
    return count;
}

/* The devices with the most shares left go first, so that jobs spread over them. */
static int compare_spare_shares(const void *left, const void *right, void *units)
{
    const struct device *a = *(struct device *const *)left;
    const struct device *b = *(struct device *const *)right;
    const size_t of_a = shares_of(units, a);
    const size_t of_b = shares_of(units, b);

    return of_a != of_b ? (of_a < of_b) - (of_a > of_b)
                        : (a->index > b->index) - (a->index < b->index);
}

void holdings_show_free(const struct inventory *inventory, const struct holdings *spare,
                        struct classad *ad)
{
    for (size_t i = 0; i < inventory->count; i++) {
        const struct stock *stock = &inventory->items[i];
        struct holding online = online_part(&spare->items[i]);
        AUTO_STRINGS ids = { 0 };

        if (online.units.count > 1) {
            qsort_r(online.units.items, online.units.count, sizeof(void *), compare_spare_shares,
                    &spare->items[i].units);
        }
        ARRAY_FOREACH(unit, &online.units) {
            strings_add(&ids, (*unit)->id);
        }
        classad_set_integer(ad, stock->name, online.amount);
        if (stock->is_named) {
            custom_list_available(ad, stock->name, &ids);
        }
        ARRAY_RELEASE(&online.units);
    }
}

/* With NULL, the attribute is made absent. */
static void show(struct classad *ad, const char *before, const char *name, const struct expr *expr)
{
    AUTO_FREE char *attribute = xasprintf("%s%s", before, name);

    if (expr != NULL) {
        classad_set(ad, attribute, expr);
    } else {
        classad_remove(ad, attribute);
    }
}

/* NULL unless they all have the same. */
static const struct expr *common_property(const struct units *units, const char *name)
{
    const struct expr *common = NULL;

    ARRAY_FOREACH(unit, units) {
        const struct expr *own = classad_lookup((*unit)->properties, name);

        if (own == NULL || (common != NULL && !expr_equal(common, own))) {
            return NULL;
        }
        common = own;
    }
    return common;
}

/* Older jobs ask for CUDACapability where newer ones ask for GPUs_Capability. */
static void show_properties(const struct stock *stock, const struct units *units,
                            struct classad *ad)
{
    AUTO_FREE char *prefix = xasprintf("%s_", stock->name);
    AUTO_MAP names = { .ignores_case = true };

    MAP_FOREACH(entry, &stock->devices) {
        const struct device *device = map_value(entry);
        AUTO_FREE char *attribute = custom_device_attribute(stock->name, device->id);
        AUTO(expr) *nested = shares_of(units, device) > 0
                                 ? expr_from_value(classad_value(device->properties))
                                 : NULL;

        show(ad, "", attribute, nested);
        CLASSAD_FOREACH(property, device->properties, CLASSAD_OWN) {
            map_put(&names, property.name, ad);
        }
    }
    map_remove(&names, "Id");
    MAP_FOREACH(name, &names) {
        const struct expr *common = common_property(units, map_key(name));

        show(ad, prefix, map_key(name), common);
        if (text_equal(stock->name, "GPUs")) {
            show(ad, "CUDA", map_key(name), common);
        }
    }
}

static void show_text(struct classad *ad, const char *before, const char *name,
                      const struct buffer *text)
{
    AUTO(expr) *expr = text->length > 0 ? expr_from_value(value_string(text->data)) : NULL;

    show(ad, before, name, expr);
}

void holdings_show_owned(struct config *config, const struct inventory *inventory,
                         const struct holdings *owned, struct classad *ad)
{
    AUTO_BUFFER environment = { 0 };
    AUTO_BUFFER denied = { 0 };

    for (size_t i = 0; i < inventory->count; i++) {
        const struct stock *stock = &inventory->items[i];
        struct holding online = online_part(&owned->items[i]);
        AUTO_FREE char *total = xasprintf("TotalSlot%s", stock->name);
        AUTO_BUFFER ids = { 0 };

        classad_set_integer(ad, total, online.amount);
        if (stock->units.count > 0) {
            units_list(&online.units, &ids);
            show_text(ad, "Assigned", stock->name, &ids);
            show_properties(stock, &online.units, ad);
            device_add_environment(config, stock, &online.units, &environment);
            device_add_denied(config, stock, &online.units, &denied);
        }
        ARRAY_RELEASE(&online.units);
    }
    show_text(ad, "", "AssignedEnvironment", &environment);
    show_text(ad, "", "DeniedDevices", &denied);
}

char *holdings_local_cpus(const struct holdings *holdings)
{
    AUTO_BUFFER list = { 0 };

    ARRAY_FOREACH(holding, holdings) {
        ARRAY_FOREACH(unit, &holding->units) {
            const char *cpus = classad_string((*unit)->properties, "LocalCpus", "");

            buffer_printf(&list, "%s%s", list.length > 0 && *cpus != '\0' ? "," : "", cpus);
        }
    }
    return list.length > 0 ? buffer_take(&list) : NULL;
}
