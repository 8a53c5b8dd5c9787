#include "lib/wire/local.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

union control_space {
    struct cmsghdr aligned;
    char bytes[CMSG_SPACE(sizeof(int)) + CMSG_SPACE(sizeof(struct ucred))];
};

char *local_socket_path(struct config *config, enum service service)
{
    const char *folder = config_text(config, "RUN");

    return xasprintf("%s/%s.sock", folder ? folder : ".", service_names[service].name);
}

char *local_restart_mark_path(struct config *config)
{
    return xasprintf("%s/restarting", config_text(config, "RUN") ?: ".");
}

/* A socket's address has room for 107 bytes. A longer path is given from its folder, which is then
 * opened as `folder_fd`. */
static int make_address(const char *path, struct sockaddr_un *address, int *folder_fd)
{
    const int room = sizeof(address->sun_path);

    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    if (snprintf(address->sun_path, room, "%s", path) < room) {
        return 0;
    }

    AUTO_FREE char *copy = xstrdup(path);

    *folder_fd = open(dirname(copy), O_PATH | O_DIRECTORY | O_CLOEXEC);
    snprintf(address->sun_path, room, "/proc/self/fd/%d%s", *folder_fd, strrchr(path, '/'));
    return *folder_fd < 0 ? -1 : 0;
}

int local_listen(const char *path, struct error *error)
{
    struct sockaddr_un address;
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    AUTO_CLOSE int folder_fd = -1;

    if (fd < 0 || make_address(path, &address, &folder_fd) < 0) {
        return error_set_errno(error, "cannot make the socket %s", path);
    }
    (void)unlink(address.sun_path);

    const mode_t mask = umask(0111);
    const int status = bind(fd, (struct sockaddr *)&address, sizeof(address));

    umask(mask);
    if (status < 0 || listen(fd, SOMAXCONN) < 0) {
        return error_set_errno(error, "cannot listen on %s", path);
    }
    return take_fd(&fd);
}

int local_connect(const char *path, int timeout_s, struct error *error)
{
    const struct timeval timeout = { .tv_sec = timeout_s };
    struct sockaddr_un address;
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    AUTO_CLOSE int folder_fd = -1;

    if (fd < 0 || make_address(path, &address, &folder_fd) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) < 0 ||
        connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0) {
        return error_set_errno(error, "cannot connect to %s", path);
    }
    return take_fd(&fd);
}

uid_t local_peer_uid(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);

    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.uid : (uid_t)-1;
}

ssize_t local_send(int fd, const void *bytes, size_t length, int passed_fd)
{
    union control_space control = { .bytes = { 0 } };
    struct iovec data = { (void *)bytes, length };
    struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1 };

    if (passed_fd >= 0) {
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(sizeof(passed_fd));
        control.aligned.cmsg_level = SOL_SOCKET;
        control.aligned.cmsg_type = SCM_RIGHTS;
        control.aligned.cmsg_len = CMSG_LEN(sizeof(passed_fd));
        memcpy(control.bytes + CMSG_LEN(0), &passed_fd, sizeof(passed_fd));
    }
    return TEMP_FAILURE_RETRY(sendmsg(fd, &message, MSG_NOSIGNAL));
}

static void unpack(const struct cmsghdr *item, struct local_extras *extras)
{
    if (item->cmsg_type == SCM_CREDENTIALS) {
        struct ucred sender;

        memcpy(&sender, CMSG_DATA(item), sizeof(sender));
        extras->sender = sender.pid;
    }
    for (size_t at = 0; item->cmsg_type == SCM_RIGHTS && CMSG_LEN(at) < item->cmsg_len;
         at += sizeof(int)) {
        int fd = -1;

        memcpy(&fd, CMSG_DATA(item) + at, sizeof(fd));
        if (extras->passed_fd < 0) {
            extras->passed_fd = take_fd(&fd);
        }
        close_at(&fd);
    }
}

ssize_t local_receive(int fd, void *bytes, size_t room, struct local_extras *extras)
{
    union control_space control;
    struct iovec data = { bytes, room };
    struct msghdr message = { .msg_iov = &data,
                              .msg_iovlen = 1,
                              .msg_control = &control,
                              .msg_controllen = sizeof(control) };
    const ssize_t count = TEMP_FAILURE_RETRY(recvmsg(fd, &message, MSG_CMSG_CLOEXEC));

    *extras = (struct local_extras){ .passed_fd = -1 };
    if (count >= 0) {
        for (struct cmsghdr *item = CMSG_FIRSTHDR(&message); item != NULL;
             item = CMSG_NXTHDR(&message, item)) {
            unpack(item, extras);
        }
    }
    return count;
}
