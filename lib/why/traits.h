/* traits.h - what sets some jobs apart from the others, in words. Private to lib/why. */
#pragma once

#include "lib/why/draft.h"

enum trait {
    TRAIT_INPUT,
    TRAIT_READS,
    TRAIT_MEMORY,
    TRAIT_SYSTEM_TIME,
    TRAIT_FAULTS,
    MEASURED_TRAITS,
    TRAIT_HOST = MEASURED_TRAITS,
    TRAIT_FIRST,
    TRAIT_COUNT,
};

struct traits {
    bool has[TRAIT_COUNT];
};

/* Adds the evidence for the draft's jobs. There may be no others. */
struct traits describe_traits(const struct draft *draft, const struct why_set *others);

/* For jobs that were slow because they computed for longer. The verdict begins with `opening`. */
void conclude_on_work(const struct draft *draft, const struct why_set *others, struct traits traits,
                      const char *opening);
