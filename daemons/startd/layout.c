#include "daemons/startd/layout.h"

#include <math.h>
#include <string.h>

#include "lib/base/text.h"

/* An amount that is an equal part of what the others leave. */
enum {
    AUTO = -1
};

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
    if (!text_to_real(text_trim(text), fraction) || (slash && !text_to_real(slash + 1, &whole)) ||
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

/* As in HTCondor, any abbreviation will do. RESOURCE_COUNT if it is none of them. */
static enum resource resource_named(const char *name)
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

    for (size_t i = 0; i < COUNT_OF(spellings) && *name != '\0'; i++) {
        if (text_after_nocase(spellings[i].name, name) != NULL) {
            return spellings[i].kind;
        }
    }
    return RESOURCE_COUNT;
}

/* NAME=AMOUNT, or an amount for every resource that is not named. */
static int read_item(char *item, struct resources machine, struct resources *size,
                     bool named[RESOURCE_COUNT], struct error *error)
{
    char *equals = strchr(item, '=');
    const char *amount = text_trim(equals ? equals + 1 : item);
    bool is_valid = true;

    if (equals == NULL) {
        for (enum resource kind = 0; kind < RESOURCE_COUNT && *amount != '\0'; kind++) {
            int64_t unused = 0;

            is_valid &= read_amount(amount, machine.of[kind], false,
                                    named[kind] ? &unused : &size->of[kind]);
        }
    } else {
        *equals = '\0';

        const char *name = text_trim(item);
        const enum resource kind = resource_named(name);
        int64_t of_none = 0;

        /* A share of what the machine does not have, such as swap=25% or gpus=0, is nothing. */
        if (kind == RESOURCE_COUNT) {
            return read_amount(amount, 0, true, &of_none) && of_none <= 0
                       ? 0
                       : error_set(error, "slots have cpus, memory and disk, and no %s", name);
        }
        named[kind] = true;
        is_valid = read_amount(amount, machine.of[kind], true, &size->of[kind]);
    }
    return is_valid ? 0
                    : error_set(error,
                                "\"%s\" is not an amount; write it as in cpus=2, memory=1/4, "
                                "disk=10%%, or auto",
                                amount);
}

static int read_type(struct config *config, struct resources machine, struct slot_plan *plan,
                     struct error *error)
{
    AUTO_FREE char *knob = xasprintf("SLOT_TYPE_%d", plan->type);
    AUTO_FREE char *partitionable = xasprintf("%s_PARTITIONABLE", knob);
    const char *text = config_text(config, knob);
    AUTO_STRINGS items = { 0 };
    bool named[RESOURCE_COUNT] = { false };

    plan->is_partitionable = config_boolean(config, partitionable);
    text_split(text ? text : "", ",\n", &items);
    ARRAY_FOREACH(item, &items) {
        if (read_item(*item, machine, &plan->size, named, error) < 0) {
            return error_prefix(error, "%s: %s", config_source(config, knob), knob);
        }
    }
    return 0;
}

static int add_slots(struct layout *layout, struct slot_plan plan, int64_t count,
                     struct error *error)
{
    if (count > SLOT_LIMIT - (int64_t)layout->count) {
        return error_set(error, "a machine can have at most %d slots", SLOT_LIMIT);
    }
    while (count-- > 0) {
        ARRAY_PUSH(layout, plan);
    }
    return 0;
}

static int share_out(struct layout *layout, enum resource kind, int64_t total, struct error *error)
{
    int64_t taken = 0;
    int64_t sharers = 0;

    ARRAY_FOREACH(plan, layout) {
        taken += plan->size.of[kind] == AUTO ? 0 : plan->size.of[kind];
        sharers += plan->size.of[kind] == AUTO;
    }
    if (taken + sharers > total) {
        return error_set(error,
                         "the slots need %lld of %s, and the machine has %lld; make them fewer or "
                         "smaller, or raise NUM_CPUS or MEMORY",
                         (long long)taken + sharers, resource_names[kind].free, (long long)total);
    }
    ARRAY_FOREACH(plan, layout) {
        if (plan->size.of[kind] == AUTO && sharers > 0) {
            plan->size.of[kind] = (total - taken) / sharers;
        }
        if (plan->size.of[kind] == 0) {
            return error_set(error, "SLOT_TYPE_%d gives its slots no %s, so they could run no job",
                             plan->type, resource_names[kind].free);
        }
    }
    return 0;
}

int layout_read(struct config *config, struct resources machine, struct layout *layout,
                struct error *error)
{
    const struct resources all_auto = { { AUTO, AUTO, AUTO } };

    for (int type = 1; type <= SLOT_TYPE_LIMIT; type++) {
        AUTO_FREE char *knob = xasprintf("NUM_SLOTS_TYPE_%d", type);
        const int64_t count = config_integer(config, knob);
        struct slot_plan plan = { .type = type, .size = all_auto };

        if (count > 0 && (read_type(config, machine, &plan, error) < 0 ||
                          add_slots(layout, plan, count, error) < 0)) {
            return -1;
        }
    }
    if (layout->count == 0) {
        const int64_t count = config_integer(config, "NUM_SLOTS");
        const struct slot_plan plan = { .is_partitionable = count == 0, .size = all_auto };

        if (add_slots(layout, plan, count > 0 ? count : 1, error) < 0) {
            return -1;
        }
    }
    for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++) {
        if (share_out(layout, kind, machine.of[kind], error) < 0) {
            return -1;
        }
    }
    return 0;
}
