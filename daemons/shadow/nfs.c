#include "daemons/shadow/nfs.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "lib/base/array.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/chore.h"

struct refresh {
    struct strings paths; /* the job's folder, and then its streams */
    bool is_demanded;
    bool is_local;
    loop_fn *done;
    void *context;
};

/* The last folder that turned out to need nothing. A claim's jobs tend to share one. */
static char *local_folder;

/* Goes by the kernel's caches alone, so it never waits, and spares most claims a thread. */
static bool is_surely_local(const char *folder)
{
    const struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_CACHED };
    struct statx status;

    if (local_folder != NULL && text_equal(folder, local_folder)) {
        return true;
    }

    AUTO_CLOSE int fd = (int)syscall(SYS_openat2, AT_FDCWD, folder, &how, sizeof(how));

    /* NFS has no block device. */
    return fd >= 0 && statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &status) == 0 &&
           status.stx_dev_major != 0;
}

static void work(struct chore *chore, void *context)
{
    struct refresh *refresh = context;
    struct statfs system;

    (void)chore;
    refresh->is_local = statfs(refresh->paths.items[0], &system) == 0 &&
                        system.f_type != NFS_SUPER_MAGIC && !refresh->is_demanded;
    for (size_t i = 0; i < refresh->paths.count && !refresh->is_local; i++) {
        path_refresh(refresh->paths.items[i]);
    }
}

static void on_refreshed(void *context)
{
    AUTO_FREE struct refresh *refresh = context;

    if (refresh->is_local) {
        free(local_folder);
        local_folder = xstrdup(refresh->paths.items[0]);
    }
    strings_release(&refresh->paths);
    refresh->done(refresh->context);
}

void nfs_refresh_for(const struct classad *job, loop_fn *done, void *context)
{
    const char *folder = job ? classad_string(job, "Iwd", "/") : NULL;
    const bool is_demanded = job && classad_boolean(job, "IwdFlushNFSCache", false);

    if (job == NULL || classad_boolean(job, "UsesFileTransfer", false) ||
        !classad_boolean(job, "IwdFlushNFSCache", true) ||
        (!is_demanded && is_surely_local(folder))) {
        done(context);
        return;
    }

    struct refresh *refresh = NEW(struct refresh);

    *refresh = (struct refresh){ .is_demanded = is_demanded, .done = done, .context = context };
    strings_add(&refresh->paths, folder);
    ARRAY_PUSH(&refresh->paths, path_join(folder, classad_string(job, "Out", "")));
    ARRAY_PUSH(&refresh->paths, path_join(folder, classad_string(job, "Err", "")));
    (void)chore_start(work, on_refreshed, refresh);
}
