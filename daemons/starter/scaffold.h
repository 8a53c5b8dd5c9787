/* scaffold.h - makes places to mount on, which only this process's mount namespace has. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/base/array.h"
#include "lib/base/error.h"

/* A zeroed one is ready. */
struct scaffold {
    ARRAY(dev_t) devices; /* of the stand-ins */
    ARRAY(int) to_seal;   /* folders */
};

/* Releasing it takes away the right to write, so that what a job puts beside its remote paths fails
 * rather than vanishes. Only a stand-in for a folder that the user could write to keeps it. */
#define AUTO_SCAFFOLD __attribute__((cleanup(scaffold_release))) struct scaffold
void scaffold_release(struct scaffold *scaffold);

/* Afterwards `path` is a folder, or a file, as asked. It may change the process's root. */
int scaffold_make_place(struct scaffold *scaffold, const char *path, bool is_folder,
                        struct error *error);

/* A descriptor of O_PATH. Fails if links lead to where a mount would hide the system's files. */
int scaffold_open_place(const char *path, struct error *error);

/* Mounts the one, with all that is mounted beneath it, on the other. Fails with errno set. */
int scaffold_bind(int source_fd, int target_fd);
