#include "lib/transfer/conduit.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

static int read_socket(void *context, void *bytes, size_t length, struct error *error)
{
    for (size_t done = 0; done < length;) {
        const ssize_t count =
            TEMP_FAILURE_RETRY(recv(*(int *)context, (char *)bytes + done, length - done, 0));

        if (count <= 0) {
            return count == 0 ? error_set(error, "the peer closed the connection")
                              : error_set_errno(error, "the connection failed");
        }
        done += count;
    }
    return 0;
}

static int write_socket(void *context, const void *bytes, size_t length, struct error *error)
{
    for (size_t done = 0; done < length;) {
        const ssize_t count = TEMP_FAILURE_RETRY(
            send(*(int *)context, (const char *)bytes + done, length - done, MSG_NOSIGNAL));

        if (count < 0) {
            return error_set_errno(error, "the connection failed");
        }
        done += count;
    }
    return 0;
}

static bool socket_has_input(void *context)
{
    return poll(&(struct pollfd){ .fd = *(int *)context, .events = POLLIN }, 1, 0) > 0;
}

static void hang_up_socket(void *context)
{
    (void)shutdown(*(int *)context, SHUT_WR);
}

struct conduit conduit_of_socket(int *fd)
{
    return (struct conduit){ fd, read_socket, write_socket, socket_has_input, hang_up_socket };
}
