#include "daemons/shadow/user_log.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"

#define EVENT_END "\n...\n"

enum {
    READ_BYTES = 64 * 1024,
    EVENT_LIMIT_BYTES = 1024 * 1024
};

/* It does not wait for the reader of a FIFO. */
static int open_log(const char *path, int flags, struct error *error)
{
    AUTO_CLOSE int fd = open(path, flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0664);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0) {
        return error_set_errno(error, "cannot open the job log %s", path);
    }
    if (!S_ISREG(status.st_mode)) {
        return error_set(error, "the job log %s is not a regular file", path);
    }
    return take_fd(&fd);
}

/* The events that have not been found in the log yet. */
struct search {
    const char *rest;
    size_t length;
    int64_t end; /* of the last one found */
};

static void offer(struct search *search, const char *text, size_t length, int64_t text_end)
{
    if (length > 0 && length <= search->length && memcmp(text, search->rest, length) == 0) {
        search->rest += length;
        search->length -= length;
        search->end = text_end;
    }
}

static int skip_written(int fd, int64_t offset, struct search *search)
{
    AUTO_BUFFER window = { 0 }; /* the log from `offset` on, starting at an event */

    while (search->length > 0) {
        const ssize_t count = pread(fd, buffer_reserve(&window, READ_BYTES), READ_BYTES,
                                    offset + (int64_t)window.length);
        size_t used = 0;

        if (count <= 0) {
            offer(search, window.data, window.length, offset + (int64_t)window.length);
            return (int)count;
        }
        buffer_advance(&window, count);
        for (const char *mark; (mark = memmem(window.data + used, window.length - used, EVENT_END,
                                              strlen(EVENT_END))) != NULL;) {
            const size_t event_end = mark + strlen(EVENT_END) - window.data;

            offer(search, window.data + used, event_end - used, offset + (int64_t)event_end);
            used = event_end;
        }
        if (window.length - used > EVENT_LIMIT_BYTES) {
            used = window.length - strlen(EVENT_END);
        }
        buffer_drop(&window, used);
        offset += (int64_t)used;
    }
    return 0;
}

int user_log_append(const char *path, const struct buffer *events, int64_t compare_from,
                    int64_t *end, struct error *error)
{
    const bool compares = compare_from >= 0;
    AUTO_CLOSE int fd = open_log(path, O_APPEND | O_CREAT | (compares ? O_RDWR : O_WRONLY), error);
    struct search search = { events->data, events->length, compare_from };

    if (fd < 0) {
        return -1;
    }
    /* A log that is shorter than it was has been replaced. */
    if (compares &&
        skip_written(fd, lseek(fd, 0, SEEK_END) < compare_from ? 0 : compare_from, &search) < 0) {
        return error_set_errno(error, "cannot read the job log %s", path);
    }
    if (search.length > 0) {
        if (file_write_all(fd, search.rest, search.length) < 0) {
            return error_set_errno(error, "cannot write the job log %s", path);
        }
        search.end = lseek(fd, 0, SEEK_CUR);
    }
    /* NFS reports a failed write only here. */
    if (close(take_fd(&fd)) < 0) {
        return error_set_errno(error, "cannot write the job log %s", path);
    }
    *end = search.end;
    return 0;
}

int user_log_sync(const char *path, struct error *error)
{
    AUTO_FREE char *copy = xstrdup(path);
    AUTO_CLOSE int fd = open_log(path, O_WRONLY, error);
    AUTO_CLOSE int folder_fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0) {
        return -1;
    }
    if (fdatasync(fd) < 0 || (folder_fd >= 0 && fsync(folder_fd) < 0)) {
        return error_set_errno(error, "cannot sync the job log %s", path);
    }
    return 0;
}
