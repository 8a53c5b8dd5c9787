/* systemd.h - what the master tells the service manager. Without one, these do nothing. */
#pragma once

#include "lib/config/config.h"

/* Every daemon has started. */
void systemd_tell_ready(struct config *config);

/* Every daemon has stopped. It is not said sooner, since systemd would then put its own time limit
 * on a peaceful stop, which lasts as long as the jobs do. */
void systemd_tell_ending(bool is_restart);

/* From now on, shows that the event loop turns, if the unit has a WatchdogSec. */
void systemd_feed_watchdog(void);
