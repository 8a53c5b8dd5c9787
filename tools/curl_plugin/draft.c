#include "tools/curl_plugin/draft.h"

#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/unique_id.h"

static const char *volatile doomed_path;

static void on_signal(int number)
{
    if (doomed_path != NULL) {
        (void)unlink(doomed_path);
    }
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

int draft_open(struct draft *draft, const char *path, mode_t mode, struct error *error)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0;

    /* A link is written through, not replaced. */
    draft->path = realpath(path, NULL) ?: xstrdup(path);
    if (exists && S_ISCHR(status.st_mode)) {
        draft->fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    } else if (exists && !S_ISREG(status.st_mode)) {
        return error_set(error, "%s is there already, and is not a regular file", path);
    } else {
        AUTO_FREE char *copy = xstrdup(draft->path);
        const char *folder = dirname(copy);

        if (file_make_folders(folder, 0777, error) < 0) {
            return -1;
        }
        draft->temporary = xasprintf("%s/.condor_part.%s", folder, unique_id_new().text);
        doomed_path = draft->temporary;
        (void)signal(SIGTERM, on_signal);
        (void)signal(SIGINT, on_signal);
        draft->fd = open(draft->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    }
    return draft->fd < 0 ? error_set_errno(error, "cannot create %s", path) : 0;
}

int draft_commit(struct draft *draft, bool is_durable, struct error *error)
{
    AUTO_FREE char *copy = xstrdup(draft->path);

    if (draft->temporary == NULL) {
        return 0;
    }
    if ((is_durable && fsync(draft->fd) < 0) || close(take_fd(&draft->fd)) < 0 ||
        rename(draft->temporary, draft->path) < 0) {
        return error_set_errno(error, "cannot write %s", draft->path);
    }

    /* A folder that can be written but not read cannot be synced. */
    AUTO_CLOSE int folder_fd =
        is_durable ? open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

    if (folder_fd >= 0 && fsync(folder_fd) < 0) {
        return error_set_errno(error, "cannot sync the folder of %s", draft->path);
    }
    return 0;
}

void draft_release(struct draft *draft)
{
    close_at(&draft->fd);
    if (draft->temporary != NULL) {
        (void)unlink(draft->temporary);
    }
    doomed_path = NULL;
    free(draft->temporary);
    free(draft->path);
}
