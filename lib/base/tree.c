#include "lib/base/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/text.h"

/* A folder deeper than this is moved to the top, and removed from there. */
enum {
    DEEPEST_LEVEL = 32
};

struct removal {
    int top_fd;
    tree_spare_fn *spares; /* may be NULL */
    unsigned long moved;
};

static int open_beneath(int parent_fd, const char *name)
{
    const struct open_how how = { .flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC,
                                  .resolve = RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV };

    return (int)syscall(SYS_openat2, parent_fd, name, &how, sizeof(how));
}

/* Jobs leave read-only folders. Root has no need of this, and must not risk it. */
static int unlock(int parent_fd, const char *name, struct error *error)
{
    if (geteuid() != 0 && fchmodat(parent_fd, name, S_IRWXU, AT_SYMLINK_NOFOLLOW) < 0) {
        return error_set_errno(error, "cannot make %s writable", name);
    }
    return 0;
}

static int move_to_top(struct removal *removal, int parent_fd, const char *name,
                       struct error *error)
{
    while (true) {
        AUTO_FREE char *new_name = xasprintf(".deep%lu", removal->moved++);

        if (renameat(parent_fd, name, removal->top_fd, new_name) == 0) {
            return 0;
        }
        if (errno != EEXIST && errno != ENOTEMPTY && errno != ENOTDIR) {
            return error_set_errno(error, "cannot move %s", name);
        }
    }
}

static int remove_folder(struct removal *removal, int parent_fd, const char *name, int level,
                         struct error *error);

static void close_listing(DIR **listing)
{
    if (*listing != NULL) {
        (void)closedir(*listing);
    }
}

static int remove_entries(struct removal *removal, int parent_fd, const char *name, int level,
                          struct error *error)
{
    const int fd = open_beneath(parent_fd, name);
    __attribute__((cleanup(close_listing))) DIR *listing = fd < 0 ? NULL : fdopendir(fd);

    if (listing == NULL) {
        return error_set_errno(error, "cannot list %s", name);
    }
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        const char *inner = entry->d_name;

        if (text_equal(inner, ".") || text_equal(inner, "..") ||
            (level == 0 && removal->spares != NULL && removal->spares(fd, inner)) ||
            unlinkat(fd, inner, 0) == 0 || errno == ENOENT) {
            continue;
        }
        if (errno != EISDIR) {
            return error_set_errno(error, "cannot remove %s", inner);
        }
        if (remove_folder(removal, fd, inner, level + 1, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int remove_folder(struct removal *removal, int parent_fd, const char *name, int level,
                         struct error *error)
{
    if (unlock(parent_fd, name, error) < 0) {
        return -1;
    }
    if (level > DEEPEST_LEVEL) {
        return move_to_top(removal, parent_fd, name, error);
    }
    if (remove_entries(removal, parent_fd, name, level, error) < 0) {
        return -1;
    }
    if (unlinkat(parent_fd, name, AT_REMOVEDIR) < 0) {
        return error_set_errno(error, "cannot remove %s", name);
    }
    return 0;
}

int tree_empty_but(int folder_fd, tree_spare_fn *spares, struct error *error)
{
    struct removal removal = { .top_fd = folder_fd, .spares = spares };
    unsigned long moved_before = 0;

    (void)fchmod(folder_fd, S_IRWXU);
    do {
        moved_before = removal.moved;
        if (remove_entries(&removal, folder_fd, ".", 0, error) < 0) {
            return -1;
        }
    } while (removal.moved != moved_before);
    return 0;
}

int tree_empty(int folder_fd, struct error *error)
{
    return tree_empty_but(folder_fd, NULL, error);
}

int tree_remove(int parent_fd, const char *name, struct error *error)
{
    AUTO_CLOSE int fd = unlock(parent_fd, name, error) < 0 ? -1 : open_beneath(parent_fd, name);

    if (fd < 0) {
        return errno == ENOENT ? 0 : error_set_errno(error, "cannot open %s", name);
    }
    if (tree_empty(fd, error) < 0) {
        return error_prefix(error, "in %s", name);
    }
    if (unlinkat(parent_fd, name, AT_REMOVEDIR) < 0) {
        return error_set_errno(error, "cannot remove %s", name);
    }
    return 0;
}
