#include "daemons/shadow/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/tree.h"
#include "lib/daemon/log.h"

#define PREFIX "dir_"

static const char *home(const struct site *site)
{
    return site_text(site, "LOCAL_UNIV_EXECUTE");
}

static int is_abandoned(const struct dirent *entry)
{
    const char *rest = text_after(entry->d_name, PREFIX) ?: "";
    AUTO_FREE char *number = xstrndup(rest, strcspn(rest, "_"));
    int64_t pid = 0;

    return text_to_integer(number, 1, INT32_MAX, &pid) && kill((pid_t)pid, 0) < 0 && errno == ESRCH;
}

void scratch_sweep(const struct site *site)
{
    AUTO_CLOSE int fd = open(home(site), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    AUTO_FREE struct dirent **entries = NULL;
    const int count = fd < 0 ? 0 : scandirat(fd, ".", &entries, is_abandoned, NULL);
    struct error ignored;

    for (int i = 0; i < count; i++) {
        (void)tree_remove(fd, entries[i]->d_name, &ignored);
        free(entries[i]);
    }
}

int scratch_prepare(const struct site *site, struct error *error)
{
    const mode_t mode = site->is_personal ? S_IRWXU : S_ISVTX | ACCESSPERMS;
    const mode_t mask = umask(0);

    if (file_make_folders(home(site), mode, error) < 0) {
        log_warning("scheduler and local jobs cannot run: LOCAL_UNIV_EXECUTE: %s", error->message);
    }
    umask(mask);
    scratch_sweep(site);
    return 0;
}

int scratch_make(const struct site *site, struct sandbox *scratch, struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s/" PREFIX "%d_XXXXXX", home(site), getpid());
    const int fd = mkdtemp(path) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

    if (fd < 0) {
        return error_set_errno(error, "cannot make a folder in %s (LOCAL_UNIV_EXECUTE)",
                               home(site));
    }
    *scratch = (struct sandbox){ .path = TAKE(path), .fd = fd };
    return 0;
}

void scratch_remove(const struct sandbox *scratch)
{
    struct error error;

    if (scratch->path != NULL &&
        (tree_empty(scratch->fd, &error) < 0 || rmdir(scratch->path) < 0)) {
        log_warning("cannot remove %s", scratch->path);
    }
}
