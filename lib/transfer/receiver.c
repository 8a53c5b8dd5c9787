#include "lib/transfer/receiver.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/transfer/packing_list.h"
#include "lib/transfer/write_behind.h"

enum {
    LARGE_FILE_BYTES = 16 * 1024 * 1024
};

struct receiver {
    struct stream *stream;
    const struct reception *reception;
    struct landing *landing;
    int64_t bytes;
    int64_t count;
};

/* A file on its way in. */
struct incoming {
    const char *path; /* for messages */
    int fd;
    int64_t size;
};

bool transfer_name_is_safe(const char *name)
{
    for (const char *part = name;; part++) {
        const size_t length = strcspn(part, "/");

        if (length <= 2 && strspn(part, ".") == length) {
            return false;
        }
        part += length;
        if (*part == '\0') {
            return part - name < PATH_MAX;
        }
    }
}

/* Other bits would be taken for the type of the file. */
static mode_t mode_in(const struct record *record)
{
    return record->code & ACCESSPERMS;
}

/* `writer` may be NULL. */
static int receive_records(struct stream *stream, const struct incoming *file,
                           struct write_behind *writer, struct error *error)
{
    struct record record;

    for (int64_t left = file->size; left > 0; left -= (int64_t)record.length) {
        if (stream_get(stream, (char[]){ RECORD_DATA, 0 }, &record, error) < 0) {
            return -1;
        }
        if (record.length == 0 || (int64_t)record.length > left) {
            return error_set(error, "the peer sent %s with the wrong size", file->path);
        }
        if ((writer ? write_behind_add(writer, &stream->input)
                    : file_write_all(file->fd, record.bytes, record.length)) < 0) {
            return error_set_errno(error, "cannot write %s", file->path);
        }
        stream->moved_bytes += (int64_t)record.length;
    }
    return 0;
}

static int receive_data(struct stream *stream, const struct incoming *file, struct error *error)
{
    struct write_behind *writer =
        file->size >= LARGE_FILE_BYTES ? write_behind_new(file->fd) : NULL;
    const int result = receive_records(stream, file, writer, error);

    if (writer != NULL && write_behind_finish(writer) < 0 && result == 0) {
        return error_set_errno(error, "cannot write %s", file->path);
    }
    return result;
}

static int consider_offer(const struct receiver *receiver, const char *key,
                          const struct incoming *file, struct error *error)
{
    if (receiver->stream->is_one_way) {
        return error_set(error, "the peer made an offer that cannot be answered");
    }

    const struct stock *stock = receiver->reception->stock;
    AUTO_CLOSE int copy_fd = stock ? stock->find(key, file->size, stock->context) : -1;

    if (copy_fd >= 0 && file_copy(copy_fd, file->fd, file->size) < 0) {
        return error_set_errno(error, "cannot write %s", file->path);
    }

    const struct record answer = { .type = copy_fd >= 0 ? RECORD_HAVE : RECORD_WANT };

    if (stream_put(receiver->stream, &answer, error) < 0 ||
        (copy_fd < 0 && receive_data(receiver->stream, file, error) < 0)) {
        return -1;
    }
    if (copy_fd < 0 && stock != NULL) {
        stock->received(file->fd, file->size, stock->context);
    }
    return 0;
}

static int receive_file(struct receiver *receiver, const struct record *record,
                        const struct place *place, struct error *error)
{
    AUTO_FREE char *path =
        *place->rest ? path_join(place->anchor, place->rest) : xstrdup(place->anchor);
    const int64_t limit_bytes = receiver->reception->limit_bytes;
    const size_t name_length = strlen(record->bytes);

    if (record->amount > limit_bytes - receiver->bytes) {
        error_format(error, EMSGSIZE, "with %s the files come to more than the limit of %lld MB",
                     path, (long long)(limit_bytes >> 20));
        return -1;
    }
    receiver->bytes += record->amount;

    AUTO_CLOSE int fd = landing_add_file(receiver->landing, place, mode_in(record), error);
    const struct incoming file = { path, fd, record->amount };
    const char *key = record->bytes + name_length + (name_length < record->length);

    if (fd < 0 ||
        (record->type == RECORD_OFFER ? consider_offer(receiver, key, &file, error)
                                      : receive_data(receiver->stream, &file, error)) < 0) {
        return -1;
    }
    /* The writing begins now, so that the commit's syncs wait for all files at once. */
    if (receiver->reception->drafts_name != NULL) {
        (void)sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    }
    /* NFS reports a full disk as late as this. */
    return close(take_fd(&fd)) < 0 ? error_set_errno(error, "cannot write %s", path) : 0;
}

static int receive_entry(struct receiver *receiver, const struct record *record,
                         struct error *error)
{
    const struct reception *reception = receiver->reception;
    const bool is_folder = record->type == RECORD_FOLDER;
    AUTO_PLACE place = { 0 };

    if (strlen(record->bytes) >= PATH_MAX) {
        error_format(error, ENAMETOOLONG, "the name '%.100s...' is longer than %d bytes",
                     record->bytes, PATH_MAX - 1);
        return -1;
    }
    if (!transfer_name_is_safe(record->bytes)) {
        error_format(error, EPERM, "the name '%s' would leave its folder", record->bytes);
        return -1;
    }
    if (++receiver->count > PARCEL_LIMIT) {
        error_format(error, E2BIG, "the peer sent more than %d files", PARCEL_LIMIT);
        return -1;
    }
    if (reception->route == NULL) {
        place = (struct place){ xstrdup(reception->context), xstrdup(record->bytes) };
    } else if (reception->route(record->bytes, is_folder, reception->context, &place, error) < 0) {
        return -1;
    }
    if (record->type == RECORD_LINK) {
        const size_t name_length = strlen(record->bytes);

        return landing_add_link(receiver->landing, &place,
                                record->bytes + name_length + (name_length < record->length),
                                error);
    }
    return is_folder ? landing_add_folder(receiver->landing, &place, mode_in(record), error)
                     : receive_file(receiver, record, &place, error);
}

static int land_all(struct stream *stream, const struct reception *reception, struct error *error)
{
    const char types[] = { RECORD_FOLDER,
                           RECORD_FILE,
                           RECORD_OFFER,
                           RECORD_END,
                           reception->takes_links ? RECORD_LINK : 0,
                           0 };
    AUTO(landing) *landing = landing_new(reception->drafts_name, reception->is_first_attempt);
    struct receiver receiver = { .stream = stream, .reception = reception, .landing = landing };
    struct record record;

    while (stream_get(stream, types, &record, error) == 0) {
        if (record.type == RECORD_END) {
            return landing_commit(landing, error);
        }
        if (receive_entry(&receiver, &record, error) < 0) {
            break;
        }
    }
    return -1;
}

int transfer_receive(struct stream *stream, const struct reception *reception, struct error *error)
{
    if (land_all(stream, reception, error) < 0 ||
        (reception->landed != NULL && reception->landed(reception->context, error) < 0) ||
        (!stream->is_one_way &&
         stream_put(stream, &(struct record){ .type = RECORD_END }, error) < 0) ||
        stream_flush(stream, error) < 0) {
        return stream_fail(stream, error);
    }
    return 0;
}
