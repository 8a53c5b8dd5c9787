#include "daemons/master/rotation.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/config/log_limit.h"
#include "lib/daemon/log.h"
#include "lib/daemon/loop.h"
#include "lib/daemon/worker.h"

enum {
    GLANCE_MS = 1000,
    /* Anyone who can read a log can hold a lock on it, so the wait for one has an end. */
    LOCK_TRIES = 200,
    LOCK_PAUSE_US = 1000,
    COPY_BYTES = 1 << 30,
};

struct rotation {
    const struct site *site;
    struct timer *glance;
    struct worker *worker; /* made when first needed */
    size_t next;           /* of log_subsystems */

    /* The worker's, while it rotates. */
    const char *path;
    int64_t kept_count;
    int status;
    struct error error;
};

/* NAME.old is the first, and the newest; then come NAME.old.2 and so on. */
static char *old_path(const char *path, int64_t number)
{
    return number == 1 ? xasprintf("%s.old", path)
                       : xasprintf("%s.old.%lld", path, (long long)number);
}

static void make_room(const char *path, int64_t kept_count)
{
    for (int64_t number = kept_count ?: 1, status = 0; status == 0; number++) {
        AUTO_FREE char *surplus = old_path(path, number);

        status = unlink(surplus);
    }
    for (int64_t number = kept_count - 1; number >= 1; number--) {
        AUTO_FREE char *from = old_path(path, number);
        AUTO_FREE char *to = old_path(path, number + 1);

        (void)rename(from, to);
    }
}

static int copy_rest(int from_fd, int to_fd)
{
    ssize_t count = 0;

    do {
        count = sendfile(to_fd, from_fd, NULL, COPY_BYTES);
    } while (count > 0);
    return (int)count;
}

/* The lock goes with the descriptor. */
static void stop_writers(int fd)
{
    struct flock lock = { .l_type = F_WRLCK };

    for (int tries = 0; tries < LOCK_TRIES && fcntl(fd, F_OFD_SETLK, &lock) < 0; tries++) {
        (void)usleep(LOCK_PAUSE_US);
    }
}

/* Writers wait only while the last few lines are copied. */
static int save(int fd, const char *path, struct error *error)
{
    AUTO_FREE char *copy_path = old_path(path, 1);
    AUTO_CLOSE int copy_fd = open(copy_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    struct stat log;

    if (copy_fd >= 0 && fstat(fd, &log) == 0 && copy_rest(fd, copy_fd) == 0) {
        if (fchown(copy_fd, log.st_uid, log.st_gid) == 0 || errno == EPERM) {
            (void)fchmod(copy_fd, log.st_mode & DEFFILEMODE);
        }
        stop_writers(fd);
        if (copy_rest(fd, copy_fd) == 0) {
            return 0;
        }
    }
    return error_set_errno(error, "entries of %s are lost: cannot write %s", path, copy_path);
}

/* A log that cannot be saved is emptied all the same, or it would go on filling the disk. */
static void rotate(void *context)
{
    struct rotation *rotation = context;
    AUTO_CLOSE int fd = log_open(rotation->path, &rotation->error);

    rotation->status = -1;
    if (fd < 0) {
        return;
    }
    make_room(rotation->path, rotation->kept_count);
    rotation->status = rotation->kept_count > 0 ? save(fd, rotation->path, &rotation->error) : 0;
    if (ftruncate(fd, 0) < 0) {
        rotation->status = error_set_errno(&rotation->error, "cannot empty %s", rotation->path);
    }
}

/* A log's age counts from its last rotation, or else from when its file was made. */
static bool is_due(const char *path, struct log_limit limit)
{
    AUTO_FREE char *last_path = old_path(path, 1);
    struct statx log;
    struct stat last;

    if (limit.amount == 0 ||
        statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &log) < 0 ||
        !S_ISREG(log.stx_mode) || log.stx_size == 0) {
        return false;
    }
    if (!limit.is_time) {
        return log.stx_size >= (uint64_t)limit.amount;
    }
    return clock_wall_s() - (lstat(last_path, &last) == 0 ? last.st_mtime : log.stx_btime.tv_sec) >=
           limit.amount;
}

static void on_rotated(void *context)
{
    struct rotation *rotation = context;

    if (rotation->status < 0) {
        log_warning("%s", rotation->error.message);
    }
    timer_soon(rotation->glance);
}

static void glance(void *context)
{
    struct rotation *rotation = context;
    struct config *config = rotation->site->config;

    while (log_subsystems[rotation->next] != NULL) {
        const char *subsystem = log_subsystems[rotation->next++];
        const struct log_limit limit = log_limit_of(config, subsystem);
        AUTO_FREE char *path_knob = xasprintf("%s_LOG", subsystem);
        AUTO_FREE char *count_knob = xasprintf("MAX_NUM_%s_LOG", subsystem);

        rotation->path = config_text(config, path_knob);
        if (rotation->path != NULL && is_due(rotation->path, limit)) {
            /* The old file is the only record of when a log was last rotated. */
            rotation->kept_count = config_integer(config, count_knob) ?: limit.is_time;
            rotation->worker = rotation->worker ?: worker_new();
            worker_run(rotation->worker, rotate, on_rotated, rotation);
            return;
        }
    }
    rotation->next = 0;
    timer_after(rotation->glance, GLANCE_MS);
}

void rotation_start(const struct site *site)
{
    struct rotation *rotation = NEW(struct rotation);

    rotation->site = site;
    rotation->glance = timer_new(glance, rotation);
    timer_after(rotation->glance, GLANCE_MS);
}
