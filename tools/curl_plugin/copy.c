/* file:// URLs. The rest of the URL is a path, with %XX escapes but with no query or fragment. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "tools/curl_plugin/draft.h"
#include "tools/curl_plugin/transfer.h"

enum {
    PIECE_BYTES = 1024 * 1024
};

int transfer_open_source(const char *path, int64_t *size, mode_t *mode, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0) {
        return error_set_errno(error, "cannot read %s", path);
    }
    if (!S_ISREG(status.st_mode)) {
        return error_set(error, "%s is not a regular file", path);
    }
    *size = status.st_size;
    *mode = status.st_mode & ACCESSPERMS;
    return take_fd(&fd);
}

static char *path_in(const char *url, struct error *error)
{
    const char *rest = strstr(url, "://") + strlen("://");
    int length = 0;

    rest = text_after_nocase(rest, "localhost") ?: rest;
    if (*rest != '/') {
        error_set(error, "a file URL has three slashes and then a path, as in file:///data/a");
        return NULL;
    }

    char *decoded = curl_easy_unescape(NULL, rest, 0, &length);
    char *path = decoded && strlen(decoded) == (size_t)length ? xstrdup(decoded) : NULL;

    curl_free(decoded);
    if (path == NULL) {
        error_set(error, "a path cannot hold %%00");
    }
    return path;
}

static int copy(struct transfer *transfer, const char *from, const char *to, struct error *error)
{
    AUTO_FREE char *piece = xmalloc_aligned(PIECE_BYTES);
    int64_t size = 0;
    mode_t mode = 0;
    AUTO_CLOSE int fd = transfer_open_source(from, &size, &mode, error);
    AUTO_DRAFT(draft);

    if (fd < 0 || draft_open(&draft, to, mode, error) < 0) {
        return -1;
    }
    for (ssize_t count; (count = read(fd, piece, PIECE_BYTES)) != 0; transfer->bytes += count) {
        if (count < 0) {
            return error_set_errno(error, "cannot read %s", from);
        }
        if (file_write_all(draft.fd, piece, count) < 0) {
            return error_set_errno(error, "cannot write %s", to);
        }
    }
    return draft_commit(&draft, transfer->is_upload, error);
}

int transfer_by_copying(struct transfer *transfer, struct error *error)
{
    AUTO_FREE char *remote = path_in(transfer->url, error);

    transfer->attempts = 1;
    if (remote == NULL) {
        return -1;
    }
    if (copy(transfer, transfer->is_upload ? transfer->path : remote,
             transfer->is_upload ? remote : transfer->path, error) == 0) {
        return 0;
    }
    transfer->may_pass = error->number == EIO || error->number == ESTALE;
    transfer->error_type = error->number == ENOENT   ? "Specification"
                           : error->number == EACCES ? "Authorization"
                                                     : "Transfer";
    return -1;
}
