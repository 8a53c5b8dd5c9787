/* cache.h - the folder of a host's images, which every user reads and none can write.
 *
 * What has a dot before its name is unfinished, or is no longer wanted. A draft is locked. */
#pragma once

#include "lib/base/error.h"

struct draft_folder {
    char *path;
    int fd;
};

#define AUTO_DRAFT_FOLDER __attribute__((cleanup(draft_folder_release))) struct draft_folder

/* Makes one that only this account can enter, and the cache if need be. */
int draft_folder_make(struct draft_folder *draft, const char *cache, struct error *error);
/* Removes it, unless it was renamed. */
void draft_folder_release(struct draft_folder *draft);

/* Removes all that has a dot and no lock. */
void cache_sweep(const char *cache);
