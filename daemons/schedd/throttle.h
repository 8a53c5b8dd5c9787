/* throttle.h - turns at something of which only so many may go on at once, shared between users.
 *
 * The next turn goes to the user who has the fewest, and among equals to the one who was served
 * longest ago. A zeroed throttle is ready. */
#pragma once

#include "lib/base/map.h"

struct turn;

struct throttle {
    struct map users; /* those with turns, granted or waiting */
    int64_t granted_count;
    uint64_t clock; /* counts the grants */
};

/* The turn waits until throttle_next gives it. */
struct turn *throttle_ask(struct throttle *throttle, const char *name, void *context);

/* Grants a turn and returns its context, or NULL if none can be. A `limit` of 0 is none. */
void *throttle_next(struct throttle *throttle, int64_t limit);

/* Ends a turn, granted or not. Accepts NULL. */
void turn_free(struct turn *turn);
bool turn_is_granted(const struct turn *turn);
