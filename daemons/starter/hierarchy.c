#include "daemons/starter/hierarchy.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "daemons/starter/kernel_file.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

#define MOUNT_POINT "/sys/fs/cgroup"
/* A v2 cgroup cannot both hold processes and lend controllers, so the daemons move down to this. */
#define DAEMONS_LEAF "kuntur-daemons"

enum {
    MOVE_ATTEMPTS = 10 /* since the daemons may be forking meanwhile */
};

static bool has_word(const char *list, const char *word)
{
    AUTO_STRINGS words = { 0 };

    text_split(list, LIST_SEPARATORS, &words);
    ARRAY_FOREACH(each, &words) {
        if (text_equal(*each, word)) {
            return true;
        }
    }
    return false;
}

/* The path within the hierarchy of that v1 controller, or with "" the unified one; else NULL. */
static char *own_path(const char *controller)
{
    AUTO_BUFFER text = { 0 };
    AUTO_STRINGS lines = { 0 };

    text_split(kernel_read(AT_FDCWD, "/proc/self/cgroup", &text), "\n", &lines);
    ARRAY_FOREACH(line, &lines) {
        char *path = *line;

        (void)strsep(&path, ":");

        const char *controllers = strsep(&path, ":");

        if (path != NULL && (*controller ? has_word(controllers, controller) : !*controllers)) {
            return xstrdup(path);
        }
    }
    return NULL;
}

static bool is_unified(const char *path)
{
    struct statfs about;

    return statfs(path, &about) == 0 && about.f_type == CGROUP2_SUPER_MAGIC;
}

static int open_own(const char *controller)
{
    AUTO_FREE char *path = own_path(controller);

    if (path == NULL) {
        errno = ENOENT;
        return -1;
    }

    const char *mount = *controller ? controller : is_unified(MOUNT_POINT) ? "" : "unified";
    const bool has_moved = text_equal(basename(path), DAEMONS_LEAF);
    AUTO_FREE char *folder = xasprintf(MOUNT_POINT "/%s%s%s", mount, path, has_moved ? "/.." : "");

    return kernel_open_folder(AT_FDCWD, folder);
}

/* One that has just ended is no stranger either. */
static bool is_stranger(const char *pid)
{
    AUTO_FREE char *link = xasprintf("/proc/%s/exe", pid);
    AUTO_FREE char *ours = path_beside_program("condor_");
    char program[PATH_MAX] = "";

    if (readlink(link, program, sizeof(program) - 1) < 0) {
        return errno != ENOENT || text_equal(pid, "0");
    }
    return text_after(program, ours) == NULL;
}

/* Moves nobody unless the cgroup holds Kuntur's programs alone. */
static bool move_daemons_down(int own_fd)
{
    AUTO_BUFFER text = { 0 };
    AUTO_STRINGS pids = { 0 };

    text_split(kernel_read(own_fd, "cgroup.procs", &text), "\n", &pids);
    ARRAY_FOREACH(pid, &pids) {
        if (is_stranger(*pid)) {
            return false;
        }
    }
    (void)mkdirat(own_fd, DAEMONS_LEAF, 0755);
    ARRAY_FOREACH(pid, &pids) {
        (void)kernel_write(own_fd, DAEMONS_LEAF "/cgroup.procs", "%s", *pid);
    }
    return true;
}

static bool lend_controller(int own_fd, int base_fd, const char *controller)
{
    for (int attempt = 0; kernel_write(own_fd, "cgroup.subtree_control", "+%s", controller) < 0;) {
        if (errno != EBUSY || attempt++ == MOVE_ATTEMPTS || !move_daemons_down(own_fd)) {
            return false;
        }
    }
    return kernel_write(base_fd, "cgroup.subtree_control", "+%s", controller) == 0;
}

static int make_base(int own_fd, const char *name)
{
    if (own_fd < 0 || (mkdirat(own_fd, name, 0755) < 0 && errno != EEXIST)) {
        return -1;
    }
    return kernel_open_folder(own_fd, name);
}

static bool make_v1_base(struct cgroup_bases *bases, enum hierarchy which, const char *controller)
{
    AUTO_CLOSE int own_fd = open_own(controller);

    bases->fds[which] = make_base(own_fd, bases->name);
    return bases->fds[which] >= 0;
}

/* Pools that share a cgroup differ in their EXECUTE folder, and a pool that restarts does not. */
static char *base_name(const struct site *site, const char *wanted)
{
    struct stat execute = { 0 };

    (void)stat(site_text(site, "EXECUTE"), &execute);

    char *name = xasprintf("%s-%jx-%jx", wanted + strspn(wanted, "/"), (uintmax_t)execute.st_dev,
                           (uintmax_t)execute.st_ino);

    for (char *slash; (slash = strchr(name, '/')) != NULL;) {
        *slash = '_';
    }
    return name;
}

struct cgroup_bases *cgroup_bases_open(const struct site *site, struct error *error)
{
    const char *wanted = config_text(site->config, "BASE_CGROUP");

    if (wanted == NULL) {
        error_set(error, "BASE_CGROUP is empty");
        return NULL;
    }

    AUTO_FREE char *name = base_name(site, wanted);
    AUTO_CLOSE int own_fd = open_own("");
    const int base_fd = make_base(own_fd, name);

    if (base_fd < 0) {
        error_set_errno(error, "cannot make a v2 cgroup beneath the daemons' own");
        return NULL;
    }

    struct cgroup_bases *bases = NEW(struct cgroup_bases);

    *bases = (struct cgroup_bases){ .name = TAKE(name), .fds = { base_fd, -1, -1 } };
    bases->has_memory = lend_controller(own_fd, base_fd, "memory") ||
                        make_v1_base(bases, HIERARCHY_MEMORY, "memory");
    bases->has_cpu =
        lend_controller(own_fd, base_fd, "cpu") || make_v1_base(bases, HIERARCHY_CPU, "cpu");
    return bases;
}

void cgroup_bases_close(struct cgroup_bases *bases)
{
    if (bases == NULL) {
        return;
    }

    AUTO_FREE char *from_inside = path_join("..", bases->name);

    for (enum hierarchy which = 0; which < HIERARCHY_COUNT; which++) {
        if (bases->fds[which] >= 0) {
            (void)unlinkat(bases->fds[which], from_inside, AT_REMOVEDIR);
            close_at(&bases->fds[which]);
        }
    }
    free(bases->name);
    free(bases);
}
