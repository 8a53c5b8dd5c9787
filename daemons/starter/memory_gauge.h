/* memory_gauge.h - a job's memory, now and at its peak: what its processes hold, each shared page
 * once, and no file cache. A zeroed gauge is ready. */
#pragma once

#include <sys/resource.h>

#include "daemons/starter/census.h"
#include "daemons/starter/cgroup.h"

struct memory_gauge {
    int64_t current_kib;
    int64_t peak_kib;
    /* The rest is private. */
    int64_t charge_kib;
    int64_t most_cache_kib;
    int64_t most_mapped_kib;
    int64_t activity;
    int64_t others_kib;
    int64_t others_peak_charge_kib;
};

/* What the cgroup holds now, and has held so far, is not the job's. */
void memory_gauge_discount(struct memory_gauge *gauge, const struct cgroup *cgroup);

/* With a memory controller. It is cheap enough to be called many times a second. */
void memory_gauge_poll(struct memory_gauge *gauge, const struct cgroup *cgroup);

/* The same, and then finds a spike that fell between polls. `io_kib` is all that the job has read
 * from disks and written. */
void memory_gauge_read_cgroup(struct memory_gauge *gauge, const struct cgroup *cgroup,
                              int64_t io_kib);

/* Without a controller. */
void memory_gauge_read_census(struct memory_gauge *gauge, const struct census *census);

/* Without a controller, for a job that ended before samples could tell much. */
void memory_gauge_read_rusage(struct memory_gauge *gauge, const struct rusage *usage);
