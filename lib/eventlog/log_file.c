#include "lib/eventlog/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/eventlog/style.h"

enum {
    READ_BYTES = 64 * 1024,
    EVENT_LIMIT_BYTES = 1024 * 1024
};

/* It does not wait for the reader of a FIFO: with none, the error is ENXIO. */
static int open_log(const char *path, int flags, struct error *error)
{
    AUTO_CLOSE int fd = open(path, flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0664);
    struct stat status;

    if (fd < 0 ? errno != ENXIO : fstat(fd, &status) < 0) {
        return error_set_errno(error, "cannot open the job log %s", path);
    }
    if (fd < 0 || !S_ISREG(status.st_mode)) {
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

/* The length of the first event in the text, of whatever form, or 0 if that is not whole. */
static size_t event_length(const char *text, size_t length)
{
    const char *end = text + length;

    for (const char *line = text, *newline; (newline = memchr(line, '\n', end - line)) != NULL;
         line = newline + 1) {
        for (size_t i = 0; i < EVENT_FORM_COUNT; i++) {
            if ((size_t)(newline - line) == strlen(event_closing_lines[i]) &&
                memcmp(line, event_closing_lines[i], newline - line) == 0) {
                return newline + 1 - text;
            }
        }
    }
    return 0;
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
        for (size_t length; (length = event_length(window.data + used, window.length - used)) > 0;
             used += length) {
            offer(search, window.data + used, length, offset + (int64_t)(used + length));
        }
        if (window.length - used > EVENT_LIMIT_BYTES) {
            used = window.length - strlen("\n</c>");
        }
        buffer_drop(&window, used);
        offset += (int64_t)used;
    }
    return 0;
}

int log_file_append(const char *path, const struct buffer *events, int64_t compare_from,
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

int log_file_sync(const char *path, struct error *error)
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

void log_file_create_public(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

    if (fd >= 0) {
        (void)fchmod(fd, 0644);
    }
}

static char *rotated_name(const char *path, int64_t age, int64_t kept)
{
    if (age == 0) {
        return xstrdup(path);
    }
    return kept == 1 ? xasprintf("%s.old", path) : xasprintf("%s.%d", path, (int)age);
}

int log_file_rotate(const char *path, int64_t kept, struct error *error)
{
    int64_t gap = 1;

    /* Only the files up to the first gap move, so a rotation that a crash cut loses none. */
    for (; gap < kept; gap++) {
        AUTO_FREE char *name = rotated_name(path, gap, kept);

        if (access(name, F_OK) < 0) {
            break;
        }
    }
    for (int64_t age = gap; age > 0; age--) {
        AUTO_FREE char *from = rotated_name(path, age - 1, kept);
        AUTO_FREE char *to = rotated_name(path, age, kept);

        if (rename(from, to) < 0) {
            return error_set_errno(error, "cannot rename %s to %s", from, to);
        }
    }
    log_file_create_public(path);
    return log_file_sync(path, error);
}
