#include "daemons/dagman/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/format.h"
#include "lib/base/text.h"

enum {
    PATIENCE_MS = 10000,
    PAUSE_MS = 20,
    READ_BYTES = 256,
};

/* It stands for the events of our own in the nodes' log too. */
static const struct format lock_format = { "DAG lock", 1 };

struct lock {
    char *path;
    int fd;
    char *found; /* after its heading; NULL if it was empty */
};

/* Returns the descriptor, or -1. On a file system without locks it goes without. */
static int open_locked(const char *path, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666);

    if (fd < 0) {
        return error_set_errno(error, "cannot write %s", path);
    }
    if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
        error_format(error, EWOULDBLOCK, "another DAGMan is running this DAG, as %s shows", path);
        return -1;
    }
    return take_fd(&fd);
}

struct lock *lock_take(const char *path, struct error *error)
{
    int fd = open_locked(path, error);

    for (int waited_ms = 0; fd < 0 && error->number == EWOULDBLOCK && waited_ms < PATIENCE_MS;
         waited_ms += PAUSE_MS) {
        usleep(PAUSE_MS * 1000);
        fd = open_locked(path, error);
    }
    if (fd < 0) {
        return NULL;
    }

    char text[READ_BYTES] = "";
    const bool has_text = pread(fd, text, sizeof(text) - 1, 0) > 0;
    const char *rest = format_skip_heading(&lock_format, text, path, error);

    if (rest == NULL) {
        close_at(&fd);
        return NULL;
    }

    struct lock *lock = NEW(struct lock);

    *lock = (struct lock){ xstrdup(path), fd, has_text ? xstrdup(rest) : NULL };
    return lock;
}

bool lock_read(const struct lock *lock, struct beginning *beginning)
{
    AUTO_STRINGS words = { 0 };

    if (lock->found == NULL) {
        return false;
    }
    text_split(lock->found, " \n", &words);
    /* HTCondor's holds something else. */
    if (words.count != 4 || !text_equal(words.items[0], "dagman") ||
        !text_to_integer(words.items[1], 0, INT32_MAX, &beginning->dagman_cluster) ||
        !text_to_integer(words.items[3], 0, INT32_MAX, &beginning->rescue_number)) {
        *beginning = (struct beginning){ 0, -1 };
    }
    return true;
}

int lock_write(struct lock *lock, struct beginning beginning, struct error *error)
{
    AUTO_BUFFER text = { 0 };

    format_add_heading(&lock_format, &text);
    buffer_printf(&text, "dagman %" PRId64 " rescue %" PRId64 "\n", beginning.dagman_cluster,
                  beginning.rescue_number);

    const ssize_t length = (ssize_t)text.length;

    if (pwrite(lock->fd, text.data, length, 0) != length || ftruncate(lock->fd, length) < 0 ||
        fsync(lock->fd) < 0) {
        return error_set_errno(error, "cannot write %s", lock->path);
    }
    return file_sync_name(lock->path, error);
}

/* One that came back after a power cut would have the DAG's next run take up this one. */
void lock_remove(const struct lock *lock)
{
    struct error ignored;

    (void)unlink(lock->path);
    (void)file_sync_name(lock->path, &ignored);
}
