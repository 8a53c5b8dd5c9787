/* lookahead.h - has the processor fetch what an expression will read of ads, before their turn.
 *
 * Trying a condition on thousands of ads is otherwise mostly waiting for memory, for one at a time.
 */
#pragma once

#include "lib/classad/footprint.h"

enum {
    LOOKAHEAD_ADS = 64 /* at a time */
};

/* Adds the first few of the names that `expr` mentions. */
void lookahead_plan(const struct expr *expr, struct name_set *names);
void lookahead_fetch(const struct name_set *names, struct classad *const *ads, size_t count);
