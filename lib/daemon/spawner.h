/* spawner.h - a daemon's side of its warm parent, the small process that forks its children.
 *
 * Forking from a small process is several times quicker than from a large one or than exec, and
 * lets the daemon itself give up root. */
#pragma once

#include "lib/daemon/channel.h"
#include "lib/daemon/spawn_protocol.h"

struct spawner;
struct child;

/* Starts the program and waits until it is ready. Call it before giving up root. If the parent
 * ever dies, so does the daemon. */
struct spawner *spawner_start(const char *program, struct error *error);

/* A set of `enum spawn_ability`. */
unsigned spawner_abilities(const struct spawner *spawner);

/* Has the parent read the configuration again, for the children that it forks from now on. If that
 * fails, it logs why and keeps the old. */
typedef void spawner_done_fn(bool is_done, void *context);
void spawner_reconfigure(struct spawner *spawner, spawner_done_fn *done, void *context);

/* Ends the parent and all its children, and waits for that. */
void spawner_stop(struct spawner *spawner);

struct child_owner {
    const struct command *commands;
    void *context;
    /* The child and all its descendants are gone. The child is freed when this returns. */
    void (*ended)(const struct error *why, bool is_failure, void *context);
};

/* Has a child forked as `user`. A failure is reported through `ended`. */
struct child *child_start(struct spawner *spawner, enum spawn_role role, const char *user,
                          const struct child_owner *owner);

/* NULL once the child has hung up. */
struct channel *child_channel(const struct child *child);

/* Ends the child whatever it does. `ended` follows. */
void child_kill(struct child *child);

/* Hangs up on the child, which then exits by itself, and hears no more of it. Accepts NULL. */
void child_dismiss(struct child *child);
