/* launcher.h - a starter's hold on its job's processes, through all the launches of a run.
 *
 * In a personal pool their family is the starter's own. In a system pool it is a keeper's, and so
 * it is for a standard job, whose launch waits for files that the starter serves. */
#pragma once

#include "daemons/starter/family.h"
#include "daemons/starter/remote_files.h"
#include "lib/daemon/warm_parent.h"

struct launcher;

/* These do what family_new, family_launch and family_signal do, but may answer later. `broken` says
 * that a keeper has died, and that its job may still be running. Usage and results cover the run's
 * earlier launches too. A signal also ends any suspension, for the rest of the run. */
struct launcher *launcher_new(const struct forked *forked, struct remote_files *files,
                              const struct family_owner *owner,
                              void (*broken)(const struct error *why, void *context));
void launcher_launch(struct launcher *launcher, struct classad *job, struct classad *slot);
void launcher_signal(struct launcher *launcher, int number);

/* Why the job cannot be entered now, or NULL. */
const char *launcher_obstacle(const struct launcher *launcher);
/* As family_visit. */
void launcher_visit(const struct launcher *launcher, int call_fd);

enum suspender {
    SUSPENDER_USER = 1,
    SUSPENDER_MACHINE = 2,
};

/* The job runs only while neither wants it suspended. A wish may come before the launch. */
void launcher_suspend(struct launcher *launcher, enum suspender who, bool is_wanted);

/* Takes figures of usage that the startd has measured, and reports them with its own. */
void launcher_add_figures(struct launcher *launcher, const struct classad *figures);

/* Calls `measured` with the latest usage, if there is any. */
void launcher_repeat(struct launcher *launcher);

/* Forgets the usage and the wishes of a run that has ended. */
void launcher_forget(struct launcher *launcher);
