#include "lib/daemon/queue_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/format.h"

enum {
    LOCK_LIMIT_BYTES = 64 * 1024
};

/* Of the spool as a whole: which files it has, and how those of jobs are laid out. */
static const struct format spool_format = { "spool", 1 };

int queue_file_lock(const char *spool, struct error *error)
{
    AUTO_FREE char *path = path_join(spool, QUEUE_LOCK_FILE);
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    AUTO_BUFFER text = { 0 };

    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0) {
        return error_set_errno(error, "cannot lock %s", path);
    }
    return file_read_fd(fd, path, LOCK_LIMIT_BYTES, &text, error) < 0 ||
                   format_skip_heading(&spool_format, buffer_text(&text), path, error) == NULL
               ? -1
               : take_fd(&fd);
}

bool queue_file_is_marked(int lock_fd)
{
    return lseek(lock_fd, 0, SEEK_END) > 0;
}

int queue_file_mark(int lock_fd)
{
    AUTO_BUFFER mark = { 0 };

    format_add_heading(&spool_format, &mark);
    buffer_add_text(&mark, "This spool has a job queue.\n");
    return lseek(lock_fd, 0, SEEK_SET) < 0 || file_write_all(lock_fd, mark.data, mark.length) < 0
               ? -1
               : fsync(lock_fd);
}
