/* patience.h - how long a command goes on trying, and how it paces its tries. */
#pragma once

#include "lib/config/config.h"

/* Start from zero. */
struct patience {
    int64_t deadline_ms; /* TOOL_TIMEOUT after the first failure */
    int64_t pause_ms;
};

/* Sleeps until the next try is due. False, with that added to `error`, if the time is up. */
bool patience_wait(struct patience *patience, struct config *config, struct error *error);
