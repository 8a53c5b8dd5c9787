#include "daemons/starter/streamer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"
#include "lib/job/stream.h"
#include "lib/transfer/stream.h"

enum {
    /* A quiet file is looked at less and less often. */
    QUICKEST_LOOK_MS = 20,
    SLOWEST_LOOK_MS = 1000,
    FINGERPRINT_BYTES = 1024,
};

enum stage {
    STAGE_UNUSED,
    STAGE_CREATING,
    STAGE_FOLLOWING,
    STAGE_FINISHING,
};

struct streamer {
    struct tether *tether;
    int stream;
    struct timer *look;

    enum stage stage;
    int fd;               /* -1 until the job is launched */
    int64_t offset;       /* the shadow has all before it */
    int64_t read_end;     /* of the last piece */
    uint64_t fingerprint; /* of the bytes before that */
    int64_t look_ms;
    bool is_restarted; /* the shadow has yet to empty its file */
    bool is_waiting;   /* for the shadow's answer */
    bool is_failing;
};

static void settle(struct streamer *streamer, enum stage next, const struct error *failure)
{
    if (failure != NULL) {
        tether_fail(streamer->tether, HOLD_CANNOT_STREAM, failure);
    }
    streamer->stage = next;
    streamer->tether->settled(streamer->tether->context);
}

static uint64_t fingerprint_at(int fd, int64_t end)
{
    char bytes[FINGERPRINT_BYTES];
    const int64_t length = MIN(end, FINGERPRINT_BYTES);
    const ssize_t count = length > 0 ? pread(fd, bytes, length, end - length) : 0;

    return hash_bytes(count > 0 ? bytes : "", MAX(count, 0));
}

/* As `echo >/dev/stderr` does. It may have grown past its old size since. */
static bool was_begun_again(const struct streamer *streamer)
{
    return streamer->offset > 0 &&
           fingerprint_at(streamer->fd, streamer->read_end) != streamer->fingerprint;
}

/* Returns the file's size. */
static int64_t read_piece(struct streamer *streamer, struct buffer *piece, struct error *error)
{
    struct stat status = { 0 };

    if (streamer->fd >= 0 && fstat(streamer->fd, &status) < 0) {
        return error_set_errno(error, "cannot stream the job's output");
    }
    if (status.st_size < streamer->offset || was_begun_again(streamer)) {
        streamer->offset = 0;
        streamer->is_restarted = true;
    }

    const size_t length = MIN(status.st_size - streamer->offset, STREAM_PIECE_BYTES);
    const ssize_t count =
        length > 0 ? pread(streamer->fd, buffer_reserve(piece, length), length, streamer->offset)
                   : 0;

    if (count < 0) {
        return error_set_errno(error, "cannot stream the job's output");
    }
    buffer_reserve(piece, 0);
    buffer_advance(piece, count);
    streamer->read_end = streamer->offset + count;
    streamer->fingerprint = fingerprint_at(streamer->fd, streamer->read_end);
    return status.st_size;
}

static void look(void *context)
{
    struct streamer *streamer = context;
    AUTO_BUFFER piece = { 0 };
    struct error error;

    if (streamer->stage == STAGE_UNUSED || streamer->is_waiting ||
        !tether_is_ready(streamer->tether)) {
        return;
    }

    const int64_t size = read_piece(streamer, &piece, &error);

    if (streamer->stage == STAGE_FOLLOWING &&
        (size < 0 || (piece.length == 0 && !streamer->is_restarted))) {
        streamer->look_ms = MIN(2 * streamer->look_ms + QUICKEST_LOOK_MS, SLOWEST_LOOK_MS);
        timer_after(streamer->look, streamer->look_ms);
        return;
    }
    if (size < 0) {
        settle(streamer, STAGE_UNUSED, &error);
        return;
    }

    AUTO(classad) *header = message_header("stream-piece");

    classad_set_integer(header, "Stream", streamer->stream);
    classad_set_integer(header, "Offset", streamer->offset);
    classad_set_boolean(header, "IsLast",
                        streamer->stage == STAGE_FINISHING &&
                            streamer->offset + (int64_t)piece.length == size);
    tether_send(streamer->tether, header, &piece);
    streamer->is_waiting = true;
    streamer->look_ms = piece.length < STREAM_PIECE_BYTES ? QUICKEST_LOOK_MS : 0;
}

/* A failure costs nothing while the job runs, since its output stays in the sandbox. */
static void note_failure(struct streamer *streamer, const struct classad *header)
{
    struct error error;

    error_format(&error, (int)classad_integer(header, "Errno", 0),
                 "The job's output cannot be written on the submit host: %s",
                 classad_string(header, "Failure", ""));

    const bool is_worth_waiting =
        transfer_failure_may_pass(&error) && clock_steady_ms() < streamer->tether->patience_end_ms;

    if (streamer->stage == STAGE_CREATING ||
        (streamer->stage == STAGE_FINISHING && !is_worth_waiting)) {
        settle(streamer, STAGE_UNUSED, &error);
        return;
    }
    if (!streamer->is_failing) {
        log_warning("job %d.%d: %s", streamer->tether->run.job.cluster,
                    streamer->tether->run.job.proc, error.message);
    }
    streamer->is_failing = true;
    timer_after(streamer->look, SLOWEST_LOOK_MS);
}

void streamer_take_answer(struct streamer *streamer, const struct classad *header)
{
    if (!streamer->is_waiting || classad_integer(header, "Stream", 0) != streamer->stream) {
        return;
    }
    streamer->is_waiting = false;
    if (classad_lookup(header, "Failure") != NULL) {
        note_failure(streamer, header);
        return;
    }
    streamer->offset = MAX(classad_integer(header, "Offset", 0), 0);
    streamer->is_failing = false;
    streamer->is_restarted = false;
    if (streamer->stage == STAGE_CREATING) {
        settle(streamer, STAGE_FOLLOWING, NULL);
    } else if (classad_boolean(header, "IsLast", false)) {
        settle(streamer, STAGE_UNUSED, NULL);
    } else {
        timer_after(streamer->look, streamer->stage == STAGE_FINISHING ? 0 : streamer->look_ms);
        streamer->look_ms = QUICKEST_LOOK_MS;
    }
}

void streamer_resume(struct streamer *streamer)
{
    streamer->is_waiting = false;
    look(streamer);
}

void streamer_begin(struct streamer *streamer, const struct classad *job)
{
    if (job_streams(job, streamer->stream) && classad_boolean(job, "UsesFileTransfer", false)) {
        streamer->stage = STAGE_CREATING;
        look(streamer);
    }
}

/* It is opened first, so that the job cannot lose it by emptying its folder. */
void streamer_open(struct streamer *streamer, const struct classad *job)
{
    if (streamer->stage != STAGE_FOLLOWING) {
        return;
    }

    AUTO_FREE char *path =
        path_join(streamer->tether->sandbox->path, job_stream_path(job, streamer->stream));

    close_at(&streamer->fd);
    streamer->fd = open(path, O_RDONLY | O_CREAT | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC, 0666);
    streamer->look_ms = QUICKEST_LOOK_MS;
    timer_after(streamer->look, streamer->look_ms);
}

void streamer_finish(struct streamer *streamer)
{
    if (streamer->stage == STAGE_FOLLOWING && streamer->fd >= 0) {
        streamer->stage = STAGE_FINISHING;
        timer_soon(streamer->look);
    } else {
        streamer->stage = STAGE_UNUSED;
        streamer->is_waiting = false;
    }
}

bool streamer_is_settled(const struct streamer *streamer)
{
    return streamer->stage == STAGE_UNUSED || streamer->stage == STAGE_FOLLOWING;
}

void streamer_close(struct streamer *streamer)
{
    close_at(&streamer->fd);
    timer_cancel(streamer->look);
    *streamer = (struct streamer){ streamer->tether, streamer->stream, streamer->look, .fd = -1 };
}

struct streamer *streamer_new(struct tether *tether, int stream)
{
    struct streamer *streamer = NEW(struct streamer);

    *streamer = (struct streamer){ tether, stream, timer_new(look, streamer), .fd = -1 };
    return streamer;
}
