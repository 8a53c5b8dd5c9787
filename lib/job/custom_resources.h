/* custom_resources.h - GPUs and a site's own resources, as ads speak of them.
 *
 * A slot's MachineResources names them. For each name X the slot has X, the number that are free,
 * and a job asks with RequestX. Those that are handed out by name are also listed in AvailableX, as
 * references to nested ads, and the job's RequireX chooses among those. */
#pragma once

#include "lib/base/array.h"
#include "lib/classad/classad.h"

/* What MachineResources begins with. */
#define STANDARD_RESOURCES "Cpus Memory Disk Swap"

enum {
    CUSTOM_NAME_LIMIT = 64
};

/* What a job gets of one resource. */
struct custom_share {
    char *name;
    int64_t amount;
    struct strings ids; /* empty if the resource is only counted */
};

struct custom_shares {
    ARRAY_FIELDS(struct custom_share);
};

#define AUTO_CUSTOM_SHARES __attribute__((cleanup(custom_shares_release))) struct custom_shares

void custom_shares_release(struct custom_shares *shares);

void custom_resource_names(const struct classad *slot, struct strings *names);

/* False if the job asks for more than the slot has. Otherwise `shares`, unless that is NULL, gets
 * an entry for each resource that it asks for. Distinct devices go before a second share of one. */
bool custom_shares_choose(const struct classad *slot, const struct classad *job,
                          struct custom_shares *shares);

/* True if the job asks for just as much of each as the slot has. */
bool custom_shares_fill(const struct classad *slot, const struct classad *job);

/* Takes the shares off what the ad offers. */
void custom_shares_withhold(const struct custom_shares *shares, struct classad *slot);

/* The attribute with that device's properties, such as GPUs_GPU_1a2b. The caller frees it. */
char *custom_device_attribute(const char *name, const char *id);
/* Sets AvailableX. */
void custom_list_available(struct classad *slot, const char *name, const struct strings *ids);
