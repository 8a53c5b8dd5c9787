#include "daemons/negotiator/size.h"

#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

static int64_t amount_in(const struct classad *slot, const char *name)
{
    return MAX(0, MIN(classad_integer(slot, name, 0), INT64_C(1) << 50));
}

struct size size_of_slot(const struct classad *slot)
{
    struct size size = { .resources = resources_of_slot(slot) };
    AUTO_STRINGS names = { 0 };

    custom_resource_names(slot, &names);
    ARRAY_FOREACH(name, &names) {
        const int64_t amount = amount_in(slot, *name);

        if (amount > 0) {
            ARRAY_PUSH(&size.customs, (struct custom_share){ TAKE(*name), amount, { 0 } });
        }
    }
    return size;
}

bool size_of_job(struct size *size, const struct classad *job, const struct classad *slot)
{
    size_release(size);
    if (!resources_share(slot, job, &size->resources) ||
        !custom_shares_choose(slot, job, &size->customs)) {
        return false;
    }
    if (!classad_boolean(slot, "PartitionableSlot", false)) {
        size_release(size);
        *size = size_of_slot(slot);
    }
    return true;
}

struct size size_take(struct size *size)
{
    const struct size taken = *size;

    *size = (struct size){ 0 };
    return taken;
}

void size_release(struct size *size)
{
    custom_shares_release(&size->customs);
}

static struct custom_share *find_custom(const struct size *size, const char *name)
{
    ARRAY_FOREACH(custom, &size->customs) {
        if (text_equal_nocase(custom->name, name)) {
            return custom;
        }
    }
    return NULL;
}

void size_cover(struct size *size, const struct size *other)
{
    for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++) {
        size->resources.of[kind] = MAX(size->resources.of[kind], other->resources.of[kind]);
    }
    ARRAY_FOREACH(custom, &other->customs) {
        struct custom_share *own = find_custom(size, custom->name);

        if (own != NULL) {
            own->amount = MAX(own->amount, custom->amount);
        } else {
            ARRAY_PUSH(&size->customs,
                       (struct custom_share){ xstrdup(custom->name), custom->amount, { 0 } });
        }
    }
}

int64_t size_custom(const struct size *size, const char *name)
{
    const struct custom_share *custom = find_custom(size, name);

    return custom ? custom->amount : 0;
}

bool size_is_like(const struct size *size, const struct size *asked)
{
    const int64_t *has = size->resources.of;
    const int64_t *wants = asked->resources.of;
    bool is_like = has[RESOURCE_CPUS] == wants[RESOURCE_CPUS] &&
                   has[RESOURCE_MEMORY] == wants[RESOURCE_MEMORY] &&
                   has[RESOURCE_DISK] >= wants[RESOURCE_DISK] &&
                   size->customs.count == asked->customs.count;

    ARRAY_FOREACH(custom, &asked->customs) {
        is_like &= size_custom(size, custom->name) == custom->amount;
    }
    return is_like;
}

struct classad *size_carve(const struct size *size, struct classad *slot)
{
    struct classad *carved = classad_new();
    AUTO_STRINGS names = { 0 };

    classad_set_parent(carved, slot);
    resources_put_in_slot(size->resources, carved);
    custom_resource_names(slot, &names);
    ARRAY_FOREACH(name, &names) {
        classad_set_integer(carved, *name, size_custom(size, *name));
    }
    return carved;
}

static size_t dimensions(const struct shortfall *shortfall)
{
    return RESOURCE_COUNT + MIN(shortfall->wanted->customs.count, COUNTED_CUSTOMS);
}

static const char *custom_name(const struct shortfall *shortfall, size_t dimension)
{
    return shortfall->wanted->customs.items[dimension - RESOURCE_COUNT].name;
}

static int64_t extent(const struct shortfall *shortfall, size_t dimension, const struct size *size)
{
    return dimension < RESOURCE_COUNT ? size->resources.of[dimension]
                                      : size_custom(size, custom_name(shortfall, dimension));
}

struct shortfall shortfall_in(const struct classad *slot, const struct size *wanted)
{
    struct shortfall shortfall = { .wanted = wanted };

    for (size_t i = 0; i < dimensions(&shortfall); i++) {
        const char *name = i < RESOURCE_COUNT ? resource_names[i].free : custom_name(&shortfall, i);

        shortfall.of[i] = extent(&shortfall, i, wanted) - amount_in(slot, name);
    }
    return shortfall;
}

void shortfall_add(struct shortfall *shortfall, const struct size *size, int sign)
{
    for (size_t i = 0; i < dimensions(shortfall); i++) {
        shortfall->of[i] += sign * extent(shortfall, i, size);
    }
}

void shortfall_lessen(struct shortfall *shortfall, const struct shortfall *other)
{
    for (size_t i = 0; i < dimensions(shortfall); i++) {
        shortfall->of[i] = MIN(shortfall->of[i], other->of[i]);
    }
}

bool shortfall_is_eased_by(const struct shortfall *shortfall, const struct size *size)
{
    for (size_t i = 0; i < dimensions(shortfall); i++) {
        if (shortfall->of[i] > 0 && extent(shortfall, i, size) > 0) {
            return true;
        }
    }
    return false;
}

bool shortfall_is_nil(const struct shortfall *shortfall)
{
    return !shortfall_is_eased_by(shortfall, shortfall->wanted);
}
