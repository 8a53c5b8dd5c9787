#include "lib/transfer/sender.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"

/* How long two changes can be apart and still leave the same time, by whether that has fractions.
 */
enum {
    FINE_TICK_MS = 20,
    COARSE_TICK_MS = 2000
};

/* Adds what names this state of the file, unless another change might leave that as it is. */
static bool add_key(const struct stat *status, struct buffer *out)
{
    const struct timespec *changed = &status->st_ctim;
    const int64_t age_ms = clock_wall_ms() - (changed->tv_sec * 1000 + changed->tv_nsec / 1000000);

    if (age_ms < (changed->tv_nsec != 0 ? FINE_TICK_MS : COARSE_TICK_MS)) {
        return false;
    }
    buffer_add_char(out, '\0');
    buffer_printf(out, "%ju:%ju:%jd:%jd.%ld:%jd.%ld", (uintmax_t)status->st_dev,
                  (uintmax_t)status->st_ino, (intmax_t)status->st_size,
                  (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec,
                  (intmax_t)changed->tv_sec, changed->tv_nsec);
    return true;
}

/* The receiver speaks out of turn only to say that it has failed. */
static int put(struct stream *stream, const struct record *record, struct error *error)
{
    struct record unexpected;

    if (!stream->is_one_way && stream->output.length == 0 &&
        stream->conduit.has_input(stream->conduit.context)) {
        return stream_get(stream, "", &unexpected, error);
    }
    return stream_put(stream, record, error);
}

static int send_data(struct stream *stream, const char *path, int fd, int64_t size,
                     struct error *error)
{
    AUTO_FREE char *bytes = xmalloc_aligned(MIN(size, RECORD_LIMIT_BYTES));

    for (int64_t left = size; left > 0;) {
        const ssize_t count = TEMP_FAILURE_RETRY(read(fd, bytes, MIN(left, RECORD_LIMIT_BYTES)));

        if (count < 0) {
            return error_set_errno(error, "cannot read %s", path);
        }
        if (count == 0) {
            error_format(error, EAGAIN, "%s shrank while it was being sent", path);
            return -1;
        }
        if (put(stream, &(struct record){ RECORD_DATA, 0, 0, bytes, count }, error) < 0) {
            return -1;
        }
        stream->moved_bytes += count;
        left -= count;
    }
    return 0;
}

static int send_link(struct stream *stream, const struct parcel *parcel, struct error *error)
{
    AUTO_BUFFER text = { 0 };

    buffer_add(&text, parcel->name, strlen(parcel->name) + 1);

    const ssize_t length = readlink(parcel->path, buffer_reserve(&text, PATH_MAX), PATH_MAX);

    if (length < 0) {
        return error_set_errno(error, "cannot read %s", parcel->path);
    }
    buffer_advance(&text, length);
    return put(stream, &(struct record){ RECORD_LINK, 0, 0, text.data, text.length }, error);
}

static int send_file(struct stream *stream, const struct parcel *parcel, bool offers,
                     struct error *error)
{
    AUTO_CLOSE int fd = open(parcel->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    AUTO_BUFFER text = { 0 };
    struct record answer = { 0 };
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0) {
        return error_set_errno(error, "cannot read %s", parcel->path);
    }
    buffer_add_text(&text, parcel->name);

    const bool is_offer =
        offers && status.st_size >= SMALLEST_OFFER_BYTES && add_key(&status, &text);
    const struct record record = { is_offer ? RECORD_OFFER : RECORD_FILE,
                                   parcel->mode & ACCESSPERMS, status.st_size, text.data,
                                   text.length };

    if (put(stream, &record, error) < 0 ||
        (is_offer &&
         stream_get(stream, (char[]){ RECORD_WANT, RECORD_HAVE, 0 }, &answer, error) < 0)) {
        return -1;
    }
    return answer.type == RECORD_HAVE ? 0
                                      : send_data(stream, parcel->path, fd, status.st_size, error);
}

int transfer_send(struct stream *stream, const struct packing_list *list, bool offers,
                  struct error *error)
{
    struct record verdict;

    ARRAY_FOREACH(parcel, list) {
        const struct record folder = { RECORD_FOLDER, parcel->mode & ACCESSPERMS, 0, parcel->name,
                                       strlen(parcel->name) };

        if ((S_ISDIR(parcel->mode)   ? put(stream, &folder, error)
             : S_ISLNK(parcel->mode) ? send_link(stream, parcel, error)
                                     : send_file(stream, parcel, offers, error)) < 0) {
            return stream_fail(stream, error);
        }
    }
    if (stream_put(stream, &(struct record){ .type = RECORD_END }, error) < 0 ||
        (stream->is_one_way ? stream_flush(stream, error)
                            : stream_get(stream, (char[]){ RECORD_END, 0 }, &verdict, error)) < 0) {
        return stream_fail(stream, error);
    }
    return 0;
}
