#include "daemons/schedd/backup.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "daemons/schedd/schedd.h"
#include "lib/base/file.h"
#include "lib/classad/codec.h"
#include "lib/daemon/chore.h"
#include "lib/daemon/database.h"
#include "lib/daemon/log.h"
#include "lib/daemon/queue_file.h"

enum {
    /* A restored queue cannot know which cluster ids were given out after its backup, and users
     * name their results by them. So it skips this many. */
    SKIPPED_CLUSTER_IDS = 1000 * 1000,
    SPARE_BYTES = 64 * 1024 * 1024,
};

struct backup {
    struct schedd *schedd;
    struct reply *reply;
    const char *spool;
    char *path;
    char *draft_path;
    struct buffer settings;

    struct database_copy *copy;
    int status; /* 0 while there is more to copy */
    struct error error;
};

/* A backup must not be what fills the spool. */
static int begin(struct backup *backup, struct database *queue, struct error *error)
{
    const int64_t needed = database_bytes(queue) + SPARE_BYTES;
    struct statvfs disk;

    (void)unlink(backup->draft_path);
    if (statvfs(backup->spool, &disk) == 0 && disk.f_blocks > 0 &&
        disk.f_bavail * disk.f_frsize < (uint64_t)needed) {
        return error_set(error, "it needs %lld MiB free in %s", (long long)needed >> 20,
                         backup->spool);
    }
    backup->copy = database_copy_begin(queue, backup->draft_path, error);
    return backup->copy ? 0 : -1;
}

static void copy_slice(void *context)
{
    struct backup *backup = context;

    backup->status = backup->copy == NULL
                         ? begin(backup, store_database(backup->schedd->store), &backup->error)
                         : database_copy_step(backup->copy, &backup->error);
    if (backup->status != 0) {
        database_copy_free(TAKE(backup->copy));
    }
}

static int put_in_place(const struct backup *backup, struct error *error)
{
    if (store_amend_copy(backup->draft_path, buffer_text(&backup->settings), error) < 0) {
        return -1;
    }

    AUTO_CLOSE int fd = open(backup->draft_path, O_RDONLY | O_CLOEXEC);

    if (fd < 0 || fsync(fd) < 0 || rename(backup->draft_path, backup->path) < 0) {
        return error_set_errno(error, "cannot write %s", backup->path);
    }
    return file_sync_folder(backup->spool, error);
}

static void finish(struct chore *chore, void *context)
{
    struct backup *backup = context;

    (void)chore;
    if (backup->status > 0) {
        backup->status = put_in_place(backup, &backup->error);
    }
    (void)unlink(backup->draft_path);
}

static void on_finished(void *context)
{
    AUTO_FREE struct backup *backup = context;

    backup->schedd->is_backing_up = false;
    if (backup->status < 0) {
        error_prefix(&backup->error, "cannot back up the queue");
        log_warning("%s", backup->error.message);
        reply_fail(backup->reply, &backup->error);
    } else {
        classad_set_string(reply_header(backup->reply), "Path", backup->path);
        reply_finish(backup->reply, NULL);
    }
    buffer_release(&backup->settings);
    free(backup->path);
    free(backup->draft_path);
}

/* The sync has a thread of its own, so that commits do not wait for it. */
static void on_sliced(void *context)
{
    struct backup *backup = context;
    const struct schedd *schedd = backup->schedd;

    if (backup->status == 0) {
        store_between_commits(schedd->store, copy_slice, on_sliced, backup);
        return;
    }

    AUTO(classad) *settings = classad_copy(schedd->settings);

    classad_set_integer(
        settings, "ReservedClusterId",
        MIN((int64_t)schedd->last_cluster_id + SKIPPED_CLUSTER_IDS, INT32_MAX - 1000));
    classad_encode(settings, CLASSAD_OWN, &backup->settings);
    (void)chore_start(finish, on_finished, backup);
}

int handle_back_up_queue(struct request *request, struct error *error)
{
    struct schedd *schedd = request->context;
    const char *spool = site_text(&schedd->daemon.site, "SPOOL");

    if (schedd->is_backing_up) {
        return error_set(error, "a backup is under way already");
    }

    struct backup *backup = NEW(struct backup);

    log_info("%s has asked for a backup", request_author(request));
    schedd->is_backing_up = true;
    *backup = (struct backup){ .schedd = schedd,
                               .spool = spool,
                               .path = path_join(spool, QUEUE_BACKUP_FILE),
                               .draft_path = path_join(spool, QUEUE_BACKUP_FILE ".new") };
    backup->reply = request_defer(request);
    on_sliced(backup);
    return 0;
}
