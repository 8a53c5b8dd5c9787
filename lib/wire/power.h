/* power.h - the words in which a host's daemons are turned on and off. */
#pragma once

#include "lib/wire/service.h"

/* In place of a service: every daemon but the master. */
#define SERVICE_ALL SERVICE_COUNT

/* How a daemon is stopped, the gentlest first. */
enum manner {
    MANNER_NONE,
    MANNER_PEACEFUL, /* once its jobs have finished, however long that takes */
    MANNER_DRAIN,    /* gracefully, with no limit on the time that a startd takes */
    MANNER_GRACEFUL,
    MANNER_FORCED, /* gracefully, even if it had been left in peace */
    MANNER_FAST,
    MANNER_KILL, /* which nobody can ask for */
};

/* As the options are called. */
extern const char *const manner_names[MANNER_KILL];

/* MANNER_NONE for any other word. */
enum manner manner_named(const char *name);

enum daemon_state {
    DAEMON_UNLISTED,
    DAEMON_OFF,
    DAEMON_STARTING,
    DAEMON_RUNNING,
    DAEMON_STOPPING,
    DAEMON_FAILING, /* it waits to be started again */
    DAEMON_STATE_COUNT,
};

extern const char *const daemon_state_names[DAEMON_STATE_COUNT];
