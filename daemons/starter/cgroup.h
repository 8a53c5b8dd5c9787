/* cgroup.h - one run's cgroup, named after its starter and made afresh for each run.
 *
 * Root makes it in a system pool. All that is done to it afterwards goes through descriptors that
 * were opened then, so the job's user never has the right to leave it or to change it. */
#pragma once

#include "daemons/starter/device_filter.h"
#include "daemons/starter/hierarchy.h"

struct cgroup;

struct cgroup_limits {
    int64_t memory_mib; /* 0 for no limit */
    int64_t cpus;       /* sets its weight */
    uint32_t may_swap;
    uint32_t denied_count;
    dev_t denied[DENIED_DEVICE_LIMIT];
};

/* Removes that starter's last one first. */
struct cgroup *cgroup_make(const struct cgroup_bases *bases, pid_t starter,
                           const struct cgroup_limits *limits, struct error *error);
/* Only closes it. */
void cgroup_free(struct cgroup *cgroup);
DEFINE_AUTO(cgroup, cgroup_free)

/* Kills what is in it and removes it. False if it is still there, as it may be unless `may_wait`.
 */
bool cgroup_remove(const struct cgroup_bases *bases, pid_t starter, bool may_wait);
void cgroup_remove_all(const struct cgroup_bases *bases);

/* As fork, but the child is in the cgroup, and the C library does not know of it: if the parent has
 * threads, the child may make only system calls. */
pid_t cgroup_fork(const struct cgroup *cgroup);

/* Moves a process into that starter's. Returns -1 with errno set. */
int cgroup_add(const struct cgroup_bases *bases, pid_t starter, pid_t pid);

/* Gives up what would let this process put others there, before it gives up root. */
void cgroup_seal(struct cgroup *cgroup);

void cgroup_freeze(const struct cgroup *cgroup, bool is_frozen);
void cgroup_kill(const struct cgroup *cgroup);

void cgroup_read_cpu(const struct cgroup *cgroup, double *user_s, double *system_s);
/* How long all its processes have waited for memory; 0 if the kernel does not tell. */
double cgroup_memory_stall_s(const struct cgroup *cgroup);

/* The rest needs the memory controller. Sizes are in KiB. */
bool cgroup_has_memory(const struct cgroup *cgroup);
/* All that it is charged for, file cache too: now, and at most (0 before Linux 5.19 on v2). */
int64_t cgroup_charge_kib(const struct cgroup *cgroup);
int64_t cgroup_peak_charge_kib(const struct cgroup *cgroup);

/* The parts of that. They fall short of it while pages are being freed. */
struct memory_parts {
    int64_t resident_kib; /* its processes' own or shared memory */
    int64_t other_kib;    /* file cache, and the kernel's own */
};

struct memory_parts cgroup_memory_parts(const struct cgroup *cgroup);

enum shortage {
    SHORTAGE_NONE,
    SHORTAGE_OWN,     /* the kernel has killed a process at the cgroup's limit */
    SHORTAGE_MACHINE, /* or because the whole machine ran out */
};

enum shortage cgroup_shortage(const struct cgroup *cgroup);
