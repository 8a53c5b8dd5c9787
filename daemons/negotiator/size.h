/* size.h - how much of a slot a job takes, custom resources included. */
#pragma once

#include "lib/job/custom_resources.h"
#include "lib/job/resources.h"

enum {
    /* A shortfall counts so many of the custom resources that one job asks for. */
    COUNTED_CUSTOMS = 13
};

/* A zeroed one is nothing. */
struct size {
    struct resources resources;
    struct custom_shares customs;
};

#define AUTO_SIZE __attribute__((cleanup(size_release))) struct size

/* What the job would be given of the slot. False if that has too little. */
bool size_of_job(struct size *size, const struct classad *job, const struct classad *slot);
/* All that the slot has. */
struct size size_of_slot(const struct classad *slot);
/* Leaves `size` as nothing. */
struct size size_take(struct size *size);
void size_release(struct size *size);

/* True if a dynamic slot of that size is reused for a job that would be given `asked`. */
bool size_is_like(const struct size *size, const struct size *asked);
/* Raises each amount to that of `other`, where that is more. */
void size_cover(struct size *size, const struct size *other);
int64_t size_custom(const struct size *size, const char *name);
/* The caller owns the result: the ad that a dynamic slot of that size would have. */
struct classad *size_carve(const struct size *size, struct classad *slot);

/* How much more is needed of each resource that `wanted` has. */
struct shortfall {
    const struct size *wanted;
    int64_t of[RESOURCE_COUNT + COUNTED_CUSTOMS];
};

/* Beyond what the slot has to give. */
struct shortfall shortfall_in(const struct classad *slot, const struct size *wanted);
/* With 1, that much more is taken; with -1, it is given back. */
void shortfall_add(struct shortfall *shortfall, const struct size *size, int sign);
/* Makes each amount the lesser of the two. */
void shortfall_lessen(struct shortfall *shortfall, const struct shortfall *other);
bool shortfall_is_nil(const struct shortfall *shortfall);
/* True if `size` has any of what is lacking. */
bool shortfall_is_eased_by(const struct shortfall *shortfall, const struct size *size);
