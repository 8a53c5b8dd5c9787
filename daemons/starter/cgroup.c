#include "daemons/starter/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/sched.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "daemons/starter/kernel_file.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

#define NAME_PREFIX "starter_"

enum {
    WEIGHT_OF_A_CORE = 100,
    MOST_WEIGHTED_CORES = 100,
    REMOVAL_PATIENCE_MS = 5000,
    REMOVAL_PAUSE_US = 200,
};

/* What the memory controller calls things. */
struct memory_names {
    const char *limit;
    const char *swap_limit;
    const char *charge;
    const char *peak;
    const char *events; /* has oom_kill */
    const char *anonymous;
    const char *shared;
    const char *cache; /* with the shared */
};

static const struct memory_names v2_names = {
    "memory.max",    "memory.swap.max", "memory.current", "memory.peak",
    "memory.events", "anon ",           "shmem ",         "file ",
};

static const struct memory_names v1_names = {
    "memory.limit_in_bytes", "memory.memsw.limit_in_bytes",
    "memory.usage_in_bytes", "memory.max_usage_in_bytes",
    "memory.oom_control",    "total_rss ",
    "total_shmem ",          "total_cache ",
};

struct cgroup {
    int fds[HIERARCHY_COUNT];
    int entry_fds[HIERARCHY_COUNT]; /* the `tasks` of a v1 hierarchy */
    int freeze_fd;
    int kill_fd;
    int memory_fd; /* one of `fds` */
    const struct memory_names *memory;
    int64_t limit_kib;
};

static char *name_for(pid_t starter)
{
    return xasprintf(NAME_PREFIX "%d", starter);
}

static bool try_removal(const struct cgroup_bases *bases, const char *name)
{
    for (enum hierarchy which = 0; which < HIERARCHY_COUNT; which++) {
        if (bases->fds[which] >= 0 && unlinkat(bases->fds[which], name, AT_REMOVEDIR) < 0 &&
            errno != ENOENT) {
            return false;
        }
    }
    return true;
}

static bool remove_named(const struct cgroup_bases *bases, const char *name, bool may_wait)
{
    const int64_t deadline_ms = clock_steady_ms() + REMOVAL_PATIENCE_MS;

    for (unsigned pause_us = REMOVAL_PAUSE_US; !try_removal(bases, name); pause_us *= 2) {
        AUTO_FREE char *kill_file = path_join(name, "cgroup.kill");

        (void)kernel_write(bases->fds[HIERARCHY_UNIFIED], kill_file, "1");
        if (!may_wait || clock_steady_ms() > deadline_ms) {
            return false;
        }
        (void)usleep(pause_us);
    }
    return true;
}

bool cgroup_remove(const struct cgroup_bases *bases, pid_t starter, bool may_wait)
{
    AUTO_FREE char *name = name_for(starter);

    return remove_named(bases, name, may_wait);
}

static int is_a_run(const struct dirent *entry)
{
    return text_after(entry->d_name, NAME_PREFIX) != NULL;
}

void cgroup_remove_all(const struct cgroup_bases *bases)
{
    for (enum hierarchy which = 0; which < HIERARCHY_COUNT; which++) {
        AUTO_FREE struct dirent **entries = NULL;
        const int count = scandirat(bases->fds[which], ".", &entries, is_a_run, NULL);

        for (int i = 0; i < count; i++) {
            (void)remove_named(bases, entries[i]->d_name, true);
            free(entries[i]);
        }
    }
}

static int make_folders(struct cgroup *cgroup, const struct cgroup_bases *bases, const char *name)
{
    for (enum hierarchy which = 0; which < HIERARCHY_COUNT; which++) {
        if (bases->fds[which] < 0) {
            continue;
        }
        if (mkdirat(bases->fds[which], name, 0755) < 0) {
            return -1;
        }
        cgroup->fds[which] = kernel_open_folder(bases->fds[which], name);
        if (which != HIERARCHY_UNIFIED) {
            cgroup->entry_fds[which] = openat(cgroup->fds[which], "tasks", O_WRONLY | O_CLOEXEC);
            if (cgroup->entry_fds[which] < 0) {
                return -1;
            }
        }
    }

    const int fd = cgroup->fds[HIERARCHY_UNIFIED];

    cgroup->freeze_fd = openat(fd, "cgroup.freeze", O_WRONLY | O_CLOEXEC);
    cgroup->kill_fd = openat(fd, "cgroup.kill", O_WRONLY | O_CLOEXEC);
    return cgroup->freeze_fd < 0 || cgroup->kill_fd < 0 ? -1 : 0;
}

static int limit_memory(struct cgroup *cgroup, const struct cgroup_limits *limits)
{
    const bool is_v1 = cgroup->fds[HIERARCHY_MEMORY] >= 0;
    const int fd = cgroup->fds[is_v1 ? HIERARCHY_MEMORY : HIERARCHY_UNIFIED];

    cgroup->memory_fd = fd;
    cgroup->memory = is_v1 ? &v1_names : &v2_names;
    cgroup->limit_kib = 1024 * MAX(0, MIN(limits->memory_mib, INT32_MAX));
    if (cgroup->limit_kib == 0) {
        return 0;
    }
    if (kernel_write(fd, cgroup->memory->limit, "%" PRId64 "K", cgroup->limit_kib) < 0) {
        return -1;
    }
    /* In v1 this limits memory and swap together. A kernel that does not count swap lacks it. */
    if (!limits->may_swap) {
        (void)kernel_write(fd, cgroup->memory->swap_limit, "%" PRId64 "K",
                           is_v1 ? cgroup->limit_kib : 0);
    }
    return is_v1 ? 0 : kernel_write(fd, "memory.oom.group", "1");
}

static int weigh_cpu(const struct cgroup *cgroup, int64_t cpus)
{
    const bool is_v1 = cgroup->fds[HIERARCHY_CPU] >= 0;

    return kernel_write(cgroup->fds[is_v1 ? HIERARCHY_CPU : HIERARCHY_UNIFIED],
                        is_v1 ? "cpu.shares" : "cpu.weight", "%" PRId64,
                        WEIGHT_OF_A_CORE * MAX(1, MIN(cpus, MOST_WEIGHTED_CORES)));
}

struct cgroup *cgroup_make(const struct cgroup_bases *bases, pid_t starter,
                           const struct cgroup_limits *limits, struct error *error)
{
    AUTO_FREE char *name = name_for(starter);
    AUTO(cgroup) *cgroup = NEW(struct cgroup);

    *cgroup = (struct cgroup){
        .fds = { -1, -1, -1 }, .entry_fds = { -1, -1, -1 }, .freeze_fd = -1, .kill_fd = -1
    };
    if (!remove_named(bases, name, true) || make_folders(cgroup, bases, name) < 0 ||
        (bases->has_memory && limit_memory(cgroup, limits) < 0) ||
        (bases->has_cpu && weigh_cpu(cgroup, limits->cpus) < 0)) {
        error_set_errno(error, "cannot make the cgroup %s/%s", bases->name, name);
        return NULL;
    }
    if (limits->denied_count > 0 && geteuid() == 0 &&
        device_filter_attach(cgroup->fds[HIERARCHY_UNIFIED], limits->denied,
                             MIN(limits->denied_count, DENIED_DEVICE_LIMIT), error) < 0) {
        return NULL;
    }
    return TAKE(cgroup);
}

void cgroup_seal(struct cgroup *cgroup)
{
    for (enum hierarchy which = 0; which < HIERARCHY_COUNT; which++) {
        close_at(&cgroup->entry_fds[which]);
    }
}

void cgroup_free(struct cgroup *cgroup)
{
    if (cgroup != NULL) {
        for (enum hierarchy which = 0; which < HIERARCHY_COUNT; which++) {
            close_at(&cgroup->fds[which]);
        }
        cgroup_seal(cgroup);
        close_at(&cgroup->freeze_fd);
        close_at(&cgroup->kill_fd);
        free(cgroup);
    }
}

/* To move a whole process takes a lock on every fork of the machine, and tens of milliseconds. A
 * birth in the cgroup does not, nor does a v1 thread that moves itself. */
pid_t cgroup_fork(const struct cgroup *cgroup)
{
    struct clone_args how = { .flags = CLONE_INTO_CGROUP,
                              .exit_signal = SIGCHLD,
                              .cgroup = (uint64_t)cgroup->fds[HIERARCHY_UNIFIED] };
    const pid_t pid = (pid_t)syscall(SYS_clone3, &how, sizeof(how));

    for (enum hierarchy which = 0; pid == 0 && which < HIERARCHY_COUNT; which++) {
        if (cgroup->entry_fds[which] >= 0 && write(cgroup->entry_fds[which], "0", 1) < 0) {
            (void)kill(getpid(), SIGKILL);
        }
    }
    return pid;
}

int cgroup_add(const struct cgroup_bases *bases, pid_t starter, pid_t pid)
{
    AUTO_FREE char *name = name_for(starter);
    AUTO_FREE char *path = path_join(name, "cgroup.procs");

    for (enum hierarchy which = 0; which < HIERARCHY_COUNT; which++) {
        if (bases->fds[which] >= 0 && kernel_write(bases->fds[which], path, "%d", pid) < 0) {
            return -1;
        }
    }
    return 0;
}

void cgroup_freeze(const struct cgroup *cgroup, bool is_frozen)
{
    (void)file_write_all(cgroup->freeze_fd, is_frozen ? "1" : "0", 1);
}

void cgroup_kill(const struct cgroup *cgroup)
{
    (void)file_write_all(cgroup->kill_fd, "1", 1);
}

void cgroup_read_cpu(const struct cgroup *cgroup, double *user_s, double *system_s)
{
    AUTO_BUFFER text = { 0 };
    const char *figures = kernel_read(cgroup->fds[HIERARCHY_UNIFIED], "cpu.stat", &text);

    *user_s = (double)kernel_field(figures, "user_usec ") / 1e6;
    *system_s = (double)kernel_field(figures, "system_usec ") / 1e6;
}

double cgroup_memory_stall_s(const struct cgroup *cgroup)
{
    AUTO_BUFFER text = { 0 };
    /* The last line is for the times when none of them could run, and ends in its total. */
    const char *total =
        strrchr(kernel_read(cgroup->fds[HIERARCHY_UNIFIED], "memory.pressure", &text), '=');

    return total ? (double)kernel_field(total, "=") / 1e6 : 0;
}

bool cgroup_has_memory(const struct cgroup *cgroup)
{
    return cgroup != NULL && cgroup->memory != NULL;
}

int64_t cgroup_charge_kib(const struct cgroup *cgroup)
{
    return kernel_read_number(cgroup->memory_fd, cgroup->memory->charge) / 1024;
}

int64_t cgroup_peak_charge_kib(const struct cgroup *cgroup)
{
    return kernel_read_number(cgroup->memory_fd, cgroup->memory->peak) / 1024;
}

static int64_t kernel_bytes(const struct cgroup *cgroup, const char *figures)
{
    if (cgroup->memory == &v1_names) {
        return kernel_read_number(cgroup->memory_fd, "memory.kmem.usage_in_bytes");
    }

    /* Linux 5.14 has the parts, and not yet their sum. */
    const int64_t parts = kernel_field(figures, "kernel_stack ") +
                          kernel_field(figures, "pagetables ") + kernel_field(figures, "slab ");

    return MAX(parts, kernel_field(figures, "kernel ")) + kernel_field(figures, "sock ");
}

struct memory_parts cgroup_memory_parts(const struct cgroup *cgroup)
{
    AUTO_BUFFER text = { 0 };
    const char *figures = kernel_read(cgroup->memory_fd, "memory.stat", &text);
    const int64_t shared = kernel_field(figures, cgroup->memory->shared);
    const int64_t cache = kernel_field(figures, cgroup->memory->cache) - shared;

    return (struct memory_parts){
        .resident_kib = (kernel_field(figures, cgroup->memory->anonymous) + shared) / 1024,
        .other_kib = (cache + kernel_bytes(cgroup, figures)) / 1024,
    };
}

enum shortage cgroup_shortage(const struct cgroup *cgroup)
{
    AUTO_BUFFER text = { 0 };
    const char *events = kernel_read(cgroup->memory_fd, cgroup->memory->events, &text);

    if (kernel_field(events, "oom_kill ") == 0) {
        return SHORTAGE_NONE;
    }

    /* v1 does not count its own, and its peak may stop a few pages short of the limit. */
    const bool was_full = cgroup->memory == &v2_names
                              ? kernel_field(events, "oom ") > 0
                              : cgroup_peak_charge_kib(cgroup) > cgroup->limit_kib / 100 * 99;

    return cgroup->limit_kib > 0 && was_full ? SHORTAGE_OWN : SHORTAGE_MACHINE;
}
