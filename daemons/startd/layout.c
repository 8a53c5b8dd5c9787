#include "daemons/startd/layout.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

/* An amount that is an equal part of what the others leave. */
enum {
    AUTO = -1
};

/* The standard resources, and after them the inventory's. */
enum {
    KIND_LIMIT = RESOURCE_COUNT + STOCK_LIMIT
};

struct supply {
    const struct inventory *inventory;
    size_t kind_count;
    int64_t totals[KIND_LIMIT];
};

struct slot_type {
    int number;
    int64_t slot_count;
    bool is_partitionable;
    int64_t amounts[KIND_LIMIT];
    bool is_named[KIND_LIMIT];
    struct expr *constraints[KIND_LIMIT]; /* on the devices that its slots get */
};

struct slot_types {
    ARRAY_FIELDS(struct slot_type);
};

static void slot_types_release(struct slot_types *types)
{
    ARRAY_FOREACH(type, types) {
        for (size_t kind = 0; kind < KIND_LIMIT; kind++) {
            expr_unref(type->constraints[kind]);
        }
    }
    ARRAY_RELEASE(types);
}

static const char *kind_name(const struct supply *supply, size_t kind)
{
    return kind < RESOURCE_COUNT ? resource_names[kind].free
                                 : supply->inventory->items[kind - RESOURCE_COUNT].name;
}

static bool read_fraction(char *text, double *fraction)
{
    const size_t length = strlen(text);
    char *slash = strchr(text, '/');
    double whole = 100;

    if (slash != NULL) {
        *slash = '\0';
    } else if (length > 0 && text[length - 1] == '%') {
        text[length - 1] = '\0';
    } else {
        return false;
    }
    if (!text_to_real(text, fraction) || (slash && !text_to_real(slash + 1, &whole)) ||
        whole <= 0) {
        return false;
    }
    *fraction /= whole;
    return *fraction >= 0 && *fraction <= 1;
}

/* "auto", a fraction or a percentage of `total`, or, if `may_be_absolute`, a number. */
static bool read_amount(const char *text, int64_t total, bool may_be_absolute, int64_t *amount)
{
    AUTO_FREE char *copy = xstrdup(text);
    double fraction = 0;

    if (text_equal_nocase(text, "auto")) {
        *amount = AUTO;
        return true;
    }
    if (may_be_absolute && text_to_integer(text, 0, INT64_MAX / SLOT_LIMIT, amount)) {
        return true;
    }
    if (!read_fraction(copy, &fraction)) {
        return false;
    }
    *amount = (int64_t)floor(fraction * (double)total + 1e-6);
    return true;
}

/* As in HTCondor, any abbreviation of a standard one will do. KIND_LIMIT if there is none. */
static size_t kind_named(const struct supply *supply, const char *name)
{
    static const struct {
        const char *name;
        enum resource kind;
    } spellings[] = {
        { "cpus", RESOURCE_CPUS },
        { "memory", RESOURCE_MEMORY },
        { "ram", RESOURCE_MEMORY },
        { "disk", RESOURCE_DISK },
    };

    for (size_t kind = RESOURCE_COUNT; kind < supply->kind_count; kind++) {
        if (text_equal_nocase(name, kind_name(supply, kind))) {
            return kind;
        }
    }
    for (size_t i = 0; i < COUNT_OF(spellings) && *name != '\0'; i++) {
        if (text_after_nocase(spellings[i].name, name) != NULL) {
            return spellings[i].kind;
        }
    }
    return KIND_LIMIT;
}

static int refuse_amount(const char *text, struct error *error)
{
    return error_set(error,
                     "\"%s\" is not an amount; write it as in cpus=2, memory=4096 (in MB), "
                     "memory=1/4, disk=10%%, or auto",
                     text);
}

/* One file may serve machines of several kinds, so a share of what this one lacks is nothing. Swap
 * is not divided at all. */
static int read_absent(const struct supply *supply, const char *name, const char *amount,
                       struct error *error)
{
    const bool is_swap = *name != '\0' && (text_after_nocase("swap", name) != NULL ||
                                           text_after_nocase("virtualmemory", name) != NULL);
    struct suggestion suggestion = { .word = name };
    int64_t share = 0;

    for (size_t kind = 0; kind < supply->kind_count && !is_swap; kind++) {
        suggestion_offer(&suggestion, kind_name(supply, kind));
    }
    if (suggestion.best != NULL) {
        return error_set(error, "this machine has no resource named %s; did you mean %s?", name,
                         suggestion.best);
    }
    if (!read_amount(amount, 0, true, &share)) {
        return refuse_amount(amount, error);
    }
    return share <= 0 || is_swap ? 0
                                 : error_set(error, "this machine has no resource named %s", name);
}

/* NAME=AMOUNT, or an amount for every resource that is not named. `constraint` may be NULL. */
static int read_item(const struct supply *supply, char *item, const char *constraint,
                     struct slot_type *type, struct error *error)
{
    char *equals = strchr(item, '=');
    const char *name = item;
    const char *amount = equals ? equals + 1 : item;
    int64_t unused = 0;

    if (equals != NULL) {
        *equals = '\0';
    }

    const size_t named = equals ? kind_named(supply, name) : KIND_LIMIT;

    if (constraint != NULL && (named < RESOURCE_COUNT || named == KIND_LIMIT)) {
        return error_set(error, "only GPUs or a custom resource can have a constraint after a :");
    }
    for (size_t kind = 0; equals == NULL && kind < supply->kind_count; kind++) {
        if (!read_amount(amount, supply->totals[kind], false,
                         type->is_named[kind] ? &unused : &type->amounts[kind])) {
            return refuse_amount(amount, error);
        }
    }
    if (named == KIND_LIMIT) {
        return equals == NULL ? 0 : read_absent(supply, name, amount, error);
    }
    type->is_named[named] = true;
    if (!read_amount(amount, supply->totals[named], true, &type->amounts[named])) {
        return refuse_amount(amount, error);
    }
    expr_unref(TAKE(type->constraints[named]));
    type->constraints[named] = constraint ? expr_parse(constraint, SYNTAX_OLD, error) : NULL;
    return constraint != NULL && type->constraints[named] == NULL ? -1 : 0;
}

/* Drops the blanks within items, as in "memory = 1 / 4". Those that are left separate items. */
static void close_up(char *text)
{
    char *end = text;

    for (const char *at = text; *at != '\0'; at++) {
        const bool is_within = (end > text && strchr("=/", end[-1]) != NULL) ||
                               strspn(at + strspn(at, " \t"), "=/%") > 0;

        if (!isblank((unsigned char)*at) || !is_within) {
            *end++ = *at;
        }
    }
    *end = '\0';
}

/* A constraint may have commas of its own, so it takes the rest of its line. */
static int read_line(const struct supply *supply, char *line, struct slot_type *type,
                     struct error *error)
{
    char *constraint = line;
    AUTO_STRINGS items = { 0 };

    close_up(strsep(&constraint, ":"));
    text_split(line, LIST_SEPARATORS, &items);
    if (items.count == 0 && constraint != NULL) {
        return error_set(error, "a constraint has to be on the line of its resource");
    }
    for (size_t i = 0; i < items.count; i++) {
        if (read_item(supply, items.items[i], i + 1 == items.count ? constraint : NULL, type,
                      error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int read_type(struct config *config, const struct supply *supply, struct slot_type *type,
                     struct error *error)
{
    AUTO_FREE char *knob = xasprintf("SLOT_TYPE_%d", type->number);
    AUTO_FREE char *partitionable = xasprintf("%s_PARTITIONABLE", knob);
    AUTO_STRINGS lines = { 0 };

    type->is_partitionable = config_boolean(config, partitionable);
    text_split(config_text(config, knob) ?: "", "\n", &lines);
    ARRAY_FOREACH(line, &lines) {
        if (read_line(supply, *line, type, error) < 0) {
            return error_prefix(error, "%s: %s", config_source(config, knob), knob);
        }
    }
    return 0;
}

static struct slot_type *add_type(struct slot_types *types, int number, int64_t slot_count)
{
    struct slot_type type = { .number = number, .slot_count = slot_count };

    for (size_t kind = 0; kind < KIND_LIMIT; kind++) {
        type.amounts[kind] = AUTO;
    }
    ARRAY_PUSH(types, type);
    return &types->items[types->count - 1];
}

static int read_types(struct config *config, const struct supply *supply, struct slot_types *types,
                      struct error *error)
{
    int64_t slot_count = 0;

    for (int number = 1; number <= SLOT_TYPE_LIMIT; number++) {
        AUTO_FREE char *knob = xasprintf("NUM_SLOTS_TYPE_%d", number);
        const int64_t count = config_integer(config, knob);

        if (count > 0 && read_type(config, supply, add_type(types, number, count), error) < 0) {
            return -1;
        }
        slot_count += count;
    }
    if (slot_count == 0) {
        slot_count = config_integer(config, "NUM_SLOTS");
        add_type(types, 0, MAX(slot_count, 1))->is_partitionable = slot_count == 0;
    }
    return slot_count <= SLOT_LIMIT
               ? 0
               : error_set(error, "a machine can have at most %d slots", SLOT_LIMIT);
}

/* A slot cannot do without the standard resources. Of a custom one, what does not divide evenly
 * goes to the first slots, so that two GPUs are of use among eight. Returns that remainder. */
static int64_t share_out(const struct supply *supply, const struct slot_types *types, size_t kind,
                         int64_t *equal_part, struct error *error)
{
    const bool is_standard = kind < RESOURCE_COUNT;
    const int64_t total = supply->totals[kind];
    int64_t taken = 0;
    int64_t sharers = 0;

    ARRAY_FOREACH(type, types) {
        if (is_standard && type->amounts[kind] == 0) {
            return error_set(error, "SLOT_TYPE_%d gives its slots no %s, so they could run no job",
                             type->number, kind_name(supply, kind));
        }
        taken += type->amounts[kind] == AUTO ? 0 : type->slot_count * type->amounts[kind];
        sharers += type->amounts[kind] == AUTO ? type->slot_count : 0;
    }

    const int64_t needed = taken + (is_standard ? sharers : 0);

    if (needed > total) {
        return error_set(
            error,
            "the slots need %lld of %s, and the machine has %lld; make them fewer or smaller%s",
            (long long)needed, kind_name(supply, kind), (long long)total,
            kind == RESOURCE_DISK ? ", or lower RESERVED_DISK"
            : is_standard         ? ", or raise NUM_CPUS or MEMORY"
                                  : "");
    }
    *equal_part = sharers > 0 ? (total - taken) / sharers : 0;
    return sharers > 0 && !is_standard ? (total - taken) % sharers : 0;
}

static int assign_amounts(const struct supply *supply, const struct slot_types *types, size_t kind,
                          struct layout *layout, struct error *error)
{
    struct slot_plan *plan = layout->items;
    int64_t equal_part = 0;
    int64_t remainder = share_out(supply, types, kind, &equal_part, error);

    if (remainder < 0) {
        return -1;
    }
    ARRAY_FOREACH(type, types) {
        for (int64_t i = 0; i < type->slot_count; i++, plan++) {
            *(kind < RESOURCE_COUNT ? &plan->size.of[kind]
                                    : &plan->holdings.items[kind - RESOURCE_COUNT].amount) =
                type->amounts[kind] == AUTO ? equal_part + (remainder-- > 0) : type->amounts[kind];
        }
    }
    return 0;
}

/* A string stands for the device with that id. */
static bool satisfies(const struct device *device, const struct expr *constraint)
{
    struct value id;

    if (constraint != NULL && expr_is_literal(constraint, &id) && id.type == VALUE_STRING) {
        return text_equal(id.string, device->id);
    }
    return constraint == NULL || expr_holds(constraint, device->properties, NULL);
}

/* Takes devices out of `undealt`, leaving NULL: first those that are online. */
static bool deal(struct units *undealt, const struct expr *constraint, struct holding *holding)
{
    for (int takes_offline = 0; takes_offline <= 1 && holding->amount > 0; takes_offline++) {
        ARRAY_FOREACH(unit, undealt) {
            if (*unit != NULL && (int64_t)holding->units.count < holding->amount &&
                (takes_offline || !(*unit)->is_offline) && satisfies(*unit, constraint)) {
                ARRAY_PUSH(&holding->units, TAKE(*unit));
            }
        }
    }
    return (int64_t)holding->units.count == holding->amount;
}

/* Slots with a constraint choose before those that take any. */
static int deal_devices(const struct slot_types *types, const struct stock *stock, size_t kind,
                        struct layout *layout, struct error *error)
{
    struct units undealt = { 0 };
    int status = 0;

    ARRAY_FOREACH(unit, &stock->units) {
        ARRAY_PUSH(&undealt, *unit);
    }
    for (int is_choosy = 1; is_choosy >= 0; is_choosy--) {
        struct slot_plan *plan = layout->items;

        ARRAY_FOREACH(type, types) {
            const struct expr *constraint = type->constraints[kind];

            for (int64_t i = 0; i < type->slot_count; i++, plan++) {
                if ((constraint != NULL) == is_choosy && status == 0 &&
                    !deal(&undealt, constraint, &plan->holdings.items[kind - RESOURCE_COUNT])) {
                    status = error_set(error, "too few %s satisfy the constraint in SLOT_TYPE_%d",
                                       stock->name, type->number);
                }
            }
        }
    }
    ARRAY_RELEASE(&undealt);
    return status;
}

int layout_read(struct config *config, struct resources machine, const struct inventory *inventory,
                struct layout *layout, struct error *error)
{
    __attribute__((cleanup(slot_types_release))) struct slot_types types = { 0 };
    struct supply supply = { inventory, RESOURCE_COUNT + inventory->count, { 0 } };

    for (size_t kind = 0; kind < supply.kind_count; kind++) {
        supply.totals[kind] = kind < RESOURCE_COUNT
                                  ? machine.of[kind]
                                  : inventory->items[kind - RESOURCE_COUNT].amount;
    }
    if (read_types(config, &supply, &types, error) < 0) {
        return -1;
    }
    ARRAY_FOREACH(type, &types) {
        for (int64_t i = 0; i < type->slot_count; i++) {
            ARRAY_PUSH(layout, (struct slot_plan){ type->number, type->is_partitionable,
                                                   .holdings = holdings_empty(inventory) });
        }
    }
    for (size_t kind = 0; kind < supply.kind_count; kind++) {
        const struct stock *stock =
            kind < RESOURCE_COUNT ? NULL : &inventory->items[kind - RESOURCE_COUNT];

        if (assign_amounts(&supply, &types, kind, layout, error) < 0 ||
            (stock && stock->is_named && deal_devices(&types, stock, kind, layout, error) < 0)) {
            layout_release(layout);
            return -1;
        }
    }
    return 0;
}

void layout_release(struct layout *layout)
{
    ARRAY_FOREACH(plan, layout) {
        holdings_release(&plan->holdings);
    }
    ARRAY_RELEASE(layout);
}
