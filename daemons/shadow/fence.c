#include "daemons/shadow/fence.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

/* The absolute path with no "." in it, and with each ".." taken by its spelling. The root is "". */
static char *plain_path(const char *start, const char *path)
{
    AUTO_FREE char *whole = path_join(start, path);
    AUTO_STRINGS names = { 0 };
    AUTO_BUFFER plain = { 0 };

    text_split(whole, "/", &names);
    ARRAY_FOREACH(name, &names) {
        const char *slash = strrchr(buffer_text(&plain), '/');

        if (text_equal(*name, "..")) {
            buffer_truncate(&plain, slash ? (size_t)(slash - plain.data) : 0);
        } else if (!text_equal(*name, ".")) {
            buffer_printf(&plain, "/%s", *name);
        }
    }
    return buffer_take(&plain);
}

struct fence fence_make(const char *start, const char *folders)
{
    struct fence fence = { .start = xstrdup(start) };
    AUTO_STRINGS listed = { 0 };

    text_split(folders ? folders : ".", LIST_SEPARATORS, &listed);
    ARRAY_FOREACH(folder, &listed) {
        ARRAY_PUSH(&fence.folders, plain_path(start, *folder));
    }
    return fence;
}

void fence_release(struct fence *fence)
{
    free(TAKE(fence->start));
    strings_release(&fence->folders);
}

/* What is left of a plain path beneath `folder`, or NULL. */
static const char *beneath(const char *folder, const char *path)
{
    const char *rest = text_after(path, folder);

    if (rest == NULL || (*rest != '\0' && *rest != '/')) {
        return NULL;
    }
    return *rest == '/' ? rest + 1 : ".";
}

static int open_in(const char *folder, const char *rest, int flags, mode_t mode)
{
    const bool is_root = *folder == '\0';
    AUTO_CLOSE int folder_fd = open(is_root ? "/" : folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    const struct open_how how = {
        .flags = flags | O_CLOEXEC,
        .mode = (flags & O_CREAT) != 0 ? mode : 0,
        .resolve = RESOLVE_NO_MAGICLINKS | (is_root ? 0 : RESOLVE_BENEATH),
    };

    return folder_fd < 0 ? -1 : (int)syscall(SYS_openat2, folder_fd, rest, &how, sizeof(how));
}

int fence_open(const struct fence *fence, const char *path, int flags, mode_t mode)
{
    AUTO_FREE char *plain = plain_path(fence->start, path);

    ARRAY_FOREACH(folder, &fence->folders) {
        const char *rest = beneath(*folder, plain);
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
    AUTO_FREE char *plain = plain_path(fence->start, path);
    const char *slash = strrchr(plain, '/');

    if (slash == NULL) {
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
        is_allowed |= **folder == '\0' || (!climbs && beneath(*folder, target) != NULL);
    }
    return is_allowed;
}
