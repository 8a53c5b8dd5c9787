/* fence.h - the folders that a job may reach by chirp. No path or link leads out of them.
 *
 * Everything here blocks, and fails with errno set: to EACCES for what lies outside. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/base/array.h"

struct fence {
    char *start; /* where relative paths begin */
    struct strings folders;
};

/* `folders` is a list, or NULL for `start` alone. */
struct fence fence_make(const char *start, const char *folders);
void fence_release(struct fence *fence);

int fence_open(const struct fence *fence, const char *path, int flags, mode_t mode);

/* A name in a folder, for calls that act on the name itself. */
struct entry {
    int folder_fd; /* -1 after a failure */
    char *name;
};

void entry_release(struct entry *entry);
#define AUTO_ENTRY __attribute__((cleanup(entry_release))) struct entry

struct entry fence_locate(const struct fence *fence, const char *path);

/* True if a symbolic link to `target` leads nowhere outside, wherever inside it is put. */
bool fence_allows_target(const struct fence *fence, const char *target);
