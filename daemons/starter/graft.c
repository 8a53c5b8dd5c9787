#include "daemons/starter/graft.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemons/starter/scaffold.h"
#include "lib/base/file.h"
#include "lib/daemon/privilege.h"

_Static_assert(REMOTE_PATH_LIMIT <= 32, "an order has a bit for each path");

struct place {
    const char *path;
    bool is_folder;
    int fd;
};

void graft_order_add(struct graft_order *order, const char *path, bool is_folder)
{
    char *end = order->paths;

    for (uint32_t i = 0; i < order->count; i++) {
        end += strlen(end) + 1;
    }
    ASSERT(order->count < REMOTE_PATH_LIMIT &&
           strlen(path) < (size_t)(order->paths + REMOTE_PATHS_LIMIT_BYTES - end));
    memcpy(end, path, strlen(path) + 1);
    order->folders |= (uint32_t)is_folder << order->count++;
}

/* Returns how many there are, the scratch folder's included. */
static ssize_t read_order(const struct graft_order *order, struct place *places,
                          struct error *error)
{
    const char *path = order->paths;
    const char *end = order->paths + sizeof(order->paths);

    for (uint32_t i = 0; i < order->count; i++) {
        if (i == REMOTE_PATH_LIMIT || memchr(path, '\0', end - path) == NULL || *path != '/') {
            return error_set(error, "the list of the job's remote paths is malformed");
        }
        places[i] = (struct place){ path, (order->folders >> i & 1) != 0, -1 };
        path += strlen(path) + 1;
    }
    places[order->count] = (struct place){ MOVED_SCRATCH, true, -1 };
    return order->count + (order->moves_scratch != 0);
}

static int leave_the_hosts_view(struct error *error)
{
    if (geteuid() != 0 && privilege_enter_user_namespace(error) < 0) {
        return -1;
    }
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0) {
        return error_set_errno(error, "cannot make a mount namespace");
    }
    /* A setuid program would trust files that the user now controls. */
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0
               ? error_set_errno(error, "cannot renounce privilege")
               : 0;
}

static int mount_device(const struct place *place, int device_fd, const struct account *user,
                        struct error *error)
{
    AUTO_FREE char *options = xasprintf("fd=%d,rootmode=%o,user_id=%u,group_id=%u", device_fd,
                                        place->is_folder ? S_IFDIR : S_IFREG, user->uid, user->gid);

    if (mount("shadow", path_of_fd(place->fd).text, "fuse.kuntur", MS_NOSUID | MS_NODEV, options) <
        0) {
        return error_set_errno(error, "cannot mount %s for the job", place->path);
    }
    return 0;
}

/* Every path is resolved before the first mount, after which it could lead into that, and wait. */
static int mount_all(struct place *places, size_t count, const struct account *user,
                     const char *scratch, const struct grafts *grafts, struct error *error)
{
    AUTO_SCAFFOLD scaffold = { 0 };
    AUTO_CLOSE int scratch_fd = open(scratch, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    for (size_t i = 0; i < count; i++) {
        if (scaffold_make_place(&scaffold, places[i].path, places[i].is_folder, error) < 0) {
            return -1;
        }
    }
    for (size_t i = 0; i < count; i++) {
        places[i].fd = scaffold_open_place(places[i].path, error);
        if (places[i].fd < 0) {
            return -1;
        }
    }
    for (size_t i = 0; i < grafts->count; i++) {
        if (mount_device(&places[i], grafts->fds[i], user, error) < 0) {
            return -1;
        }
    }
    if (count > grafts->count && scaffold_bind(scratch_fd, places[grafts->count].fd) < 0) {
        return error_set_errno(error, "cannot mount the scratch folder at " MOVED_SCRATCH);
    }
    return 0;
}

int graft_make(const struct graft_order *order, const struct account *user, const char *scratch,
               struct grafts *grafts, struct error *error)
{
    struct place places[REMOTE_PATH_LIMIT + 1];
    const ssize_t count = read_order(order, places, error);

    if (count < 0 || leave_the_hosts_view(error) < 0) {
        return -1;
    }
    for (; grafts->count < order->count; grafts->count++) {
        grafts->fds[grafts->count] = open("/dev/fuse", O_RDWR | O_CLOEXEC);
        if (grafts->fds[grafts->count] < 0) {
            return error_set_errno(error, "cannot open /dev/fuse");
        }
    }
    privilege_use_files_as(user);

    const int outcome = mount_all(places, count, user, scratch, grafts, error);

    privilege_use_files_as(NULL);
    for (ssize_t i = 0; i < count; i++) {
        close_at(&places[i].fd);
    }
    return outcome;
}

void graft_look_in(const struct graft_order *order)
{
    const char *path = order->paths;

    for (uint32_t i = 0; i < order->count; i++, path += strlen(path) + 1) {
        (void)stat(path, &(struct stat){ 0 });
    }
}

int graft_probe(const struct account *user, struct error *error)
{
    struct graft_order order = { 0 };
    int ends[2];

    graft_order_add(&order, "/kuntur-probe", true);
    if (pipe2(ends, O_CLOEXEC) < 0) {
        return error_set_errno(error, "cannot make a pipe");
    }

    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    const pid_t pid = fork();
    int wait_status = 0;

    if (pid == 0) {
        _exit(graft_make(&order, user, "/", &(struct grafts){ 0 }, error) < 0 &&
              write(theirs, error, sizeof(*error)) != 0);
    }
    close_at(&theirs);
    if (pid < 0 || waitpid(pid, &wait_status, 0) < 0) {
        return error_set_errno(error, "cannot try a mount");
    }
    if (wait_status != 0 && read(ours, error, sizeof(*error)) != sizeof(*error)) {
        error_set(error, "the process that tried a mount was killed");
    }
    return wait_status == 0 ? 0 : -1;
}
