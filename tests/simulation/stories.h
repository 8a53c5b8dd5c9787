/* stories.h - what is simulated. Each story prints its figures. */
#pragma once

#include "tests/simulation/world.h"

struct scale {
    int64_t machines;
    int64_t users;
    int64_t days; /* of which the first third is not measured */
    int64_t step_s;
    int64_t seed;
    int64_t tolerance; /* of shares, in per cent */
};

/* The configuration's defaults, and then these lines. The caller releases the result. */
struct rulebook story_rules(const char *lines);
/* Machines of 16 and of 32 cores, with 4 GiB a core. A tenth have four GPUs. */
struct world *story_world(const struct scale *scale, const struct rulebook *rules);

/* Each is false, and says why, unless its figures are as the manual promises. */

/* Users in groups, who always have jobs of mixed sizes waiting. */
bool tell_of_shares(const struct scale *scale);
/* Whole-machine jobs, under an endless stream of one-core jobs. */
bool tell_of_starvation(const struct scale *scale);

/* Prints a failure if `holds` is false. Returns `holds`. */
bool expect(bool holds, const char *claim);
