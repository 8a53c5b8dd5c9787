#include "tools/condor_backup/restore.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/daemon/database.h"
#include "lib/daemon/privilege.h"
#include "lib/daemon/queue_file.h"

/* The files of anyone else, root included, would be closed to the schedd. */
static int lock_spool(const char *spool, struct error *error)
{
    struct stat folder;

    if (stat(spool, &folder) < 0) {
        return error_set_errno(error, "start the pool once, so that it makes its SPOOL: %s", spool);
    }
    if (folder.st_uid != geteuid()) {
        return error_set(error, "%s belongs to another account; restore as whoever starts the pool",
                         spool);
    }

    const int fd = queue_file_lock(spool, error);

    return fd < 0 && error->number == EWOULDBLOCK
               ? error_set(error, "the schedd is running; stop it with condor_off -schedd")
               : fd;
}

static int make_draft(int backup_fd, const char *path, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    char block[64 * 1024];
    ssize_t count = fd < 0 ? -1 : 1;

    while (count > 0) {
        count = read(backup_fd, block, sizeof(block));
        count = count > 0 && file_write_all(fd, block, count) < 0 ? -1 : count;
    }
    if (count < 0 || fsync(fd) < 0) {
        return error_set_errno(error, "cannot copy it to %s", path);
    }
    return database_verify(path, QUEUE_APPLICATION_ID, QUEUE_FORMAT, error);
}

/* The queue goes first: a schedd refuses to start without one, but would start without its last
 * commits, or put them into the backup. */
static int replace_queue(const char *spool, const char *draft_path, struct error *error)
{
    static const char *const endings[] = { "", "-wal" };
    AUTO_FREE char *queue_path = path_join(spool, QUEUE_FILE);
    AUTO_FREE char *kept_path =
        xasprintf("%s.replaced-%lld", queue_path, (long long)clock_wall_ms());

    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        AUTO_FREE char *from = xasprintf("%s%s", queue_path, endings[i]);
        AUTO_FREE char *to = xasprintf("%s%s", kept_path, endings[i]);

        if (rename(from, to) == 0) {
            printf("Kept the old %s%s as %s\n", QUEUE_FILE, endings[i], to);
        } else if (errno != ENOENT) {
            return error_set_errno(error, "cannot move %s aside", from);
        }
    }
    if (rename(draft_path, queue_path) < 0) {
        return error_set_errno(error, "cannot make %s", queue_path);
    }
    return file_sync_folder(spool, error);
}

int restore_queue(const char *backup_path, struct error *error)
{
    static struct site site;
    AUTO_CLOSE int backup_fd = open(backup_path, O_RDONLY | O_CLOEXEC);

    if (backup_fd < 0) {
        return error_set_errno(error, "cannot open %s", backup_path);
    }
    if (site_load(&site, "SCHEDD", error) < 0 || privilege_become_service(&site, error) < 0) {
        return -1;
    }

    const char *spool = site_text(&site, "SPOOL");
    AUTO_FREE char *draft_path = path_join(spool, QUEUE_FILE ".restored");
    AUTO_CLOSE int lock_fd = lock_spool(spool, error);

    if (lock_fd < 0) {
        return -1;
    }
    if (make_draft(backup_fd, draft_path, error) < 0) {
        (void)unlink(draft_path);
        return error_prefix(error, "the queue is unchanged, since %s cannot be used", backup_path);
    }
    return replace_queue(spool, draft_path, error);
}
