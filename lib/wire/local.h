/* local.h - Unix sockets: the daemons' doors for this host, and parcels that carry a descriptor. */
#pragma once

#include <sys/types.h>

#include "lib/wire/service.h"

/* The path of a daemon's socket. The caller frees it. */
char *local_socket_path(struct config *config, enum service service);

/* The path of a file that exists while the master restarts itself, and so has no sockets. The
 * caller frees it. */
char *local_restart_mark_path(struct config *config);

/* Both take a path of any length. The listener does not block, and anyone may connect to it. */
int local_listen(const char *path, struct error *error);
int local_connect(const char *path, int timeout_s, struct error *error);

/* The uid at the other end, as the kernel tells it, or -1. */
uid_t local_peer_uid(int fd);

/* sendmsg with `passed_fd` attached, unless that is negative. */
ssize_t local_send(int fd, const void *bytes, size_t length, int passed_fd);

struct local_extras {
    int passed_fd; /* -1 if none came */
    pid_t sender;  /* 0 unless the socket has SO_PASSCRED */
};

/* recvmsg. Descriptors beyond the first are closed. */
ssize_t local_receive(int fd, void *bytes, size_t room, struct local_extras *extras);
