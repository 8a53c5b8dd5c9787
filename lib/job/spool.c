#include "lib/job/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

char *spool_of_all(const char *spool)
{
    return path_join(spool, "jobs");
}

char *spool_of_account(const char *spool, const char *account)
{
    AUTO_FREE char *all = spool_of_all(spool);

    return path_join(all, account);
}

char *spool_of_job(const char *spool, const char *account, struct job_id job)
{
    AUTO_FREE char *folder = spool_of_account(spool, account);

    return job.proc == WHOLE_CLUSTER ? xasprintf("%s/%d", folder, job.cluster)
                                     : xasprintf("%s/%d.%d", folder, job.cluster, job.proc);
}

bool job_is_spooled(const struct classad *job)
{
    return classad_lookup(job, "SpoolFolder") != NULL;
}

/* A link may make `..` lead anywhere, so it is kept as a name. */
char *spool_copy_of(const char *cluster_folder, const char *source)
{
    AUTO_STRINGS parts = { 0 };
    AUTO_BUFFER name = { 0 };

    text_split(source, "/", &parts);
    buffer_add_text(&name, "inputs");
    ARRAY_FOREACH(part, &parts) {
        if (!text_equal(*part, ".")) {
            buffer_printf(&name, "/%s", text_equal(*part, "..") ? "_condor_up" : *part);
        }
    }
    return path_join(cluster_folder, name.data);
}

char *spool_outputs_of(const char *cluster_folder, int32_t proc)
{
    AUTO_FREE char *name = xasprintf("%d", proc);

    return path_join(cluster_folder, name);
}

/* Root works here in a folder that is the daemons', so it follows no link. */
int spool_prepare(const char *spool, const struct account *user, struct error *error)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    AUTO_FREE char *all = spool_of_all(spool);
    AUTO_CLOSE int all_fd = open(all, flags);
    struct stat status;

    if (all_fd < 0 ||
        (mkdirat(all_fd, user->name, S_IRWXU) < 0 ? errno != EEXIST : fsync(all_fd) < 0)) {
        return error_set_errno(error, "cannot make %s/%s", all, user->name);
    }

    AUTO_CLOSE int fd = openat(all_fd, user->name, flags);

    if (fd < 0 || fstat(fd, &status) < 0 ||
        (status.st_uid == 0 && user->uid != 0 && fchown(fd, user->uid, user->gid) < 0)) {
        return error_set_errno(error, "cannot give %s/%s to its user", all, user->name);
    }
    return 0;
}

int spool_open_job(const char *path, struct error *error)
{
    AUTO_FREE char *parent = xstrdup(path);

    if (mkdir(path, S_IRWXU) < 0 && errno != EEXIST) {
        return error_set_errno(error, "cannot make %s", path);
    }

    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) < 0) {
        return error_set_errno(error, "cannot open %s", path);
    }
    return file_sync_folder(dirname(parent), error) < 0 ? -1 : take_fd(&fd);
}
