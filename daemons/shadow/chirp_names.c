/* chirp_names.c - Chirp's commands on names, folders and what is known about a file. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "daemons/shadow/chirp_call.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/tree.h"

static void add_numbers(struct buffer *out, const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_printf(out, "%lld%c", (long long)numbers[i], i + 1 < count ? ' ' : '\n');
    }
}

void chirp_add_stat(struct buffer *out, const struct stat *status)
{
    const int64_t numbers[] = {
        (int64_t)status->st_dev,   (int64_t)status->st_ino, status->st_mode,
        (int64_t)status->st_nlink, status->st_uid,          status->st_gid,
        (int64_t)status->st_rdev,  status->st_size,         status->st_blksize,
        status->st_blocks,         status->st_atime,        status->st_mtime,
        status->st_ctime,
    };

    add_numbers(out, numbers, COUNT_OF(numbers));
}

static int64_t run_stat(const struct chirp_call *call)
{
    struct stat status;

    if (fstat(call->fd, &status) < 0) {
        return -1;
    }
    chirp_add_stat(call->tail, &status);
    return 0;
}

static int64_t run_statfs(const struct chirp_call *call)
{
    struct statfs status;

    if (fstatfs(call->fd, &status) < 0) {
        return -1;
    }

    const int64_t numbers[] = {
        status.f_type,           status.f_bsize,           (int64_t)status.f_blocks,
        (int64_t)status.f_bfree, (int64_t)status.f_bavail, (int64_t)status.f_files,
        (int64_t)status.f_ffree,
    };

    add_numbers(call->tail, numbers, COUNT_OF(numbers));
    return 0;
}

static int64_t run_access(const struct chirp_call *call)
{
    return access(path_of_fd(call->fd).text, (int)(call->numbers[1] & (R_OK | W_OK | X_OK)));
}

static int64_t run_chmod(const struct chirp_call *call)
{
    return chmod(path_of_fd(call->fd).text, call->numbers[1] & CHIRP_MODE_BITS);
}

static int64_t run_chown(const struct chirp_call *call)
{
    return fchownat(call->fd, "", (uid_t)call->numbers[1], (gid_t)call->numbers[2], AT_EMPTY_PATH);
}

static int64_t run_truncate(const struct chirp_call *call)
{
    return truncate(path_of_fd(call->fd).text, call->numbers[1]);
}

static int64_t run_utime(const struct chirp_call *call)
{
    const struct timespec times[] = { { .tv_sec = call->numbers[1] },
                                      { .tv_sec = call->numbers[2] } };

    return utimensat(AT_FDCWD, path_of_fd(call->fd).text, times, 0);
}

static int64_t run_readlink(const struct chirp_call *call)
{
    AUTO_ENTRY link = fence_locate(call->fence, call->words[0]);
    const size_t room = MIN(call->numbers[1], PATH_MAX);
    char *target = buffer_reserve(call->tail, room);
    const ssize_t length =
        link.folder_fd < 0 ? -1 : readlinkat(link.folder_fd, link.name, target, room);

    buffer_advance(call->tail, MAX(length, 0));
    return length;
}

static void close_listing(DIR **listing)
{
    const int number = errno;

    if (*listing != NULL) {
        (void)closedir(*listing);
    }
    errno = number;
}

/* A name with a line break in it cannot be told, and is left out. */
static int64_t list(const struct chirp_call *call, bool is_long)
{
    __attribute__((cleanup(close_listing))) DIR *listing = opendir(path_of_fd(call->fd).text);

    if (listing == NULL) {
        return -1;
    }
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        const char *name = entry->d_name;
        struct stat status;

        if (text_equal(name, ".") || text_equal(name, "..") || strchr(name, '\n') != NULL ||
            (is_long && fstatat(call->fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)) {
            continue;
        }
        buffer_printf(call->tail, "%s\n", name);
        if (is_long) {
            chirp_add_stat(call->tail, &status);
        }
        if (call->tail->length > CHIRP_ANSWER_LIMIT_BYTES) {
            errno = EFBIG;
            return -1;
        }
    }
    return (int64_t)call->tail->length;
}

static int64_t run_getdir(const struct chirp_call *call)
{
    return list(call, false);
}

static int64_t run_getlongdir(const struct chirp_call *call)
{
    return list(call, true);
}

static int64_t run_mkdir(const struct chirp_call *call)
{
    AUTO_ENTRY entry = fence_locate(call->fence, call->words[0]);

    return entry.folder_fd < 0
               ? -1
               : mkdirat(entry.folder_fd, entry.name, call->numbers[1] & CHIRP_MODE_BITS);
}

static int64_t run_unlink(const struct chirp_call *call)
{
    AUTO_ENTRY entry = fence_locate(call->fence, call->words[0]);

    return entry.folder_fd < 0 ? -1 : unlinkat(entry.folder_fd, entry.name, 0);
}

static int64_t run_rmdir(const struct chirp_call *call)
{
    AUTO_ENTRY entry = fence_locate(call->fence, call->words[0]);

    return entry.folder_fd < 0 ? -1 : unlinkat(entry.folder_fd, entry.name, AT_REMOVEDIR);
}

static int64_t run_rmall(const struct chirp_call *call)
{
    AUTO_ENTRY entry = fence_locate(call->fence, call->words[0]);
    const int status = entry.folder_fd < 0 ? -1 : unlinkat(entry.folder_fd, entry.name, 0);
    struct error error;

    if (status == 0 || errno != EISDIR) {
        return status;
    }
    if (tree_remove(entry.folder_fd, entry.name, &error) < 0) {
        errno = error.number;
        return -1;
    }
    return 0;
}

static int64_t join_names(const struct chirp_call *call, bool keeps_old)
{
    AUTO_ENTRY old = fence_locate(call->fence, call->words[0]);

    if (old.folder_fd < 0) {
        return -1;
    }

    AUTO_ENTRY new = fence_locate(call->fence, call->words[1]);

    if (new.folder_fd < 0) {
        return -1;
    }
    return keeps_old ? linkat(old.folder_fd, old.name, new.folder_fd, new.name, 0)
                     : renameat(old.folder_fd, old.name, new.folder_fd, new.name);
}

static int64_t run_rename(const struct chirp_call *call)
{
    return join_names(call, false);
}

static int64_t run_link(const struct chirp_call *call)
{
    return join_names(call, true);
}

static int64_t run_symlink(const struct chirp_call *call)
{
    if (!fence_allows_target(call->fence, call->words[0])) {
        errno = EACCES;
        return -1;
    }

    AUTO_ENTRY link = fence_locate(call->fence, call->words[1]);

    return link.folder_fd < 0 ? -1 : symlinkat(call->words[0], link.folder_fd, link.name);
}

const struct chirp_command chirp_name_commands[] = {
    { "stat", "p", run_stat },
    { "lstat", "l", run_stat },
    { "fstat", "f", run_stat },
    { "statfs", "p", run_statfs },
    { "fstatfs", "f", run_statfs },
    { "access", "pn", run_access },
    { "chmod", "pn", run_chmod },
    { "fchmod", "fn", run_chmod },
    { "chown", "pii", run_chown },
    { "lchown", "lii", run_chown },
    { "fchown", "fii", run_chown },
    { "truncate", "pn", run_truncate },
    { "ftruncate", "fn", run_truncate },
    { "utime", "pii", run_utime },
    { "readlink", "wn", run_readlink },
    { "getdir", "p", run_getdir },
    { "getlongdir", "p", run_getlongdir },
    { "mkdir", "wn", run_mkdir },
    { "unlink", "w", run_unlink },
    { "rmdir", "w", run_rmdir },
    { "rmall", "w", run_rmall },
    { "rename", "ww", run_rename },
    { "link", "ww", run_link },
    { "symlink", "ww", run_symlink },
    { 0 },
};
