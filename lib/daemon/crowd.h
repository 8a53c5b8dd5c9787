/* crowd.h - the connections of commands and strangers, counted by user, so that whoever crowds a
 * daemon is the one who has to wait. */
#pragma once

#include <sys/queue.h>

#include "lib/base/map.h"
#include "lib/daemon/channel.h"

/* A zeroed crowd is empty and ready. It lasts as long as the process. */
struct crowd {
    struct map users; /* of struct company */
    size_t count;
};

/* Hangs up, and has to lead to crowd_leave. */
typedef void dismiss_fn(void *holder, const struct error *why);

/* One connection's place. A zeroed seat is in no crowd. */
struct seat {
    struct company *company;
    dismiss_fn *dismiss;
    void *holder;
    TAILQ_ENTRY(seat) row;
};

/* `user` is NULL for one who has yet to prove who they are. */
void crowd_enter(struct crowd *crowd, struct seat *seat, struct channel *channel, const char *user);
/* The same for a connection that has no channel. */
void crowd_seat(struct crowd *crowd, struct seat *seat, dismiss_fn *dismiss, void *holder,
                const char *user);
void crowd_leave(struct seat *seat);

/* If there are too many connections, dismisses one of the user who has most. Its channel's owner
 * has to call crowd_leave. */
void crowd_thin(struct crowd *crowd);
