/* resources.h - what a slot has and a job takes. The negotiator, the startd and the schedd all
 * reckon with these functions, so they agree on what fits. */
#pragma once

#include "lib/classad/classad.h"

enum resource {
    RESOURCE_CPUS,
    RESOURCE_MEMORY, /* MiB */
    RESOURCE_DISK,   /* KiB */
    RESOURCE_COUNT,
};

struct resources {
    int64_t of[RESOURCE_COUNT];
};

/* The attributes that speak of one resource. */
struct resource_names {
    const char *free;        /* Cpus: what a slot has to give */
    const char *slot_total;  /* TotalSlotCpus: that and what it has given */
    const char *total;       /* TotalCpus: the whole machine's */
    const char *consumption; /* ConsumptionCpus: how the slot rounds a request up */
    const char *request;     /* RequestCpus */
    const char *provisioned; /* CpusProvisioned: what a running job got */
    const char *largest;     /* LargestCpus: the most that any slot of the pool has */
};

extern const struct resource_names resource_names[RESOURCE_COUNT];

struct resources resources_of_slot(const struct classad *slot);
void resources_put_in_slot(struct resources resources, struct classad *slot);

/* Adds `change`, times `sign`. */
void resources_add(struct resources *resources, struct resources change, int sign);

/* False if the job asks for more than the slot has. Otherwise `*share` is what it would be given:
 * its request, rounded up as the slot likes, but no more than there is. */
bool resources_share(const struct classad *slot, const struct classad *job,
                     struct resources *share);
