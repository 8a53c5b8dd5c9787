/* privilege.h - the only code that changes a process's identity. Each change is for good, and does
 * nothing in a personal pool. */
#pragma once

#include "lib/daemon/site.h"

/* Becomes condor, with no other groups. */
int privilege_become_service(const struct site *site, struct error *error);

/* Becomes a job's owner, with their groups. That user can neither trace the process nor read its
 * memory. */
int privilege_become_user(const struct site *site, const struct account *user, struct error *error);

/* For a process whose forks will do that: loads the account database's modules for them all. */
void privilege_prepare_for_many(const struct site *site);

/* Its two halves, for a system pool, between which the process is still root. */
int privilege_take_groups(const struct site *site, const struct account *user, struct error *error);
int privilege_take_ids(const struct account *user, struct error *error);

/* The one change that is undone, by NULL: root keeps its other powers, but has only that user's
 * rights to files. */
void privilege_use_files_as(const struct account *user);

/* For a personal pool: keeps its ids, and gains the right to mount in namespaces of its own. */
int privilege_enter_user_namespace(struct error *error);
