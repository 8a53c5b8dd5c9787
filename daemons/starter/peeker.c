#include "daemons/starter/peeker.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/worker.h"
#include "lib/job/remote_paths.h"
#include "lib/job/stream.h"

enum {
    PEEK_BYTES = 1024 * 1024,
    WAITING_LIMIT = 16,
    FOLLOWER_LIMIT = 256,
    FOLLOWER_PATIENCE_MS = 2000,
};

struct peeker {
    struct tether *tether;
    struct classad *job; /* NULL until it is launched */
    bool has_exited;
    struct worker *worker; /* the job's folder may be on a file server */
    size_t waiting;
    struct map followers; /* when each last asked, by its id */
    struct timer *patience;
};

struct peek {
    struct peeker *peeker;
    struct classad *question;
    char *path;
    bool is_after_exit;
    int64_t offset; /* if negative, that far before the end */
    bool is_at_end;
    struct buffer bytes;
    int status;
    struct error error;
};

static void read_file(void *context)
{
    struct peek *peek = context;
    AUTO_CLOSE int fd = open(peek->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0) {
        peek->status = error_set_errno(&peek->error, "cannot read %s", peek->path);
        return;
    }
    if (!S_ISREG(status.st_mode)) {
        peek->status = error_set(&peek->error, "%s is not a regular file", peek->path);
        return;
    }
    if (peek->offset < 0) {
        peek->offset = MAX(0, status.st_size + peek->offset);
    } else if (peek->offset > status.st_size) {
        peek->offset = 0; /* it has been begun again */
    }

    const ssize_t count =
        pread(fd, buffer_reserve(&peek->bytes, PEEK_BYTES), PEEK_BYTES, peek->offset);

    if (count < 0) {
        peek->status = error_set_errno(&peek->error, "cannot read %s", peek->path);
        return;
    }
    buffer_advance(&peek->bytes, count);
    peek->is_at_end = count < PEEK_BYTES;
}

static void drop_followers(void *context)
{
    struct peeker *peeker = context;

    map_release(&peeker->followers);
    peeker->tether->settled(peeker->tether->context);
}

static void answer(struct peek *peek)
{
    struct peeker *peeker = peek->peeker;
    AUTO(classad) *header = message_header("peeked");
    const bool is_over = peek->is_after_exit && (peek->is_at_end || peek->status < 0);

    classad_set_integer(header, "Serial", classad_integer(peek->question, "Serial", 0));
    classad_set_integer(header, "Offset", peek->offset);
    classad_set_boolean(header, "IsAtEnd", peek->is_at_end);
    classad_set_boolean(header, "HasExited", is_over);
    if (peek->status < 0) {
        classad_set_string(header, peek->error.number == ENOENT ? "Unavailable" : "Failure",
                           peek->error.message);
    }
    tether_send(peeker->tether, header, &peek->bytes);
    if (is_over && map_remove(&peeker->followers, classad_string(peek->question, "Follower", ""))) {
        peeker->tether->settled(peeker->tether->context);
    }
    classad_unref(peek->question);
    buffer_release(&peek->bytes);
    free(peek->path);
    free(peek);
}

static void on_read(void *context)
{
    struct peek *peek = context;

    peek->peeker->waiting--;
    answer(peek);
}

static int locate(struct peek *peek, const struct classad *job)
{
    const char *folder = classad_string(job, "RemoteIwd", classad_string(job, "Iwd", "/"));
    const char *name = classad_string(peek->question, "File", NULL);

    if (name != NULL) {
        AUTO_FREE char *enclosed = xasprintf("/%s/", name);

        if (*name == '/' || strstr(enclosed, "/../") != NULL) {
            return error_set(&peek->error,
                             "%s is not beneath the job's folder; leave out .. and "
                             "the leading /",
                             name);
        }
    } else {
        const int stream = (int)classad_integer(peek->question, "Stream", 0);

        name = job_stream_path(job, stream);
        if (name == NULL) {
            return error_set(&peek->error, "the job keeps no such stream; submit it with %s = FILE",
                             stream == STDERR_FILENO ? "error" : "output");
        }
    }
    peek->path = path_join(folder, name);
    if (job_is_standard(job)) {
        return error_set(&peek->error, "a standard job writes to the submit host; read %s there",
                         peek->path);
    }
    return 0;
}

static void forget_silent_followers(struct peeker *peeker)
{
    MAP_FOREACH(follower, &peeker->followers) {
        if (clock_steady_ms() - (intptr_t)map_value(follower) > FOLLOWER_PATIENCE_MS) {
            map_remove(&peeker->followers, map_key(follower));
        }
    }
}

static void note_follower(struct peeker *peeker, const char *id)
{
    forget_silent_followers(peeker);
    if (id != NULL && map_count(&peeker->followers) < FOLLOWER_LIMIT) {
        map_put(&peeker->followers, id, (void *)(intptr_t)clock_steady_ms());
    }
}

void peeker_serve(struct peeker *peeker, const struct request *request)
{
    struct peek *peek = NEW(struct peek);

    *peek = (struct peek){
        .peeker = peeker,
        .question = classad_copy(request->header),
        .is_after_exit = peeker->has_exited,
        .offset = classad_integer(request->header, "Offset", 0),
        .status = -1,
    };
    if (peeker->job == NULL || !tether_is_meant(peeker->tether, request)) {
        error_format(&peek->error, ENOENT, "it has not started yet");
    } else if (peeker->waiting >= WAITING_LIMIT) {
        error_set(&peek->error, "its files are slow to read, and %d requests wait for them",
                  WAITING_LIMIT);
    } else {
        peek->status = locate(peek, peeker->job);
    }
    if (peek->status < 0) {
        answer(peek);
        return;
    }
    if (!peeker->has_exited) {
        note_follower(peeker, classad_string(request->header, "Follower", NULL));
    }
    if (peeker->worker == NULL) {
        peeker->worker = worker_new();
    }
    peeker->waiting++;
    worker_run(peeker->worker, read_file, on_read, peek);
}

void peeker_finish(struct peeker *peeker)
{
    peeker->has_exited = true;
    forget_silent_followers(peeker);
    if (!peeker_is_settled(peeker)) {
        timer_after(peeker->patience, FOLLOWER_PATIENCE_MS);
    }
}

bool peeker_is_settled(const struct peeker *peeker)
{
    return map_count(&peeker->followers) == 0;
}

void peeker_open(struct peeker *peeker, struct classad *job)
{
    peeker_close(peeker);
    peeker->job = classad_ref(job);
}

void peeker_close(struct peeker *peeker)
{
    classad_unref(TAKE(peeker->job));
    peeker->has_exited = false;
    map_release(&peeker->followers);
    timer_cancel(peeker->patience);
}

struct peeker *peeker_new(struct tether *tether)
{
    struct peeker *peeker = NEW(struct peeker);

    peeker->tether = tether;
    peeker->patience = timer_new(drop_followers, peeker);
    return peeker;
}
