#include "daemons/starter/scaffold.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/job/remote_paths.h"

enum {
    ENTRY_LIMIT = 10000,
    OPEN_MODE = 0755,
    SEALED_MODE = 0555,
};

/* It asks no server, which might hang. The mode is 0 after a failure. */
static struct statx look_at(int fd)
{
    struct statx about = { 0 };

    (void)statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &about);
    return about;
}

static dev_t device_of(int fd)
{
    const struct statx about = look_at(fd);

    return makedev(about.stx_dev_major, about.stx_dev_minor);
}

static char *read_link(int folder_fd, const char *name)
{
    char target[PATH_MAX];
    const ssize_t length = readlinkat(folder_fd, name, target, sizeof(target));

    return xstrndup(target, length < 0 ? 0 : length);
}

int scaffold_bind(int source_fd, int target_fd)
{
    return mount(path_of_fd(source_fd).text, path_of_fd(target_fd).text, NULL, MS_BIND | MS_REC,
                 NULL);
}

static int make_entry(int folder_fd, const char *name, bool is_folder)
{
    if ((is_folder ? mkdirat(folder_fd, name, OPEN_MODE) : mknodat(folder_fd, name, S_IFREG, 0)) <
        0) {
        return -1;
    }
    return openat(folder_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
}

/* One that has vanished, or is out of the user's reach, is left out. */
static void copy_entry(int from_fd, int to_fd, const char *name)
{
    AUTO_CLOSE int source_fd = openat(from_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    const mode_t mode = look_at(source_fd).stx_mode;

    if (S_ISLNK(mode)) {
        AUTO_FREE char *target = read_link(from_fd, name);

        errno = symlinkat(target, to_fd, name) < 0 ? errno : 0;
    } else if (mode != 0) {
        AUTO_CLOSE int target_fd = make_entry(to_fd, name, S_ISDIR(mode));

        (void)scaffold_bind(source_fd, target_fd);
    }
}

static int list_entries(int fd, const char *path, struct strings *names, struct error *error)
{
    DIR *listing = opendir(path_of_fd(fd).text);
    const struct dirent *entry = NULL;

    while (listing != NULL && names->count <= ENTRY_LIMIT && (entry = readdir(listing)) != NULL) {
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, "..")) {
            strings_add(names, entry->d_name);
        }
    }
    if (listing != NULL) {
        (void)closedir(listing);
    }
    if (names->count > ENTRY_LIMIT) {
        return error_set(error, "%s has more than %d entries on this host", path, ENTRY_LIMIT);
    }
    return 0;
}

/* Returns the stand-in, which lacks the entry `left_out`. */
static int cover(struct scaffold *scaffold, int folder_fd, const char *left_out,
                 struct error *error)
{
    AUTO_FREE char *path = read_link(AT_FDCWD, path_of_fd(folder_fd).text);
    const bool is_root = text_equal(path, "/");
    const bool is_writable = faccessat(folder_fd, ".", W_OK, AT_EACCESS) == 0;
    AUTO_STRINGS names = { 0 };

    if (path_is_in_system(path)) {
        return error_set(error, "on this host it lies in %s, which is the system's", path);
    }
    if (list_entries(folder_fd, path, &names, error) < 0) {
        return -1;
    }

    /* A process stays beneath a mount on its root, but for this one step. */
    AUTO_CLOSE int fd =
        mount("stand-in", path_of_fd(folder_fd).text, "tmpfs", MS_NOSUID | MS_NODEV, "mode=755") < 0
            ? -1
            : open(is_root ? "/.." : path, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0) {
        return error_set_errno(error, "cannot mount a stand-in for %s", path);
    }
    ARRAY_FOREACH(name, &names) {
        if (!text_equal(*name, left_out)) {
            copy_entry(folder_fd, fd, *name);
        }
    }
    if (is_root && (fchdir(fd) < 0 || chroot(".") < 0)) {
        return error_set_errno(error, "cannot enter a stand-in for /");
    }
    ARRAY_PUSH(&scaffold->devices, device_of(fd));
    if (!is_writable) {
        ARRAY_PUSH(&scaffold->to_seal, fcntl(fd, F_DUPFD_CLOEXEC, 0));
    }
    return take_fd(&fd);
}

static bool is_stand_in(const struct scaffold *scaffold, int fd)
{
    ARRAY_FOREACH(device, &scaffold->devices) {
        if (*device == device_of(fd)) {
            return true;
        }
    }
    return false;
}

static int step(struct scaffold *scaffold, int folder_fd, const char *name, bool is_folder,
                struct error *error)
{
    AUTO_CLOSE int fd = openat(folder_fd, name, O_PATH | O_CLOEXEC);

    if (fd >= 0 && S_ISDIR(look_at(fd).stx_mode) == is_folder) {
        return take_fd(&fd);
    }
    close_at(&fd);
    if (is_stand_in(scaffold, folder_fd)) {
        fd = make_entry(folder_fd, name, is_folder);
    }
    if (fd < 0) {
        AUTO_CLOSE int stand_in_fd = cover(scaffold, folder_fd, name, error);

        fd = stand_in_fd < 0 ? -1 : make_entry(stand_in_fd, name, is_folder);
        if (fd < 0) {
            return stand_in_fd < 0 ? -1 : error_set_errno(error, "cannot make %s", name);
        }
    }
    if (is_folder) {
        ARRAY_PUSH(&scaffold->to_seal, fcntl(fd, F_DUPFD_CLOEXEC, 0));
    }
    return take_fd(&fd);
}

int scaffold_make_place(struct scaffold *scaffold, const char *path, bool is_folder,
                        struct error *error)
{
    AUTO_CLOSE int fd = open("/", O_PATH | O_CLOEXEC);
    AUTO_STRINGS names = { 0 };

    text_split(path, "/", &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_CLOSE int folder_fd = take_fd(&fd);

        fd = step(scaffold, folder_fd, names.items[i], is_folder || i + 1 < names.count, error);
        if (fd < 0) {
            return error_prefix(error, "cannot make a place for %s", path);
        }
    }
    return 0;
}

/* A link to a file of the system's, as a virtual environment has to its Python, is itself the
 * place.
 */
static int open_place(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    AUTO_FREE char *real_path = read_link(AT_FDCWD, path_of_fd(fd).text);
    const bool is_systems = S_ISREG(look_at(fd).stx_mode) && path_is_in_system(real_path);

    return open(path, O_PATH | O_CLOEXEC | (is_systems ? O_NOFOLLOW : 0));
}

int scaffold_open_place(const char *path, struct error *error)
{
    AUTO_CLOSE int fd = open_place(path);

    if (fd < 0) {
        return error_set_errno(error, "cannot reach the place for %s", path);
    }

    AUTO_FREE char *real_path = read_link(AT_FDCWD, path_of_fd(fd).text);

    if (*real_path != '/' || path_covers_system(real_path)) {
        return error_set(error, "on this host %s leads to %s, which is the system's", path,
                         real_path);
    }
    return take_fd(&fd);
}

void scaffold_release(struct scaffold *scaffold)
{
    ARRAY_FOREACH(fd, &scaffold->to_seal) {
        (void)chmod(path_of_fd(*fd).text, SEALED_MODE);
        close_at(fd);
    }
    ARRAY_RELEASE(&scaffold->to_seal);
    ARRAY_RELEASE(&scaffold->devices);
}
