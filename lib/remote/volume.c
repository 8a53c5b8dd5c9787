#include "lib/remote/volume.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/remote/operation.h"

enum {
    REQUESTS_A_TURN = 16,
    LARGEST_WRITE_BYTES = 128 * 1024,
};

static void on_init(void *context, struct fuse_conn_info *connection)
{
    (void)context;
    connection->max_write = MIN(connection->max_write, LARGEST_WRITE_BYTES);
}

static void on_readable(void *context)
{
    struct volume *volume = context;

    for (int i = 0; i < REQUESTS_A_TURN && volume->readable != NULL; i++) {
        const int size = fuse_session_receive_buf(volume->session, &volume->input);

        if (size == -EAGAIN || size == -EINTR) {
            return;
        }
        if (size > 0) {
            fuse_session_process_buf(volume->session, &volume->input);
        } else {
            volume_disconnect(volume);
        }
    }
}

struct volume *volume_new(int device_fd, const char *path, const struct facts *facts,
                          const struct volume_owner *owner, struct error *error)
{
    char name[] = "condor_starter";
    char *words[] = { name, NULL };
    struct fuse_args arguments = FUSE_ARGS_INIT(1, words);
    struct fuse_lowlevel_ops operations = { .init = on_init };
    AUTO_FREE struct volume *volume = NEW(struct volume);
    AUTO_FREE char *mounted = xasprintf("/dev/fd/%d", device_fd); /* how libfuse is given one */

    add_name_operations(&operations);
    add_file_operations(&operations);
    volume->session = fuse_session_new(&arguments, &operations, sizeof(operations), volume);
    fuse_opt_free_args(&arguments);
    if (volume->session == NULL || fcntl(device_fd, F_SETFL, O_NONBLOCK) < 0 ||
        fuse_session_mount(volume->session, mounted) < 0) {
        error_set(error, "cannot serve %s to the job", path);
        if (volume->session != NULL) {
            fuse_session_destroy(volume->session);
        }
        close_at(&device_fd);
        return NULL;
    }
    volume->owner = *owner;
    nodes_init(&volume->nodes, path, facts);
    volume->readable = watch_new(device_fd, WATCH_READ, on_readable, volume);
    watch_enable(volume->readable, true);
    return TAKE(volume);
}

/* The session stays for the requests that are under way, whose replies now go nowhere. */
void volume_disconnect(struct volume *volume)
{
    if (volume->readable != NULL) {
        AUTO_CLOSE int nowhere_fd = open("/dev/null", O_WRONLY | O_CLOEXEC);

        watch_free(TAKE(volume->readable));
        ASSERT(dup3(nowhere_fd, fuse_session_fd(volume->session), O_CLOEXEC) >= 0);
    }
}

void volume_free(struct volume *volume)
{
    ASSERT(volume->readable == NULL);
    while (!LIST_EMPTY(&volume->handles)) {
        handle_free(LIST_FIRST(&volume->handles));
    }
    fuse_session_destroy(volume->session);
    nodes_release(&volume->nodes);
    free(volume->input.mem);
    free(volume);
}
