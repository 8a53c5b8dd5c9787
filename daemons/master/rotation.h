/* rotation.h - keeps the logs of the host's daemons within their limits.
 *
 * Thousands of shadows and starters may hold a log open, as users who could not open it again. So
 * it is copied aside and emptied in place, under the lock that log.h describes. */
#pragma once

#include "lib/daemon/site.h"

/* It goes on as long as the process, and follows the configuration. */
void rotation_start(const struct site *site);
