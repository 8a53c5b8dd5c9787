#include "lib/remote/exports.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

struct open_file {
    int fd;
    bool is_writable; /* as far as the job's ad goes */
};

struct exports *exports_new(struct remote_paths *paths, struct job_id job)
{
    struct exports *exports = NEW(struct exports);

    exports->paths = *paths;
    exports->kept_name = xasprintf(KEPT_PREFIX "%d.%d", job.cluster, job.proc);
    *paths = (struct remote_paths){ 0 };
    return exports;
}

void exports_free(struct exports *exports)
{
    if (exports != NULL) {
        exports_close_all(exports);
        remote_paths_release(&exports->paths);
        free(exports->kept_name);
        free(exports);
    }
}

static int fail_with(int number)
{
    errno = number;
    return -1;
}

static const struct remote_path *holder_of(const struct exports *exports, const char *path,
                                           bool is_for_writing)
{
    if (path == NULL) {
        errno = ESTALE;
        return NULL;
    }

    AUTO_FREE char *plain = path_plain("/", path);
    const struct remote_path *holder = remote_paths_find(&exports->paths, path, false);

    if (holder == NULL || !text_equal(plain, path)) {
        errno = EACCES;
        return NULL;
    }
    if (is_for_writing && remote_paths_find(&exports->paths, path, true) == NULL) {
        errno = EROFS;
        return NULL;
    }
    return holder;
}

int exports_reach(const struct exports *exports, const char *path, bool is_for_writing)
{
    static const struct open_how how = { .flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
                                         .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS };
    const struct remote_path *holder = holder_of(exports, path, is_for_writing);
    AUTO_CLOSE int top_fd = holder ? open(holder->path, O_PATH | O_CLOEXEC) : -1;

    if (holder == NULL || top_fd < 0 || text_equal(path, holder->path)) {
        return take_fd(&top_fd);
    }
    return (int)syscall(SYS_openat2, top_fd, path_beneath(holder->path, path), &how, sizeof(how));
}

int exports_reach_folder(const struct exports *exports, const char *path, const char **name)
{
    const struct remote_path *holder = holder_of(exports, path, true);

    if (holder == NULL || text_equal(path, holder->path)) {
        return holder ? fail_with(EBUSY) : -1;
    }
    *name = strrchr(path, '/') + 1;

    AUTO_FREE char *folder = xstrndup(path, *name - path - 1);

    return exports_reach(exports, folder, false);
}

static int reach_inode(const struct exports *exports, const struct call *call, bool is_for_writing,
                       struct stat *about)
{
    AUTO_CLOSE int fd = exports_reach(exports, call->path, is_for_writing);

    /* On ESTALE the execute host's kernel looks the whole path up again. */
    if (fd < 0 || fstat(fd, about) < 0) {
        return call->inode != 0 && (errno == ENOENT || errno == ENOTDIR) ? fail_with(ESTALE) : -1;
    }
    return call->inode == 0 || call->inode == (int64_t)about->st_ino ? take_fd(&fd)
                                                                     : fail_with(ESTALE);
}

static char *key_of(int64_t handle)
{
    return xasprintf("%" PRId64, handle);
}

int exports_close(struct exports *exports, int64_t handle)
{
    AUTO_FREE char *key = key_of(handle);
    AUTO_FREE struct open_file *file = map_remove(&exports->handles, key);

    return file ? close(file->fd) : 0;
}

void exports_close_all(struct exports *exports)
{
    MAP_FOREACH(entry, &exports->handles) {
        AUTO_FREE struct open_file *file = map_value(entry);

        close_at(&file->fd);
    }
    map_release(&exports->handles);
}

int exports_adopt(struct exports *exports, const struct call *call, int fd)
{
    AUTO_FREE char *key = key_of(call->handle);

    if (fd < 0) {
        return -1;
    }
    (void)exports_close(exports, call->handle);
    if (map_count(&exports->handles) >= OPEN_FILE_LIMIT) {
        close_at(&fd);
        return fail_with(EMFILE);
    }

    struct open_file *file = NEW(struct open_file);

    *file = (struct open_file){ fd, holder_of(exports, call->path, true) != NULL };
    map_put(&exports->handles, key, file);
    return 0;
}

/* Only files and folders are opened, since anything else might block, or act on a device. A file
 * that the job already had open may have lost the permissions since, or been made without them. */
static int open_by_path(struct exports *exports, const struct call *call, bool was_open)
{
    const int truncation = !was_open && (call->flags & FLAG_TRUNCATE) != 0 ? O_TRUNC : 0;
    const int flags = (int)(call->flags & O_ACCMODE) | truncation | O_CLOEXEC;
    struct stat about;
    AUTO_CLOSE int path_fd = reach_inode(exports, call, flags != (O_RDONLY | O_CLOEXEC), &about);

    if (path_fd < 0 || (!S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode))) {
        return path_fd < 0 ? -1 : fail_with(EACCES);
    }

    const struct fd_path self = path_of_fd(path_fd);
    int fd = open(self.text, flags);

    if (fd < 0 && errno == EACCES && was_open && holder_of(exports, call->path, true) != NULL &&
        chmod(self.text, about.st_mode | S_IRUSR | S_IWUSR) == 0) {
        fd = open(self.text, flags);
        (void)chmod(self.text, about.st_mode);
    }
    return exports_adopt(exports, call, fd);
}

int exports_open(struct exports *exports, const struct call *call)
{
    return open_by_path(exports, call, call->kind == CALL_CREATE && call->is_repeat);
}

int exports_find(struct exports *exports, const struct call *call, bool is_for_writing)
{
    if (call->handle == 0) {
        return reach_inode(exports, call, is_for_writing, &(struct stat){ 0 });
    }

    AUTO_FREE char *key = key_of(call->handle);

    if (map_get(&exports->handles, key) == NULL && open_by_path(exports, call, true) < 0) {
        return -1;
    }

    const struct open_file *file = map_get(&exports->handles, key);

    return is_for_writing && !file->is_writable ? fail_with(EROFS)
                                                : fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
}
