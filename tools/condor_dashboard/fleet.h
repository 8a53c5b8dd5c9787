/* fleet.h - the pool's machines, put together from their slots' ads. */
#pragma once

#include "tools/condor_dashboard/pages.h"

enum stuff {
    STUFF_CPUS,
    STUFF_MEMORY, /* MiB */
    STUFF_GPUS,
    STUFF_COUNT,
};

/* The attributes that say how much a slot has. */
extern const char *const stuff_attributes[STUFF_COUNT];

struct amounts {
    double all[STUFF_COUNT];
    double claimed[STUFF_COUNT];
};

struct machine {
    const char *name;
    const char *trouble; /* why it takes no jobs, in a word or two; or NULL */
    struct amounts amounts;
    ARRAY(const struct classad *) claims; /* its claimed slots */
};

/* A zeroed fleet is empty. */
struct fleet {
    ARRAY(struct machine *) machines; /* in order of name */
    struct amounts amounts;
    double free_weight;
    struct map by_name;
    struct ad_list ads;
};

#define AUTO_FLEET __attribute__((cleanup(fleet_release))) struct fleet

/* It leaves out dynamic slots, which are most of a pool's ads. */
int fleet_fetch(struct visit *visit, struct fleet *fleet, struct error *error);
/* Adds those to the claims of some of the machines. */
int fleet_fetch_claims(struct visit *visit, struct fleet *fleet, size_t first, size_t most,
                       struct error *error);
void fleet_release(struct fleet *fleet);

/* Whom a claimed slot is charged to. */
const char *slot_user(const struct classad *slot);

/* machines.c: a card for each of up to `most`, from the visit's offset on. */
int section_machines(struct visit *visit, struct fleet *fleet, size_t most, struct error *error);
/* The headline figures for cores, memory and any GPUs. */
void tiles_of_amounts(const struct visit *visit, const struct amounts *amounts);
