/* archive.h - the files that hold finished jobs: history.1.db, history.2.db and so on.
 *
 * The newest takes new jobs until it is full, and the oldest is then removed whole. Every call
 * blocks, and belongs in the history's thread. */
#pragma once

#include "lib/base/array.h"
#include "lib/base/buffer.h"
#include "lib/job/job_id.h"

struct archive;

/* Offsets are into the `strings` of its list. */
struct archived_job {
    struct job_id id;
    size_t owner_at;
    size_t ad_at;
    size_t cluster_ad_at; /* shared with the job before, if that is of the same cluster */
};

struct archived_jobs {
    ARRAY_FIELDS(struct archived_job);
    struct buffer strings;
    bool may_be_old; /* some may have been added long ago, and so be in any file */
};

/* Adds a string with its NUL, and returns its offset. */
size_t archived_jobs_keep(struct archived_jobs *jobs, const char *text);
void archived_jobs_release(struct archived_jobs *jobs);

/* Opens nothing yet. It keeps `spare_files` beside the newest. */
struct archive *archive_new(const char *spool, int64_t file_limit_bytes, int64_t spare_files);

/* Commits the jobs. Those that it has already are passed over, so this is safe to repeat. */
int archive_add(struct archive *archive, const struct archived_jobs *jobs, struct error *error);

struct archive_search {
    bool is_forwards;
    /* At most one of these narrows it, by an index. */
    struct job_id id;       /* with a cluster of 0, any */
    const char *owner;      /* in any letter case, as a constraint would take it */
    int64_t lowest_cluster; /* a search by owner passes over the jobs of those below */

    /* How far it has got. Start with zeros. */
    int64_t file;
    int64_t row;
    bool is_done;
};

/* Adds the next slice of the jobs, in the order in which they finished or against it. */
int archive_read(struct archive *archive, struct archive_search *search, struct archived_jobs *jobs,
                 struct error *error);
