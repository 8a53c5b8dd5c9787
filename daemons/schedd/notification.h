/* notification.h - which events a job's owner is told of by e-mail, and in what words. */
#pragma once

#include "lib/config/config.h"
#include "lib/eventlog/event.h"

/* The values of JobNotification. */
enum notification {
    NOTIFY_NEVER,
    NOTIFY_ALWAYS,
    NOTIFY_COMPLETE,
    NOTIFY_ERROR,
    NOTIFY_START,
};

/* The letter, an ad for the notice "mail" that the caller owns; NULL if none is wanted. `job` is as
 * the event has left it. */
struct classad *notification_for(struct config *config, const struct classad *job,
                                 enum event_kind kind);
