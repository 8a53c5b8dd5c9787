/* mounts.h - the folders that a job of a system pool has to itself, such as /tmp. */
#pragma once

#include "lib/classad/classad.h"
#include "lib/daemon/site.h"

enum {
    MOUNT_LIST_SIZE = 2048
};

struct mount_list {
    char folders[MOUNT_LIST_SIZE]; /* between commas; each is replaced by its namesake in scratch */
    uint32_t has_private_shm;
};

/* Adds those that MOUNT_UNDER_SCRATCH names for this job. */
void mounts_list_wanted(const struct site *site, const struct classad *job,
                        const struct classad *slot, struct strings *folders);

/* As the user: fills in a zeroed list, and makes its folders in the scratch folder. One that holds
 * the job's own folder, program or streams stays shared. */
int mounts_choose(const struct site *site, const struct classad *job, const struct classad *slot,
                  struct mount_list *list, struct error *error);

/* As root: gives this process a view of its own, with those mounts. The list is not trusted. */
int mounts_make(const struct site *site, const char *scratch, const struct mount_list *list,
                struct error *error);

/* Fails if this host does not let even root do that. */
int mounts_probe(struct error *error);
