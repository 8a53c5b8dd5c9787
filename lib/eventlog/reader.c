#include "lib/eventlog/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 64 * 1024,
    OPENING_SIZE = 256,
    /* inotify says nothing of what another host writes to a network file system. */
    POLL_INTERVAL_MS = 1000,
};

struct event_reader {
    char *path;
    int fd;
    off_t offset;
    /* The file's first bytes, whose job id and time betray a rewrite of any length. */
    struct buffer opening;
    struct event_splitter splitter;
    int inotify_fd;
    bool is_watching; /* the file now open, as far as inotify would */
};

/* A FIFO must not block this. Opening, unlike stat, also makes NFS look at the server again. */
static int open_log(const char *path, struct stat *status, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

    if (fd < 0 || fstat(fd, status) < 0) {
        return error_set_errno(error, "cannot open the job log %s", path);
    }
    if (!S_ISREG(status->st_mode)) {
        return error_set(error, "cannot read the job log %s: it is not a regular file", path);
    }
    return take_fd(&fd);
}

struct event_reader *event_reader_open(const char *path, struct error *error)
{
    struct stat status;
    const int fd = open_log(path, &status, error);

    if (fd < 0) {
        return NULL;
    }

    struct event_reader *reader = NEW(struct event_reader);

    *reader = (struct event_reader){ .path = xstrdup(path), .fd = fd, .inotify_fd = -1 };
    return reader;
}

static void start_again(struct event_reader *reader)
{
    reader->offset = 0;
    buffer_release(&reader->opening);
    event_splitter_release(&reader->splitter);
}

void event_reader_free(struct event_reader *reader)
{
    if (reader != NULL) {
        start_again(reader);
        close_at(&reader->fd);
        close_at(&reader->inotify_fd);
        free(reader->path);
        free(reader);
    }
}

static bool was_rewritten(const struct event_reader *reader)
{
    const size_t length = reader->opening.length;
    char opening[OPENING_SIZE];
    struct stat status;

    if (length == 0 || fstat(reader->fd, &status) < 0) {
        return false;
    }
    return status.st_size < reader->offset ||
           (pread(reader->fd, opening, length, 0) == (ssize_t)length &&
            memcmp(opening, reader->opening.data, length) != 0);
}

/* Returns how many bytes there were, or -1 with errno set. */
static ssize_t read_piece(struct event_reader *reader)
{
    char piece[PIECE_SIZE];
    const ssize_t length = pread(reader->fd, piece, sizeof piece, reader->offset);

    if (length < 0) {
        return errno == ESTALE ? 0 : -1; /* another host has replaced the file */
    }
    buffer_add(&reader->opening, piece, MIN((size_t)length, OPENING_SIZE - reader->opening.length));
    event_splitter_add(&reader->splitter, piece, length);
    reader->offset += length;
    return length;
}

/* The file that has taken the log's name, or -1. While none has, the old one may still grow. */
static int open_successor(const struct event_reader *reader)
{
    struct error ignored;
    struct stat named;
    struct stat ours;
    AUTO_CLOSE int fd = open_log(reader->path, &named, &ignored);

    if (fd < 0 || (fstat(reader->fd, &ours) == 0 && ours.st_dev == named.st_dev &&
                   ours.st_ino == named.st_ino)) {
        return -1;
    }
    return take_fd(&fd);
}

/* Returns more than 0 if there may be more events, 0 if not, and -1 with errno set. */
static ssize_t read_on(struct event_reader *reader)
{
    ssize_t length = read_piece(reader);
    AUTO_CLOSE int successor = length == 0 ? open_successor(reader) : -1;

    /* The old file may have had its last event since the read above. */
    if (successor < 0 || (length = read_piece(reader)) != 0) {
        return length;
    }
    close_at(&reader->fd);
    reader->fd = take_fd(&successor);
    reader->is_watching = false;
    start_again(reader);
    return 1;
}

enum event_outcome event_reader_next(struct event_reader *reader, struct event *event,
                                     struct error *error)
{
    enum event_outcome outcome = EVENT_NOT_YET;

    while ((outcome = event_splitter_next(&reader->splitter, event, error)) == EVENT_NOT_YET) {
        if (was_rewritten(reader)) {
            start_again(reader);
            error_set(error, "%s was emptied or rewritten, so events may have been missed",
                      reader->path);
            return EVENT_SKIPPED;
        }

        const ssize_t more = read_on(reader);

        if (more < 0) {
            error_set_errno(error, "cannot read the job log %s", reader->path);
            return EVENT_FAILED;
        }
        if (more == 0) {
            return EVENT_NOT_YET;
        }
    }
    if (outcome == EVENT_SKIPPED) {
        error_prefix(error, "%s", reader->path);
    }
    return outcome;
}

/* Where this fails, as it does past a user's limit of watches, the slow poll remains. */
static void watch(struct event_reader *reader)
{
    AUTO_FREE char *copy = xstrdup(reader->path);

    close_at(&reader->inotify_fd);
    reader->inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    (void)inotify_add_watch(reader->inotify_fd, reader->path, IN_MODIFY);
    (void)inotify_add_watch(reader->inotify_fd, dirname(copy), IN_CREATE | IN_MOVED_TO);
    reader->is_watching = true;
}

void event_reader_wait(struct event_reader *reader, int64_t timeout_ms)
{
    if (!reader->is_watching) {
        watch(reader);
        return; /* something may have come before the watch began */
    }

    struct pollfd wanted = { .fd = reader->inotify_fd, .events = POLLIN };
    char notices[4096];

    if (poll(&wanted, 1, (int)MAX(0, MIN(timeout_ms, POLL_INTERVAL_MS))) > 0) {
        /* What they say does not matter, and any that are left only end the next wait early. */
        (void)!read(reader->inotify_fd, notices, sizeof notices);
    }
}
