#include "tools/kuntur_images/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/tree.h"
#include "lib/base/unique_id.h"

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* It gets its dot only once it has its lock. */
int draft_folder_make(struct draft_folder *draft, const char *cache, struct error *error)
{
    const struct unique_id id = unique_id_new();
    AUTO_FREE char *first_path = xasprintf("%s/%s~", cache, id.text);

    if (file_make_folders(cache, 0755, error) < 0) {
        return -1;
    }
    draft->path = xasprintf("%s/.%s", cache, id.text);
    if (mkdir(first_path, S_IRWXU) < 0 || (draft->fd = open_folder(first_path)) < 0 ||
        flock(draft->fd, LOCK_EX) < 0 || rename(first_path, draft->path) < 0) {
        return error_set_errno(error, "cannot make a folder in %s", cache);
    }
    return 0;
}

void draft_folder_release(struct draft_folder *draft)
{
    struct error ignored;

    if (draft->path != NULL) {
        (void)tree_remove(AT_FDCWD, draft->path, &ignored);
        close_at(&draft->fd);
        free(TAKE(draft->path));
    }
}

static int has_dot(const struct dirent *entry)
{
    return entry->d_name[0] == '.' && entry->d_name[1] != '\0' && entry->d_name[1] != '.';
}

void cache_sweep(const char *cache)
{
    AUTO_FREE struct dirent **entries = NULL;
    const int count = scandir(cache, &entries, has_dot, NULL);
    struct error ignored;

    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO_FREE char *path = path_join(cache, entry->d_name);
        AUTO_CLOSE int fd = open_folder(path);

        if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0) {
            (void)tree_remove(AT_FDCWD, path, &ignored);
        }
    }
}
