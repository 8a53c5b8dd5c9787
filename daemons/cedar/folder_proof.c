#include "daemons/cedar/folder_proof.h"

#include <libgen.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/text.h"

static bool name_end(int fd, bool is_peer, char host[NI_MAXHOST])
{
    struct sockaddr_storage place;
    struct sockaddr *address = (struct sockaddr *)&place;
    socklen_t size = sizeof(place);

    return (is_peer ? getpeername(fd, address, &size) : getsockname(fd, address, &size)) == 0 &&
           getnameinfo(address, size, host, NI_MAXHOST, NULL, 0, NI_NUMERICHOST) == 0;
}

bool folder_proof_is_open_to(int fd)
{
    char own[NI_MAXHOST];
    char other[NI_MAXHOST];

    return name_end(fd, false, own) && name_end(fd, true, other) &&
           (text_equal(own, other) || text_after(text_after(other, "::ffff:") ?: other, "127."));
}

/* Nobody else can move a folder of mode 700 to another parent, nor rename it in a sticky one. */
int folder_proof_owner(const char *path, uid_t *uid, struct error *error)
{
    AUTO_FREE char *copy = xstrdup(path);
    const char *parent = dirname(copy);
    struct stat around;
    struct stat status;

    if (stat(parent, &around) < 0 || lstat(path, &status) < 0) {
        return error_set_errno(error, "cannot see %s, which it was to make (FS_LOCAL_DIR)", path);
    }
    if ((around.st_uid != 0 && around.st_uid != geteuid()) ||
        ((around.st_mode & (S_IWGRP | S_IWOTH)) != 0 && (around.st_mode & S_ISVTX) == 0)) {
        return error_set(error, "FS_LOCAL_DIR, %s, has to be root's and sticky, as /tmp is",
                         parent);
    }
    if (!S_ISDIR(status.st_mode) || (status.st_mode & ACCESSPERMS) != S_IRWXU ||
        status.st_nlink > 2) {
        return error_set(error, "%s is not a new folder of mode 700", path);
    }
    *uid = status.st_uid;
    return 0;
}
