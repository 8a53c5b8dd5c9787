#include "lib/job/custom_resources.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

/* Every match is judged with these, so going through a slot's resources allocates nothing. */
struct resource_cursor {
    const char *rest;
    char request[sizeof("Request") + CUSTOM_NAME_LIMIT];
    const char *name; /* the end of `request` */
};

static struct resource_cursor first_resource(const struct classad *slot)
{
    const char *all = classad_string(slot, "MachineResources", "");

    return (struct resource_cursor){ text_after(all, STANDARD_RESOURCES) ?: "", "Request", NULL };
}

static bool next_resource(struct resource_cursor *cursor)
{
    const char *start = cursor->rest + strspn(cursor->rest, " ");
    const size_t length = strcspn(start, " ");
    char *name = cursor->request + strlen("Request");

    if (length == 0 || length > CUSTOM_NAME_LIMIT) {
        return false;
    }
    memcpy(name, start, length);
    name[length] = '\0';
    cursor->name = name;
    cursor->rest = start + length;
    return true;
}

#define RESOURCE_FOREACH(cursor, slot)                                                             \
    for (struct resource_cursor(cursor) = first_resource(slot); next_resource(&(cursor));)

void custom_resource_names(const struct classad *slot, struct strings *names)
{
    RESOURCE_FOREACH(resource, slot) {
        strings_add(names, resource.name);
    }
}

void custom_shares_release(struct custom_shares *shares)
{
    ARRAY_FOREACH(share, shares) {
        free(share->name);
        strings_release(&share->ids);
    }
    ARRAY_RELEASE(shares);
}

/* Infinite if no slot could meet it. A string is a pattern for the job's own requirements. */
static double requested(const struct classad *slot, const struct classad *job, const char *request)
{
    const struct value asked = classad_evaluate(job, request, slot);
    double amount = 0;

    if (asked.type == VALUE_UNDEFINED || asked.type == VALUE_STRING) {
        return 0;
    }
    return value_to_real(asked, &amount) && amount >= 0 ? ceil(amount) : INFINITY;
}

/* False if the resource is only counted. */
static bool read_available(const struct classad *slot, const char *name, struct strings *ids)
{
    AUTO_FREE char *attribute = xasprintf("Available%s", name);
    const struct value list = classad_evaluate(slot, attribute, NULL);

    for (size_t i = 0; list.type == VALUE_LIST && i < value_list_count(list); i++) {
        const struct value device = value_list_item(list, i);

        strings_add(ids, device.type == VALUE_AD ? classad_string(value_ad(device), "Id", "") : "");
    }
    return list.type == VALUE_LIST;
}

/* Empties the ids of devices that the job's RequireX turns down. */
static void strike_unsuitable(const struct classad *slot, const struct classad *job,
                              const char *name, struct strings *ids)
{
    AUTO_FREE char *require = xasprintf("Require%s", name);

    if (classad_lookup(job, require) == NULL) {
        return;
    }

    AUTO_FREE char *text = xasprintf("evalInEachContext(MY.%s, TARGET.Available%s)", require, name);
    struct error unusual_name;
    AUTO(expr) *question = expr_parse(text, SYNTAX_OLD, &unusual_name);
    const struct value verdicts = expr_evaluate(question, job, slot);
    const size_t count = verdicts.type == VALUE_LIST ? value_list_count(verdicts) : 0;

    for (size_t i = 0; i < ids->count; i++) {
        bool suits = false;

        if (i >= count || !value_to_boolean(value_list_item(verdicts, i), &suits) || !suits) {
            *ids->items[i] = '\0';
        }
    }
}

static bool choose_devices(const struct classad *slot, const struct classad *job,
                           struct custom_share *share)
{
    AUTO_STRINGS offered = { 0 };

    if (!read_available(slot, share->name, &offered)) {
        return true;
    }
    strike_unsuitable(slot, job, share->name, &offered);

    /* Each round takes any one device once. */
    for (size_t before = SIZE_MAX; share->ids.count != before;) {
        AUTO_MAP taken = { 0 };

        before = share->ids.count;
        ARRAY_FOREACH(id, &offered) {
            if ((int64_t)share->ids.count < share->amount && **id != '\0' &&
                map_put(&taken, *id, share) == NULL) {
                strings_add(&share->ids, *id);
                **id = '\0';
            }
        }
    }
    return (int64_t)share->ids.count == share->amount;
}

bool custom_shares_choose(const struct classad *slot, const struct classad *job,
                          struct custom_shares *shares)
{
    AUTO_CUSTOM_SHARES chosen = { 0 };

    RESOURCE_FOREACH(resource, slot) {
        const double amount = requested(slot, job, resource.request);

        if (amount == 0) {
            continue;
        }
        if (amount > fmin(classad_real(slot, resource.name, 0), INT64_C(1) << 50)) {
            return false;
        }
        ARRAY_PUSH(&chosen,
                   (struct custom_share){ xstrdup(resource.name), (int64_t)amount, { 0 } });
        if (!choose_devices(slot, job, &chosen.items[chosen.count - 1])) {
            return false;
        }
    }
    if (shares != NULL) {
        *shares = chosen;
        chosen = (struct custom_shares){ 0 };
    }
    return true;
}

bool custom_shares_fill(const struct classad *slot, const struct classad *job)
{
    RESOURCE_FOREACH(resource, slot) {
        if (requested(slot, job, resource.request) != classad_real(slot, resource.name, 0)) {
            return false;
        }
    }
    return true;
}

void custom_shares_withhold(const struct custom_shares *shares, struct classad *slot)
{
    ARRAY_FOREACH(share, shares) {
        const int64_t had = classad_integer(slot, share->name, 0);
        AUTO_STRINGS offered = { 0 };

        classad_set_integer(slot, share->name, had > share->amount ? had - share->amount : 0);
        if (!read_available(slot, share->name, &offered)) {
            continue;
        }
        ARRAY_FOREACH(taken, &share->ids) {
            ARRAY_FOREACH(id, &offered) {
                if (text_equal(*id, *taken)) {
                    **id = '\0';
                    break;
                }
            }
        }
        custom_list_available(slot, share->name, &offered);
    }
}

char *custom_device_attribute(const char *name, const char *id)
{
    char *attribute = xasprintf("%s_%s", name, id);

    for (char *letter = attribute; *letter != '\0'; letter++) {
        *letter = isalnum((unsigned char)*letter) ? *letter : '_';
    }
    return attribute;
}

void custom_list_available(struct classad *slot, const char *name, const struct strings *ids)
{
    AUTO_FREE char *available = xasprintf("Available%s", name);
    AUTO_BUFFER items = { 0 };
    struct error unusual_name;

    ARRAY_FOREACH(id, ids) {
        AUTO_FREE char *attribute = custom_device_attribute(name, *id);

        if (**id != '\0') {
            buffer_printf(&items, "%s%s", items.length > 0 ? "," : "", attribute);
        }
    }

    AUTO_FREE char *list = xasprintf("{%s}", buffer_text(&items));

    (void)classad_set_text(slot, available, list, &unusual_name);
}
