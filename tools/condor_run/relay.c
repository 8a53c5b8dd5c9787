#include "tools/condor_run/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/tool.h"
#include "lib/base/tree.h"
#include "tools/condor_run/interruption.h"

enum {
    STREAM_COUNT = 3,
    PIECE_BYTES = 256 * 1024,
    REMEMBERED_BYTES = 256,
    FREED_AT_A_TIME_BYTES = 16 * 1024 * 1024,
    INPUT_LIMIT_BYTES = 1024 * 1024 * 1024,
    INPUT_PATIENCE_MS = 3000,
};

struct stream_file {
    char *path;
    int fd; /* -1 once it is given up */
    off_t offset;
    off_t freed; /* the disk is rid of all before it */
    /* The bytes before `offset`, by which a file that was begun again is told. */
    char last[REMEMBERED_BYTES];
    size_t last_length;
};

struct relay {
    char *folder;
    struct stream_file files[STREAM_COUNT];
    int inotify_fd;
    bool is_broken;
    char piece[PIECE_BYTES];
};

struct relay *relay_open(struct error *error)
{
    static const char *const names[STREAM_COUNT] = { "stdin", "stdout", "stderr" };
    const char *parent = getenv("TMPDIR");
    AUTO_FREE char *folder =
        path_join(parent && *parent == '/' ? parent : "/tmp", "condor_run.XXXXXX");

    if (mkdtemp(folder) == NULL) {
        error_set_errno(error, "cannot make %s for the job's output; check TMPDIR", folder);
        return NULL;
    }

    AUTO(relay) *relay = NEW(struct relay);
    int status = 0;

    relay->folder = TAKE(folder);
    for (int i = 0; i < STREAM_COUNT; i++) {
        struct stream_file *file = &relay->files[i];

        file->path = path_join(relay->folder, names[i]);
        file->fd = open(file->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        status = file->fd < 0 ? error_set_errno(error, "cannot make %s", file->path) : status;
    }
    /* A user may have only so many of these. */
    relay->inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (inotify_add_watch(relay->inotify_fd, relay->folder, IN_MODIFY) < 0) {
        close_at(&relay->inotify_fd);
    }
    return status < 0 ? NULL : TAKE(relay);
}

void relay_remove_folder(const struct relay *relay)
{
    struct error error;

    if (tree_remove(AT_FDCWD, relay->folder, &error) < 0) {
        tool_warn("%s", error.message);
    }
}

void relay_free(struct relay *relay)
{
    if (relay == NULL) {
        return;
    }
    relay_remove_folder(relay);
    for (int i = 0; i < STREAM_COUNT; i++) {
        close_at(&relay->files[i].fd);
        free(relay->files[i].path);
    }
    close_at(&relay->inotify_fd);
    free(relay->folder);
    free(relay);
}

const char *relay_path(const struct relay *relay, int stream)
{
    return relay->files[stream].path;
}

/* `*deadline_ms` is when to say what is being waited for. */
static ssize_t read_from_pipe(struct relay *relay, int64_t *deadline_ms)
{
    struct pollfd wanted[] = { { STDIN_FILENO, POLLIN, 0 }, { interruption_fd(), POLLIN, 0 } };

    while (wanted[0].revents == 0 && interruption() == 0) {
        const int64_t left_ms = *deadline_ms - clock_steady_ms();

        if (left_ms <= 0) {
            tool_warn("the job is queued once standard input has ended; if it needs none, give "
                      "-no-stdin");
            *deadline_ms = INT64_MAX;
        }
        (void)poll(wanted, COUNT_OF(wanted), *deadline_ms == INT64_MAX ? -1 : (int)left_ms);
    }
    return interruption() != 0 ? 0 : read(STDIN_FILENO, relay->piece, PIECE_BYTES);
}

int relay_take_input(struct relay *relay, struct error *error)
{
    /* A file is not consumed, so that a loop which reads its lines goes on. */
    const off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    int64_t deadline_ms = clock_steady_ms() + INPUT_PATIENCE_MS;
    off_t size = 0;

    while (!isatty(STDIN_FILENO) && interruption() == 0) {
        const ssize_t count = start >= 0
                                  ? pread(STDIN_FILENO, relay->piece, PIECE_BYTES, start + size)
                                  : read_from_pipe(relay, &deadline_ms);

        /* nohup leaves one that cannot be read. */
        if (count == 0 || (count < 0 && errno == EBADF)) {
            break;
        }
        if (count < 0 || file_write_all(relay->files[STDIN_FILENO].fd, relay->piece, count) < 0) {
            return error_set_errno(error, "cannot copy standard input to %s", relay->folder);
        }
        size += count;
        if (size > INPUT_LIMIT_BYTES) {
            return error_set(error, "standard input is over 1 GiB; have the command read a file");
        }
    }
    return size > 0;
}

int relay_fd(const struct relay *relay)
{
    return relay->inotify_fd;
}

static int write_all(int fd, const char *bytes, size_t length)
{
    while (length > 0) {
        const ssize_t count = write(fd, bytes, length);

        if (count < 0 && errno != EAGAIN && errno != EINTR) {
            return -1;
        }
        if (count < (ssize_t)length && interruption() != 0) {
            errno = EINTR;
            return -1;
        }
        if (count < 0) {
            (void)poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, -1);
        }
        bytes += MAX(count, 0);
        length -= MAX(count, 0);
    }
    return 0;
}

/* As `echo >/dev/stderr` does. */
static bool was_begun_again(const struct stream_file *file)
{
    char now[REMEMBERED_BYTES];
    const ssize_t length = (ssize_t)file->last_length;

    return pread(file->fd, now, length, file->offset - length) != length ||
           memcmp(now, file->last, length) != 0;
}

static int pass_piece(struct relay *relay, int stream, struct error *error)
{
    struct stream_file *file = &relay->files[stream];

    if (was_begun_again(file)) {
        *file = (struct stream_file){ .path = file->path, .fd = file->fd };
    }

    const ssize_t count = pread(file->fd, relay->piece, PIECE_BYTES, file->offset);

    if (count < 0 || write_all(stream, relay->piece, count) < 0) {
        close_at(&file->fd);
        relay->is_broken = true;
        return error_set_errno(error, "cannot pass on the job's output");
    }
    if (count > 0) {
        file->offset += count;
        file->last_length = MIN(count, REMEMBERED_BYTES);
        memcpy(file->last, relay->piece + count - file->last_length, file->last_length);
    }
    if (file->offset - file->freed > FREED_AT_A_TIME_BYTES) {
        file->freed = file->offset - REMEMBERED_BYTES;
        (void)fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, file->freed);
    }
    return count > 0;
}

int relay_pass_on(struct relay *relay, struct error *error)
{
    int status = 0;

    /* What the notices say does not matter, and any that are left only end the next wait early. */
    (void)!read(relay->inotify_fd, relay->piece, PIECE_BYTES);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO && status >= 0; stream++) {
        status |= relay->files[stream].fd < 0 ? 0 : pass_piece(relay, stream, error);
    }
    return status;
}

bool relay_is_broken(const struct relay *relay)
{
    return relay->is_broken;
}
