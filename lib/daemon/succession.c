#include "lib/daemon/succession.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

enum {
    PATIENCE_MS = 3000,
    PAUSE_MS = 20,
};

int succession_await(const struct site *site, struct error *error)
{
    const char *program = program_invocation_short_name;
    AUTO_FREE char *path = xasprintf("%s/%s.lock", site_text(site, "LOCK"), program);
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    struct flock lock = { .l_type = F_WRLCK };

    if (fd < 0) {
        return error_set_errno(error, "cannot open %s", path);
    }
    for (int waited_ms = 0; fcntl(fd, F_SETLK, &lock) < 0; waited_ms += PAUSE_MS) {
        if (errno != EAGAIN && errno != EACCES) {
            return error_set_errno(error, "cannot lock %s", path);
        }
        if (waited_ms >= PATIENCE_MS) {
            (void)fcntl(fd, F_GETLK, &lock);
            return error_set(error,
                             "process %d, an earlier %s, still holds %s; let it finish, or kill it "
                             "and its children",
                             lock.l_pid, program, path);
        }
        (void)poll(NULL, 0, PAUSE_MS);
    }
    return take_fd(&fd);
}
