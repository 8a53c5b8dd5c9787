/* clock.h - the two kinds of time. */
#pragma once

#include <stdint.h>

/* For leases and timers: never steps, and counts time spent suspended. */
int64_t clock_steady_ms(void);

/* For records, token expiry and users' policy: since 1970, and may step. */
int64_t clock_wall_ms(void);
int64_t clock_wall_s(void);
