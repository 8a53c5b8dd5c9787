/* hardware.h - what this machine has, by hwloc, and which of its cores jobs are bound to. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/array.h"
#include "lib/base/error.h"

/* What counts as one of the machine's Cpus: a hardware thread, or a core with all its threads. */
struct core {
    char *cpus;     /* the kernel's numbers for it, between commas */
    unsigned users; /* how many slots are bound to it */
};

struct hardware {
    ARRAY(struct core) cores; /* those that this process may use; neighbours are near each other */
    int64_t memory_mib;
};

int hardware_detect(struct hardware *hardware, bool counts_threads, struct error *error);

/* The cores of one slot. */
struct binding {
    ARRAY_FIELDS(struct core *);
};

/* Takes that many of the least used cores, or all if there are no more. Returns their numbers,
 * which the caller frees. */
char *hardware_bind(struct hardware *hardware, int64_t count, struct binding *binding);
void binding_release(struct binding *binding);
