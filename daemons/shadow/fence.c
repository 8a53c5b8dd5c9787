#include "daemons/shadow/fence.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

struct fence fence_make(const char *start, const char *folders)
{
    struct fence fence = { .start = xstrdup(start) };
    AUTO_STRINGS listed = { 0 };

    text_split(folders ? folders : ".", LIST_SEPARATORS, &listed);
    ARRAY_FOREACH(folder, &listed) {
        ARRAY_PUSH(&fence.folders, path_plain(start, *folder));
    }
    return fence;
}

void fence_release(struct fence *fence)
{
    free(TAKE(fence->start));
    strings_release(&fence->folders);
}

static int open_in(const char *folder, const char *rest, int flags, mode_t mode)
{
    const bool is_root = text_equal(folder, "/");
    AUTO_CLOSE int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    const struct open_how how = {
        .flags = flags | O_CLOEXEC,
        .mode = (flags & O_CREAT) != 0 ? mode : 0,
        .resolve = RESOLVE_NO_MAGICLINKS | (is_root ? 0 : RESOLVE_BENEATH),
    };

    return folder_fd < 0 ? -1 : (int)syscall(SYS_openat2, folder_fd, rest, &how, sizeof(how));
}

int fence_open(const struct fence *fence, const char *path, int flags, mode_t mode)
{
    AUTO_FREE char *plain = path_plain(fence->start, path);

    ARRAY_FOREACH(folder, &fence->folders) {
        const char *rest = path_beneath(*folder, plain);
        const int fd = rest ? open_in(*folder, rest, flags, mode) : -1;

        /* A link that leaves one folder may stay within a wider one. */
        if (fd >= 0 || (rest != NULL && errno != EXDEV)) {
            return fd;
        }
    }
    errno = EACCES;
    return -1;
}

struct entry fence_locate(const struct fence *fence, const char *path)
{
    AUTO_FREE char *plain = path_plain(fence->start, path);
    const char *slash = strrchr(plain, '/');

    if (slash[1] == '\0') {
        errno = EACCES;
        return (struct entry){ .folder_fd = -1 };
    }

    AUTO_FREE char *folder = xstrndup(plain, slash - plain + 1);
    char *name = xstrdup(slash + 1);

    return (struct entry){ fence_open(fence, folder, O_PATH | O_DIRECTORY, 0), name };
}

void entry_release(struct entry *entry)
{
    close_at(&entry->folder_fd);
    free_at(&entry->name);
}

/* File transfer follows links, so one that led outside would hand the next run what it points to.
 */
bool fence_allows_target(const struct fence *fence, const char *target)
{
    AUTO_FREE char *enclosed = xasprintf("/%s/", target);
    const bool climbs = strstr(enclosed, "/../") != NULL;
    bool is_allowed = !climbs && *target != '/';

    ARRAY_FOREACH(folder, &fence->folders) {
        is_allowed |=
            text_equal(*folder, "/") || (!climbs && path_beneath(*folder, target) != NULL);
    }
    return is_allowed;
}
