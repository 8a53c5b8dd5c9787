#include "lib/remote/serve.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

static struct moment moment_of(struct timespec time)
{
    return (struct moment){ time.tv_sec, time.tv_nsec };
}

int serve_facts(int fd, struct buffer *out)
{
    struct stat about;

    if (fd < 0 || fstat(fd, &about) < 0) {
        return -1;
    }

    const struct facts facts = {
        .device = (int64_t)about.st_dev,
        .inode = (int64_t)about.st_ino,
        .mode = about.st_mode,
        .links = (int64_t)about.st_nlink,
        .user = about.st_uid == geteuid() ? ID_OWN : (int64_t)about.st_uid,
        .group = about.st_gid == getegid() ? ID_OWN : (int64_t)about.st_gid,
        .size = about.st_size,
        .blocks = about.st_blocks,
        .accessed = moment_of(about.st_atim),
        .modified = moment_of(about.st_mtim),
        .changed = moment_of(about.st_ctim),
    };

    answer_add(out, &facts, sizeof(facts));
    return 0;
}

static int serve_stat(const struct serving *serving)
{
    return serve_facts(serving->fd, serving->out);
}

static int serve_access(const struct serving *serving)
{
    const int mode = (int)(serving->call->mode & (R_OK | W_OK | X_OK));
    AUTO_CLOSE int fd = exports_find(serving->exports, serving->call, (mode & W_OK) != 0);
    const struct fd_path self = path_of_fd(fd);

    return fd < 0 ? -1 : access(self.text, mode);
}

static int note_read(struct buffer *out, ssize_t count)
{
    buffer_advance(out, MAX(count, 0));
    return count < 0 ? -1 : 0;
}

static int serve_read_link(const struct serving *serving)
{
    return note_read(serving->out,
                     readlinkat(serving->fd, "", buffer_reserve(serving->out, PATH_MAX), PATH_MAX));
}

static int serve_space(const struct serving *serving)
{
    struct statvfs about;

    if (fstatvfs(serving->fd, &about) < 0) {
        return -1;
    }

    const struct space space = { (int64_t)about.f_frsize, (int64_t)about.f_blocks,
                                 (int64_t)about.f_bfree,  (int64_t)about.f_bavail,
                                 (int64_t)about.f_files,  (int64_t)about.f_ffree,
                                 (int64_t)about.f_namemax };

    answer_add(serving->out, &space, sizeof(space));
    return 0;
}

static int serve_open(const struct serving *serving)
{
    AUTO_CLOSE int fd = exports_open(serving->exports, serving->call) < 0
                            ? -1
                            : exports_find(serving->exports, serving->call, false);

    return serve_facts(fd, serving->out);
}

static int serve_close(const struct serving *serving)
{
    return exports_close(serving->exports, serving->call->handle);
}

static int serve_read(const struct serving *serving)
{
    const struct call *call = serving->call;

    return note_read(serving->out, pread(serving->fd, buffer_reserve(serving->out, call->size),
                                         call->size, call->offset));
}

/* An empty answer ends the listing, so it must not be one of which all was left out. */
static int serve_list(const struct serving *serving)
{
    const struct call *call = serving->call;
    AUTO_FREE char *entries = xmalloc(call->size + 1);
    ssize_t length = lseek(serving->fd, call->offset, SEEK_SET) < 0 ? -1 : 1;

    while (length > 0 && serving->out->length == 0) {
        length = getdents64(serving->fd, entries, call->size);
        for (ssize_t at = 0; at < length; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            const struct dirent64 *entry = (struct dirent64 *)(entries + at);
            const struct listed listed = { (int64_t)entry->d_ino, entry->d_off,
                                           DTTOIF(entry->d_type) };

            if (text_after(entry->d_name, KEPT_PREFIX) == NULL) {
                answer_add(serving->out, &listed, sizeof(listed));
                buffer_add(serving->out, entry->d_name, strlen(entry->d_name) + 1);
            }
        }
    }
    return length < 0 ? -1 : 0;
}

/* With no handle, it fails with EACCES for what cannot be opened. */
static int serve_sync(const struct serving *serving)
{
    struct call call = *serving->call;

    call.handle = call.handle ?: -1;

    AUTO_CLOSE int fd = call.handle < 0 && exports_open(serving->exports, &call) < 0
                            ? -1
                            : exports_find(serving->exports, &call, false);

    if (fd < 0) {
        return -1;
    }
    (void)exports_close(serving->exports, -1);
    return call.kind == CALL_SYNC_ALL ? syncfs(fd) : fsync(fd);
}

static int write_from(const struct serving *serving, size_t done, int flags)
{
    const struct buffer *data = &serving->call->data;

    for (ssize_t count = 0; done < data->length; done += count) {
        count = pwritev2(serving->fd, &(struct iovec){ data->data + done, data->length - done }, 1,
                         (off_t)(serving->call->offset + done), flags);
        if (count < 0) {
            return -1;
        }
    }
    return 0;
}

static int serve_write(const struct serving *serving)
{
    return write_from(serving, 0, 0);
}

/* How much of it an earlier shadow has appended. That can be told only while the job is the file's
 * one writer; otherwise it is better to have the bytes twice than not at all. */
static size_t appended_before(const struct serving *serving)
{
    const struct buffer *data = &serving->call->data;
    const struct fd_path self = path_of_fd(serving->fd);
    AUTO_CLOSE int fd = open(self.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    AUTO_FREE char *found = xmalloc(data->length + 1);
    const ssize_t count = pread(fd, found, data->length, serving->call->offset);

    return count > 0 && memcmp(found, data->data, count) == 0 ? count : 0;
}

static int serve_append(const struct serving *serving)
{
    const bool may_be_there = serving->call->is_repeat && serving->call->handle != 0;

    return write_from(serving, may_be_there ? appended_before(serving) : 0, RWF_APPEND);
}

static int serve_allocate(const struct serving *serving)
{
    const struct call *call = serving->call;

    return fallocate(serving->fd, (int)call->mode, call->offset, call->size);
}

static int serve_change(const struct serving *serving)
{
    const struct call *call = serving->call;
    const bool is_open_to_write = call->handle != 0 && (call->flags & O_ACCMODE) != O_RDONLY;
    const struct timespec times[] = { { call->accessed.s, call->accessed.ns },
                                      { call->modified.s, call->modified.ns } };
    const struct fd_path self = path_of_fd(serving->fd);

    if (((call->changes & CHANGE_OWNER) != 0 &&
         chown(self.text, call->user == ID_OWN ? geteuid() : (uid_t)call->user,
               call->group == ID_OWN ? getegid() : (gid_t)call->group) < 0) ||
        ((call->changes & CHANGE_MODE) != 0 && chmod(self.text, call->mode & ALLPERMS) < 0) ||
        ((call->changes & CHANGE_SIZE) != 0 &&
         (is_open_to_write ? ftruncate(serving->fd, call->size) : truncate(self.text, call->size)) <
             0) ||
        ((call->changes & CHANGE_TIMES) != 0 && utimensat(AT_FDCWD, self.text, times, 0) < 0)) {
        return -1;
    }
    return serve_stat(serving);
}

static const struct server {
    server_fn *serve;
    enum {
        NEEDS_NOTHING,
        NEEDS_FILE,
        NEEDS_WRITABLE_FILE,
    } needs;
} servers[CALL_KIND_COUNT] = {
    [CALL_SURVEY] = { serve_survey, NEEDS_NOTHING },
    [CALL_STAT] = { serve_stat, NEEDS_FILE },
    [CALL_ACCESS] = { serve_access, NEEDS_NOTHING },
    [CALL_READ_LINK] = { serve_read_link, NEEDS_FILE },
    [CALL_SPACE] = { serve_space, NEEDS_FILE },
    [CALL_OPEN] = { serve_open, NEEDS_NOTHING },
    [CALL_CLOSE] = { serve_close, NEEDS_NOTHING },
    [CALL_READ] = { serve_read, NEEDS_FILE },
    [CALL_LIST] = { serve_list, NEEDS_FILE },
    [CALL_SYNC] = { serve_sync, NEEDS_NOTHING },
    [CALL_SYNC_ALL] = { serve_sync, NEEDS_NOTHING },
    [CALL_WRITE] = { serve_write, NEEDS_WRITABLE_FILE },
    [CALL_APPEND] = { serve_append, NEEDS_WRITABLE_FILE },
    [CALL_ALLOCATE] = { serve_allocate, NEEDS_WRITABLE_FILE },
    [CALL_CHANGE] = { serve_change, NEEDS_WRITABLE_FILE },
    [CALL_CREATE] = { serve_create, NEEDS_NOTHING },
    [CALL_MAKE] = { serve_make, NEEDS_NOTHING },
    [CALL_SYMLINK] = { serve_make, NEEDS_NOTHING },
    [CALL_LINK] = { serve_link, NEEDS_NOTHING },
    [CALL_RENAME] = { serve_rename, NEEDS_NOTHING },
    [CALL_REMOVE] = { serve_remove, NEEDS_NOTHING },
    [CALL_KEEP] = { serve_keep, NEEDS_WRITABLE_FILE },
    [CALL_DISCARD] = { serve_discard, NEEDS_NOTHING },
    [CALL_FINISH] = { serve_finish, NEEDS_NOTHING },
};

int serve_call(struct exports *exports, const struct call *call, struct buffer *out)
{
    if (call->kind == CALL_KIND_COUNT) {
        return EOPNOTSUPP;
    }

    const struct server *server = &servers[call->kind];
    AUTO_CLOSE int fd = server->needs == NEEDS_NOTHING
                            ? -1
                            : exports_find(exports, call, server->needs == NEEDS_WRITABLE_FILE);

    if ((server->needs != NEEDS_NOTHING && fd < 0) ||
        server->serve(&(struct serving){ exports, call, fd, out }) < 0) {
        buffer_truncate(out, 0);
        return errno;
    }
    return 0;
}
