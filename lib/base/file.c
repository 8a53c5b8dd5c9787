#include "lib/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/text.h"

enum {
    LEAST_READ_BYTES = 2 * 1024
};

int file_read_fd(int fd, const char *name, size_t limit, struct buffer *out, struct error *error)
{
    const size_t start = out->length;

    while (out->length - start <= limit) {
        char *room = buffer_reserve(out, LEAST_READ_BYTES);
        const ssize_t count = read(fd, room, out->capacity - out->length - 1);

        if (count == 0) {
            return 0;
        }
        if (count > 0) {
            buffer_advance(out, count);
        } else if (errno != EINTR) {
            buffer_truncate(out, start);
            return error_set_errno(error, "cannot read %s", name);
        }
    }
    buffer_truncate(out, start);
    return error_set(error, "%s is larger than the limit of %zu bytes", name, limit);
}

int file_read(const char *path, size_t limit, struct buffer *out, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0) {
        return error_set_errno(error, "cannot open %s", path);
    }
    return file_read_fd(fd, path, limit, out, error);
}

int file_write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        const ssize_t count = write(fd, (const char *)bytes + done, length - done);

        if (count >= 0) {
            done += count;
        } else if (errno != EINTR) {
            return -1;
        }
    }
    return 0;
}

int file_replace(const char *path, const void *bytes, size_t length, mode_t mode,
                 struct error *error)
{
    /* A hidden name, since programs that watch a folder take whatever appears in it. */
    const char *slash = strrchr(path, '/');
    const int folder_length = slash ? (int)(slash + 1 - path) : 0;
    AUTO_FREE char *draft = xasprintf("%.*s.%s.XXXXXX", folder_length, path, path + folder_length);
    AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);

    if (fd < 0) {
        return error_set_errno(error, "cannot create %s", path);
    }
    if (fchmod(fd, mode) < 0 || file_write_all(fd, bytes, length) < 0 || fsync(fd) < 0 ||
        rename(draft, path) < 0) {
        error_set_errno(error, "cannot write %s", path);
        (void)unlink(draft);
        return -1;
    }
    return file_sync_name(path, error);
}

int file_list_folder(const char *path, struct strings *names, struct error *error)
{
    AUTO_FREE struct dirent **entries = NULL;
    const int count = scandir(path, &entries, NULL, alphasort);

    if (count < 0) {
        return error_set_errno(error, "cannot read the folder %s", path);
    }
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.') {
            strings_add(names, entries[i]->d_name);
        }
        free(entries[i]);
    }
    return 0;
}

int file_sync_folder(const char *path, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    /* A folder may be writable but not readable, and some file systems have no such sync. */
    if (fd < 0 ? errno != EACCES : fsync(fd) < 0 && errno != EINVAL) {
        return error_set_errno(error, "cannot sync the folder %s", path);
    }
    return 0;
}

int file_sync_name(const char *path, struct error *error)
{
    AUTO_FREE char *copy = xstrdup(path);

    return file_sync_folder(dirname(copy), error);
}

int file_copy(int from_fd, int to_fd, off_t size)
{
    for (off_t from = 0, to = 0; from < size;) {
        const ssize_t count = copy_file_range(from_fd, &from, to_fd, &to, size - from, 0);

        if (count == 0) {
            errno = EIO;
        }
        if (count <= 0) {
            return -1;
        }
    }
    return 0;
}

int file_make_folders(const char *path, mode_t mode, struct error *error)
{
    AUTO_FREE char *parent = xstrdup(path);

    for (char *slash = strchr(parent, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(parent, 0755); /* if this matters, the last step fails and says why */
        *slash = '/';
    }
    if (mkdir(path, mode) < 0 && errno != EEXIST) {
        return error_set_errno(error, "cannot make the folder %s", path);
    }
    return 0;
}

int file_make_lasting_folders(const char *path, mode_t mode, struct error *error)
{
    AUTO_FREE char *copy = xstrdup(path);
    const char *parent = dirname(copy);

    if (access(parent, F_OK) < 0 && errno == ENOENT && strcmp(parent, path) != 0 &&
        file_make_lasting_folders(parent, 0755, error) < 0) {
        return -1;
    }
    /* Whoever made one that exists may have died before its sync. */
    return file_make_folders(path, mode, error) < 0 ? -1 : file_sync_folder(parent, error);
}

char *path_join(const char *folder, const char *path)
{
    const size_t length = strlen(folder);

    if (path[0] == '/' || length == 0) {
        return xstrdup(path);
    }
    return xasprintf("%s%s%s", folder, folder[length - 1] == '/' ? "" : "/", path);
}

void path_refresh(const char *path)
{
    struct statx status;

    for (const char *end = path; *end != '\0';) {
        end += 1 + strcspn(end + 1, "/");

        AUTO_FREE char *leading = xstrndup(path, end - path);

        (void)statx(AT_FDCWD, leading, AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status);
    }
}

char *path_beside_program(const char *name)
{
    char program[PATH_MAX] = "";

    if (readlink("/proc/self/exe", program, sizeof(program) - 1) < 0) {
        return xstrdup(name);
    }
    return path_join(dirname(program), name);
}

char *path_plain(const char *folder, const char *path)
{
    AUTO_FREE char *whole = path_join(folder, path);
    AUTO_STRINGS names = { 0 };
    AUTO_BUFFER plain = { 0 };

    text_split(whole, "/", &names);
    ARRAY_FOREACH(name, &names) {
        const char *slash = memrchr(buffer_text(&plain), '/', plain.length);

        if (text_equal(*name, "..")) {
            buffer_truncate(&plain, slash ? (size_t)(slash - plain.data) : 0);
        } else if (!text_equal(*name, ".")) {
            buffer_printf(&plain, "/%s", *name);
        }
    }
    return plain.length > 0 ? buffer_take(&plain) : xstrdup("/");
}

const char *path_beneath(const char *folder, const char *path)
{
    const char *rest = text_equal(folder, "/") ? path : text_after(path, folder);

    if (rest == NULL || (*rest != '\0' && *rest != '/')) {
        return NULL;
    }
    return *rest == '/' && rest[1] != '\0' ? rest + 1 : ".";
}

struct fd_path path_of_fd(int fd)
{
    struct fd_path path;

    (void)snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
    return path;
}
