/* serve_names.c - the calls that make, move and remove names. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/tree.h"
#include "lib/remote/serve.h"

/* The call was the only one under way, and the job's kernel had just looked the name up. So if a
 * repeat finds its work done, that is taken for its own. */
static bool was_done(const struct call *call, int sign)
{
    return call->is_repeat && errno == sign;
}

static void discard_kept(const struct exports *exports)
{
    struct error ignored;

    ARRAY_FOREACH(each, &exports->paths) {
        if (remote_paths_find(&exports->paths, each->path, true) == each) {
            AUTO_CLOSE int fd = exports_reach(exports, each->path, true);

            (void)tree_remove(fd, exports->kept_name, &ignored);
        }
    }
}

int serve_survey(const struct serving *serving)
{
    const char *path = serving->call->path ?: "";
    const struct remote_path *named = remote_paths_find(&serving->exports->paths, path, false);

    if (named == NULL || !text_equal(named->path, path)) {
        errno = EACCES;
        return -1;
    }
    if (named->is_stream && mknod(path, S_IFREG | DEFFILEMODE, 0) < 0 && errno != EEXIST) {
        return -1;
    }

    AUTO_CLOSE int fd = exports_reach(serving->exports, path, false);

    return serve_facts(fd, serving->out);
}

/* The job's umask has been applied, and the shadow's must not be. */
static int finish_making(const struct serving *serving, int fd)
{
    const mode_t wanted = serving->call->mode & ACCESSPERMS;
    const struct fd_path self = path_of_fd(fd);
    struct stat about;

    if (fd >= 0 && fstat(fd, &about) == 0 && (wanted & ~about.st_mode) != 0) {
        (void)chmod(self.text, about.st_mode | wanted);
    }
    return serve_facts(fd, serving->out);
}

int serve_create(const struct serving *serving)
{
    const struct call *call = serving->call;
    const char *name = NULL;
    AUTO_CLOSE int folder_fd = exports_reach_folder(serving->exports, call->path, &name);

    if (folder_fd < 0) {
        return -1;
    }

    const int flags = (int)(call->flags & O_ACCMODE) | O_CREAT | O_EXCL | O_CLOEXEC;
    const int made_fd = openat(folder_fd, name, flags, (mode_t)(call->mode & ALLPERMS));
    const bool may_exist = call->is_repeat || (call->flags & FLAG_EXCLUSIVE) == 0;
    const int outcome = made_fd < 0 && errno == EEXIST && may_exist
                            ? exports_open(serving->exports, call)
                            : exports_adopt(serving->exports, call, made_fd);
    AUTO_CLOSE int fd = outcome < 0 ? -1 : exports_find(serving->exports, call, false);

    return made_fd < 0 ? serve_facts(fd, serving->out) : finish_making(serving, fd);
}

static int make(const struct call *call, int folder_fd, const char *name)
{
    const mode_t mode = (mode_t)call->mode;

    if (call->kind == CALL_SYMLINK) {
        return symlinkat(call->other ?: "", folder_fd, name);
    }
    return S_ISDIR(mode) ? mkdirat(folder_fd, name, mode) : mknodat(folder_fd, name, mode, 0);
}

int serve_make(const struct serving *serving)
{
    const struct call *call = serving->call;
    const char *name = NULL;
    AUTO_CLOSE int folder_fd = exports_reach_folder(serving->exports, call->path, &name);

    if (folder_fd < 0 || (make(call, folder_fd, name) < 0 && !was_done(call, EEXIST))) {
        return -1;
    }

    AUTO_CLOSE int fd = openat(folder_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

    return finish_making(serving, fd);
}

static int link_to(int fd, int folder_fd, const char *name)
{
    const struct fd_path self = path_of_fd(fd);

    return linkat(AT_FDCWD, self.text, folder_fd, name, AT_SYMLINK_FOLLOW);
}

/* A second name must not make a file writable. */
int serve_link(const struct serving *serving)
{
    const struct call *call = serving->call;
    const struct call source = { .path = call->other, .inode = call->inode };
    const char *name = NULL;
    AUTO_CLOSE int fd = exports_find(serving->exports, &source, true);
    AUTO_CLOSE int folder_fd =
        fd < 0 ? -1 : exports_reach_folder(serving->exports, call->path, &name);

    if (folder_fd < 0 || (link_to(fd, folder_fd, name) < 0 && !was_done(call, EEXIST))) {
        return -1;
    }
    return serve_facts(fd, serving->out);
}

int serve_rename(const struct serving *serving)
{
    const struct call *call = serving->call;
    const unsigned flags = (call->flags & FLAG_EXCLUSIVE) != 0 ? RENAME_NOREPLACE : 0;
    const char *old_name = NULL;
    const char *new_name = NULL;
    AUTO_CLOSE int old_fd = exports_reach_folder(serving->exports, call->other, &old_name);
    AUTO_CLOSE int new_fd =
        old_fd < 0 ? -1 : exports_reach_folder(serving->exports, call->path, &new_name);

    if (new_fd < 0 || renameat2(old_fd, old_name, new_fd, new_name, flags) == 0) {
        return new_fd < 0 ? -1 : 0;
    }
    return was_done(call, ENOENT)
               ? fstatat(new_fd, new_name, &(struct stat){ 0 }, AT_SYMLINK_NOFOLLOW)
               : -1;
}

int serve_remove(const struct serving *serving)
{
    const struct call *call = serving->call;
    const int flags = (call->flags & FLAG_FOLDER) != 0 ? AT_REMOVEDIR : 0;
    const char *name = NULL;
    AUTO_CLOSE int folder_fd = exports_reach_folder(serving->exports, call->path, &name);

    return folder_fd < 0 || (unlinkat(folder_fd, name, flags) < 0 && !was_done(call, ENOENT)) ? -1
                                                                                              : 0;
}

int serve_keep(const struct serving *serving)
{
    const struct exports *exports = serving->exports;
    const struct remote_path *top =
        remote_paths_find(&exports->paths, serving->call->path ?: "", true);
    AUTO_CLOSE int top_fd = top ? exports_reach(exports, top->path, true) : -1;
    const char *name = NULL;

    if (top == NULL || (mkdirat(top_fd, exports->kept_name, S_IRWXU) < 0 && errno != EEXIST)) {
        errno = EACCES;
        return -1;
    }
    buffer_printf(serving->out, "%s/%s/%" PRId64, top->path, exports->kept_name,
                  serving->call->offset);

    AUTO_CLOSE int folder_fd = exports_reach_folder(exports, buffer_text(serving->out), &name);

    if (folder_fd < 0) {
        return -1;
    }
    (void)unlinkat(folder_fd, name, 0); /* a run that was cut short may have left one */
    return link_to(serving->fd, folder_fd, name);
}

int serve_discard(const struct serving *serving)
{
    if (serve_remove(serving) < 0) {
        return -1;
    }

    const char *path = serving->call->path;
    AUTO_FREE char *folder = xstrndup(path, strrchr(path, '/') - path);
    const struct call removal = { .path = folder, .flags = FLAG_FOLDER };

    (void)serve_remove(&(struct serving){ .exports = serving->exports, .call = &removal });
    return 0;
}

int serve_finish(const struct serving *serving)
{
    exports_close_all(serving->exports);
    discard_kept(serving->exports);
    return 0;
}
