/* own_limits.h - the limits of the cgroups, v1 or v2, that hold this process and so all its jobs.
 */
#pragma once

#include <stdint.h>

/* INT64_MAX where there is none. */
struct own_limits {
    int64_t cpu_count; /* the quota of CPU time, rounded up to whole cores */
    int64_t memory_mib;
};

/* `membership` is the path of /proc/self/cgroup, and `mounts` that of /sys/fs/cgroup. */
struct own_limits own_limits_read(const char *membership, const char *mounts);
