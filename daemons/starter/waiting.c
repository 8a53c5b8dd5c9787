#include "daemons/starter/waiting.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "daemons/starter/kernel_file.h"
#include "lib/base/text.h"

enum {
    FIELDS_BEFORE_MOUNT_POINT = 4 /* in a line of mountinfo */
};

/* How the names of kernel functions begin. */
static const struct {
    const char *prefixes;
    enum waiting waiting;
} functions[] = {
    { "request_wait_answer fuse_ __fuse_ rpc_ __rpc_ nfs __nfs ptlrpc_ osc_ ll_ cl_sync_io ceph_ "
      "cifs_ smb2_ wait_for_response p9_ afs_ rxrpc_ cxiWait netfs_ autofs",
      WAITING_FOR_REMOTE_FILES },
    { "mem_cgroup_ __mem_cgroup_ reclaim_throttle shrink_ try_to_free_ swap_ do_swap_ "
      "__folio_lock_or_retry_swap",
      WAITING_FOR_MEMORY },
    /* A parent waits for its vfork without being interruptible. */
    { "kernel_clone wait_for_vfork", WAITING_ASLEEP },
};

static const char remote_file_systems[] =
    "nfs cifs smb fuse lustre gpfs beegfs ceph afs 9p virtiofs";

static bool starts_with_any(const char *text, const char *prefixes)
{
    for (const char *prefix = prefixes; *prefix != '\0'; prefix += *prefix == ' ') {
        const size_t length = strcspn(prefix, " ");

        if (strncmp(text, prefix, length) == 0) {
            return true;
        }
        prefix += length;
    }
    return false;
}

enum waiting waiting_in_function(const char *name, char state)
{
    /* These are a FUSE server's own wait for work. */
    if (text_after(name, "fuse_dev_") != NULL) {
        return WAITING_ASLEEP;
    }
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (starts_with_any(name, functions[i].prefixes)) {
            return functions[i].waiting;
        }
    }
    return state == 'D' ? WAITING_FOR_DISK : WAITING_ASLEEP;
}

/* A read waits for its page in the same function on any file system. So this asks where the first
 * argument of the thread's system call is mounted, without touching a file that may hang. */
static bool find_remote_file(int fd, struct buffer *text, struct buffer *mount)
{
    const char *argument = strchrnul(kernel_read(fd, "syscall", text), ' ');

    if (*argument == '\0') {
        return false;
    }

    AUTO_FREE char *name = xasprintf("fdinfo/%llu", strtoull(argument, NULL, 16));
    AUTO_FREE char *line_start =
        xasprintf("\n%" PRId64 " ", kernel_field(kernel_read(fd, name, text), "mnt_id:"));
    AUTO_FREE char *mounts = xasprintf("\n%s", kernel_read(fd, "mountinfo", text));
    const char *line = strstr(mounts, line_start);
    const char *type = line ? strstr(line, " - ") : NULL;

    if (type == NULL || !starts_with_any(type += strlen(" - "), remote_file_systems)) {
        return false;
    }

    const char *point = line;

    for (int field = 0; field < FIELDS_BEFORE_MOUNT_POINT && point < type; field++) {
        point = strchr(point, ' ') + 1;
    }
    buffer_truncate(mount, 0);
    buffer_printf(mount, "%.*s (%.*s)", (int)strcspn(point, " "), point, (int)strcspn(type, " "),
                  type);
    return true;
}

enum waiting waiting_of_thread(int fd, char state, struct buffer *mount)
{
    AUTO_BUFFER text = { 0 };

    if (state != 'S' && state != 'D') {
        return WAITING_ASLEEP;
    }

    const enum waiting waiting = waiting_in_function(kernel_read(fd, "wchan", &text), state);
    const bool is_for_file = waiting == WAITING_FOR_DISK || waiting == WAITING_FOR_REMOTE_FILES;

    return is_for_file && find_remote_file(fd, &text, mount) ? WAITING_FOR_REMOTE_FILES : waiting;
}
