#include "daemons/shadow/stream_writer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/classad/evaluate.h"
#include "lib/job/stream.h"
#include "lib/job/substitution.h"

/* A starter sends two at a time, and two more each time that it connects anew. */
enum {
    WAITING_LIMIT = 32
};

struct piece {
    struct stream_writer *writer;
    int64_t epoch;
    int stream;
    char *path;
    struct buffer bytes;
    bool is_last;
    int64_t start;
    int64_t end;
    int status;
    struct error error;
};

int stream_write_piece(const char *path, const struct buffer *bytes, bool is_last, int64_t *offset,
                       struct error *error)
{
    const int flags = O_WRONLY | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    AUTO_CLOSE int fd = open(path, flags | (*offset == 0 ? O_TRUNC : 0), 0666);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0) {
        return error_set_errno(error, "cannot stream to %s", path);
    }
    if (!S_ISREG(status.st_mode)) {
        return error_set(error, "cannot stream to %s: it is not a regular file", path);
    }
    if (status.st_size < *offset) {
        *offset = status.st_size;
        return 0;
    }
    /* On NFS, closing is what shows the bytes to other hosts, and what reports a full disk. */
    if (lseek(fd, *offset, SEEK_SET) < 0 || file_write_all(fd, bytes->data, bytes->length) < 0 ||
        (is_last && fsync(fd) < 0) || close(take_fd(&fd)) < 0) {
        return error_set_errno(error, "cannot stream to %s", path);
    }
    *offset += (int64_t)bytes->length;
    return 0;
}

static void write_piece(void *context)
{
    struct piece *piece = context;

    piece->end = piece->start;
    piece->status =
        stream_write_piece(piece->path, &piece->bytes, piece->is_last, &piece->end, &piece->error);
}

static void on_written(void *context)
{
    AUTO_FREE struct piece *piece = context;
    AUTO(classad) *header = message_header("stream-written");

    classad_set_integer(header, "Stream", piece->stream);
    if (piece->status < 0) {
        desk_put_failure(header, &piece->error);
    } else {
        classad_set_integer(header, "Offset", piece->end);
        classad_set_boolean(header, "IsLast", piece->is_last && piece->end >= piece->start);
    }
    desk_answer(piece->writer->desk, piece->epoch, header, NULL);
    piece->writer->waiting--;
    buffer_release(&piece->bytes);
    free(piece->path);
}

int stream_writer_take(struct stream_writer *writer, const struct request *request,
                       struct error *error)
{
    AUTO(classad) *job = job_substitute_warily(writer->desk->job, writer->desk->slot, error);
    const struct message *message = request->message;
    const int64_t stream = classad_integer(request->header, "Stream", 0);
    const int64_t offset = classad_integer(request->header, "Offset", -1);

    if (job == NULL) {
        return -1;
    }
    if ((stream != STDOUT_FILENO && stream != STDERR_FILENO) || !job_streams(job, (int)stream)) {
        return error_set(error, "the starter sends a stream that the job has not asked for");
    }
    if (offset < 0 || message->end - message->body > STREAM_PIECE_BYTES ||
        writer->waiting >= WAITING_LIMIT) {
        return error_set(error, "the starter sends a bad piece of a stream, or too many");
    }

    struct piece *piece = NEW(struct piece);

    *piece = (struct piece){
        .writer = writer,
        .epoch = writer->desk->epoch,
        .stream = (int)stream,
        .path = path_join(classad_string(job, "Iwd", "/"), job_stream_path(job, (int)stream)),
        .is_last = classad_boolean(request->header, "IsLast", false),
        .start = offset,
    };
    buffer_add(&piece->bytes, message->body, message->end - message->body);
    writer->waiting++;
    desk_run(writer->desk, write_piece, on_written, piece);
    return 0;
}
