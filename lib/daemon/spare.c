#include "lib/daemon/spare.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/auth/tls.h"
#include "lib/wire/local.h"

enum {
    TASK_NAME_SIZE = 16
};

static int await_order(int fd, struct spawn_order *order)
{
    char name[TASK_NAME_SIZE] = "";
    struct local_extras extras;
    struct error ignored;

    (void)prctl(PR_GET_NAME, name);
    (void)prctl(PR_SET_NAME, "condor_spare");
    (void)tls_rehearse(&ignored);
    if (local_receive(fd, order, sizeof(*order), &extras) != sizeof(*order) ||
        extras.passed_fd < 0) {
        _exit(EXIT_FAILURE);
    }
    (void)prctl(PR_SET_NAME, name);
    return extras.passed_fd;
}

int spare_start(struct spare *spare, pid_t (*fork_bare)(void *context), void *context,
                struct spawn_order *order)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        return -1;
    }

    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    const pid_t pid = fork_bare(context);

    if (pid == 0) {
        close_at(&ours);
        return await_order(theirs, order);
    }
    if (pid > 0) {
        *spare = (struct spare){ pid, take_fd(&ours) };
    }
    return -1;
}

pid_t spare_employ(struct spare *spare, const struct spawn_order *order, int fd)
{
    const pid_t pid =
        spare->pid != 0 && local_send(spare->fd, order, sizeof(*order), fd) >= 0 ? spare->pid : 0;

    spare_release(spare);
    return pid;
}

void spare_release(struct spare *spare)
{
    if (spare->pid != 0) {
        close_at(&spare->fd);
        spare->pid = 0;
    }
}
