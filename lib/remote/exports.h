/* exports.h - all that a job's calls can reach on its submit host, and the files that it has open.
 *
 * Beneath a path that the job's ad names no link is followed: the execute host's kernel does that.
 * Everything here blocks, and fails with errno set: to EACCES for what lies outside, and to EROFS
 * for what may only be read. */
#pragma once

#include "lib/base/map.h"
#include "lib/job/remote_paths.h"
#include "lib/remote/call.h"

struct exports {
    struct remote_paths paths;
    char *kept_name;    /* of the folder, in each writable path, for what CALL_KEEP keeps */
    struct map handles; /* by their numbers */
};

#define KEPT_PREFIX ".condor_open."

/* Takes over the paths. */
struct exports *exports_new(struct remote_paths *paths, struct job_id job);
void exports_free(struct exports *exports);

/* A descriptor of its own for the file that a call means: its handle's, or else one of O_PATH. */
int exports_find(struct exports *exports, const struct call *call, bool is_for_writing);

/* The same for a path, and of O_PATH. */
int exports_reach(const struct exports *exports, const char *path, bool is_for_writing);

/* The folder in which that name may be made or removed. `*name` points into `path`. */
int exports_reach_folder(const struct exports *exports, const char *path, const char **name);

/* Opens the call's handle: by its path, or as `fd`, which it takes over. */
int exports_open(struct exports *exports, const struct call *call);
int exports_adopt(struct exports *exports, const struct call *call, int fd);

int exports_close(struct exports *exports, int64_t handle);
void exports_close_all(struct exports *exports);
