/* testing.h - cmocka with the headers that it needs, and seeded dice for property tests. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

struct dice {
    unsigned short state[3];
};

static inline struct dice dice_new(unsigned short seed)
{
    print_message("seed %u\n", seed);
    return (struct dice){ { seed, 0x4b6e, 0x7472 } };
}

/* From 0 to `sides` - 1. */
static inline int roll(struct dice *dice, size_t sides)
{
    return (int)((size_t)nrand48(dice->state) % sides);
}
