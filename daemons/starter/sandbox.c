#include "daemons/starter/sandbox.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/tree.h"
#include "lib/classad/ad_writer.h"
#include "lib/daemon/log.h"
#include "lib/job/chirp.h"

#define SANDBOX_PREFIX "dir_"

static int open_execute(const struct site *site, struct error *error)
{
    const char *path = site_text(site, "EXECUTE");
    const int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return fd >= 0 ? fd : error_set_errno(error, "cannot open %s (EXECUTE)", path);
}

static char *name_for(pid_t pid)
{
    return xasprintf(SANDBOX_PREFIX "%d", pid);
}

static int is_sandbox(const struct dirent *entry)
{
    const char *number = text_after(entry->d_name, SANDBOX_PREFIX);
    int64_t pid = 0;

    return number != NULL && text_to_integer(number, 1, INT32_MAX, &pid);
}

int sandboxes_prepare(const struct site *site, struct error *error)
{
    AUTO_CLOSE int fd = open_execute(site, error);
    AUTO_FREE struct dirent **entries = NULL;

    if (fd < 0) {
        return -1;
    }

    const int count = scandirat(fd, ".", &entries, is_sandbox, NULL);

    for (int i = 0; i < count; i++) {
        if (tree_remove(fd, entries[i]->d_name, error) < 0) {
            log_warning("an old sandbox stays: %s", error->message);
        }
        free(entries[i]);
    }
    return 0;
}

int sandbox_make(const struct site *site, const struct account *user, struct error *error)
{
    AUTO_CLOSE int execute_fd = open_execute(site, error);
    AUTO_FREE char *name = name_for(getpid());

    if (execute_fd < 0) {
        return -1;
    }
    if (mkdirat(execute_fd, name, S_IRWXU) < 0 ||
        (!site->is_personal &&
         fchownat(execute_fd, name, user->uid, user->gid, AT_SYMLINK_NOFOLLOW) < 0)) {
        return error_set_errno(error, "cannot make a sandbox in %s", site_text(site, "EXECUTE"));
    }
    return 0;
}

bool sandbox_remove(const struct site *site, pid_t pid, bool may_wait)
{
    struct error error;
    AUTO_CLOSE int execute_fd = open_execute(site, &error);
    AUTO_FREE char *name = name_for(pid);

    if (execute_fd < 0 || unlinkat(execute_fd, name, AT_REMOVEDIR) == 0 || errno == ENOENT) {
        return true;
    }
    if (may_wait && tree_remove(execute_fd, name, &error) < 0) {
        log_warning("a sandbox stays: %s", error.message);
    }
    return may_wait;
}

char *sandbox_path_of(const struct site *site, pid_t pid)
{
    AUTO_FREE char *name = name_for(pid);

    return path_join(site_text(site, "EXECUTE"), name);
}

int sandbox_open(const struct site *site, struct sandbox *sandbox, struct error *error)
{
    sandbox->path = sandbox_path_of(site, getpid());
    sandbox->fd = open(sandbox->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return sandbox->fd < 0 ? error_set_errno(error, "cannot open the sandbox %s", sandbox->path)
                           : 0;
}

static mode_t mode_for(const char *name)
{
    return text_equal(name, CHIRP_CONFIG_FILE) ? 0600 : 0644;
}

/* It is cut to size afterwards, since ext4 writes out at once a file that was cut to nothing. */
int sandbox_put(const struct sandbox *sandbox, const char *name, const char *text,
                struct error *error)
{
    const size_t length = strlen(text);
    AUTO_CLOSE int fd =
        openat(sandbox->fd, name, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, mode_for(name));

    if (fd < 0 || file_write_all(fd, text, length) < 0 ||
        (lseek(fd, 0, SEEK_END) != (off_t)length && ftruncate(fd, (off_t)length) < 0)) {
        return error_set_errno(error, "cannot write %s in %s", name, sandbox->path);
    }
    return 0;
}

int sandbox_put_ad(const struct sandbox *sandbox, const char *name, const struct classad *ad,
                   struct error *error)
{
    AUTO_BUFFER text = { 0 };

    classad_print_long(ad, &text);
    return sandbox_put(sandbox, name, buffer_text(&text), error);
}

/* One that the job has linked elsewhere, or made into something else, is not ours to write over. */
static bool is_reusable(int folder_fd, const char *name)
{
    struct stat status;

    return (text_equal(name, JOB_AD_FILE) || text_equal(name, MACHINE_AD_FILE) ||
            text_equal(name, CHIRP_CONFIG_FILE)) &&
           fstatat(folder_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_nlink == 1 &&
           status.st_mode == (S_IFREG | mode_for(name));
}

int sandbox_clear(const struct sandbox *sandbox, struct error *error)
{
    if (tree_empty_but(sandbox->fd, is_reusable, error) < 0) {
        return error_prefix(error, "cannot empty %s", sandbox->path);
    }
    return 0;
}
