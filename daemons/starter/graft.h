/* graft.h - mounts a standard job's remote paths in its own view of the execute host.
 *
 * The host's files are never changed. Where a path lacks a place, the folder that should hold it is
 * covered with a stand-in in memory, in which all its entries are mounted again. */
#pragma once

#include "lib/base/account.h"
#include "lib/job/remote_paths.h"

/* Where the scratch folder is if a remote path would hide it. */
#define MOVED_SCRATCH "/condor_scratch"

struct graft_order {
    uint32_t count;
    uint32_t folders; /* a bit for each path that is one */
    uint32_t moves_scratch;
    char paths[REMOTE_PATHS_LIMIT_BYTES + 1]; /* each with its NUL */
};

/* The FUSE device of each path, in order. Nothing in the mounts can be used until they are served.
 */
struct grafts {
    int fds[REMOTE_PATH_LIMIT];
    size_t count;
};

void graft_order_add(struct graft_order *order, const char *path, bool is_folder);

/* For a process with one thread. The order is not trusted: paths are followed with the user's
 * rights, and neither this process nor any that it starts can gain privilege afterwards. */
int graft_make(const struct graft_order *order, const struct account *user, const char *scratch,
               struct grafts *grafts, struct error *error);

/* Once they are served. Until the kernel has asked whose a mount is, it takes it for root's, and in
 * a user namespace that forbids all writing. */
void graft_look_in(const struct graft_order *order);

/* Fails if this host does not allow grafts. */
int graft_probe(const struct account *user, struct error *error);
