#include "lib/job/provision.h"

#include <math.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/custom_resources.h"
#include "lib/job/resources.h"

/* The job's attribute with the names of the custom resources that its slot has any of. */
#define CUSTOM_LIST "ProvisionedCustomResources"

/* A slot's ad comes from the execute host, which may put only constants into a job. */
static void copy_constant(struct classad *to, const char *to_name, const struct classad *from,
                          const char *from_name)
{
    const struct expr *expr = classad_lookup(from, from_name);
    struct value value;

    if (expr != NULL && expr_is_literal(expr, &value)) {
        classad_set(to, to_name, expr);
    } else if (classad_lookup(to, to_name) != NULL) {
        classad_remove(to, to_name);
    }
}

static void record_custom(const struct classad *slot, const char *name, struct classad *job)
{
    AUTO_FREE char *provisioned = xasprintf("%sProvisioned", name);
    AUTO_FREE char *assigned = xasprintf("Assigned%s", name);

    copy_constant(job, provisioned, slot, name);
    copy_constant(job, assigned, slot, assigned);
}

void provision_record(const struct classad *slot, struct classad *job)
{
    AUTO(classad) *nothing = classad_new();
    AUTO_STRINGS earlier = { 0 };
    AUTO_STRINGS names = { 0 };
    AUTO_BUFFER given = { 0 };

    for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++) {
        copy_constant(job, resource_names[kind].provisioned, slot, resource_names[kind].free);
    }
    copy_constant(job, "RemoteSlotID", slot, "SlotID");
    copy_constant(job, "AssignedCpus", slot, "AssignedCpus");
    copy_constant(job, "AssignedMemoryNodes", slot, "AssignedMemoryNodes");

    text_split(classad_string(job, CUSTOM_LIST, ""), " ", &earlier);
    ARRAY_FOREACH(name, &earlier) {
        record_custom(nothing, *name, job);
    }
    custom_resource_names(slot, &names);
    ARRAY_FOREACH(name, &names) {
        if (classad_is_plain_name(*name) && classad_integer(slot, *name, 0) > 0) {
            record_custom(slot, *name, job);
            buffer_printf(&given, "%s%s", given.length > 0 ? " " : "", *name);
        }
    }
    if (given.length > 0) {
        classad_set_string(job, CUSTOM_LIST, given.data);
    } else if (earlier.count > 0) {
        classad_remove(job, CUSTOM_LIST);
    }
}

static void describe_request(const struct classad *job, const char *request, struct classad *event)
{
    double amount = 0;

    if (value_to_real(classad_evaluate(job, request, NULL), &amount)) {
        classad_set_integer(event, request, (int64_t)fmin(fmax(ceil(amount), 0), 1e18));
    }
}

void provision_describe(const struct classad *job, struct classad *event)
{
    AUTO_STRINGS names = { 0 };

    for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++) {
        copy_constant(event, resource_names[kind].free, job, resource_names[kind].provisioned);
        describe_request(job, resource_names[kind].request, event);
    }
    text_split(classad_string(job, CUSTOM_LIST, ""), " ", &names);
    ARRAY_FOREACH(name, &names) {
        AUTO_FREE char *provisioned = xasprintf("%sProvisioned", *name);
        AUTO_FREE char *assigned = xasprintf("Assigned%s", *name);
        AUTO_FREE char *request = xasprintf("Request%s", *name);
        AUTO_FREE char *average = xasprintf("%sAverageUsage", *name);
        AUTO_FREE char *usage = xasprintf("%sUsage", *name);

        copy_constant(event, *name, job, provisioned);
        copy_constant(event, assigned, job, assigned);
        copy_constant(event, usage, job, average);
        classad_set_integer(event, request, 0);
        describe_request(job, request, event);
    }
}
