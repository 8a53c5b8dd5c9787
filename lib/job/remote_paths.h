/* remote_paths.h - the paths of its submit host that a job of the standard universe may use.
 *
 * condor_submit, the shadow and the starter make the same list from the same ad. */
#pragma once

#include "lib/base/array.h"
#include "lib/job/run.h"

enum {
    REMOTE_PATH_LIMIT = 32, /* not counting those within another */
    REMOTE_PATHS_LIMIT_BYTES = 8000,
};

struct remote_path {
    char *path; /* as path_plain gives it */
    bool is_writable;
    bool is_stream;         /* a file that is made if it is missing */
    enum hold_code missing; /* why the job is held if it cannot be had */
};

/* In order of their paths, so that each comes after any that holds it. */
struct remote_paths {
    ARRAY_FIELDS(struct remote_path);
};

#define AUTO_REMOTE_PATHS __attribute__((cleanup(remote_paths_release))) struct remote_paths

bool job_is_standard(const struct classad *job);

/* Fills a zeroed list, which has to be released even after a failure. `job` has had its $$() filled
 * in. */
int remote_paths_of(const struct classad *job, struct remote_paths *paths, struct error *error);
void remote_paths_release(struct remote_paths *paths);

/* The outermost that holds `path`, or is it: among all, or the writable. NULL if there is none. */
const struct remote_path *remote_paths_find(const struct remote_paths *paths, const char *path,
                                            bool must_be_writable);

/* True for the folders that have to stay the execute host's own, and for what lies in them. */
bool path_is_in_system(const char *path);
/* True if a mount there would hide any part of those. */
bool path_covers_system(const char *path);
