#include "daemons/shadow/chirp_sessions.h"

#include <errno.h>

#include "daemons/shadow/chirp_files.h"
#include "lib/classad/evaluate.h"
#include "lib/job/chirp.h"

/* A starter sends one at a time, and one more each time that it connects anew. */
enum {
    WAITING_LIMIT = 16
};

struct task {
    struct chirp_sessions *sessions;
    int64_t epoch;
    int64_t serial;
    char *session;
    struct chirp_files *files; /* NULL if the job may use none */
    struct chirp_step step;
};

static char *session_of(const struct request *request)
{
    return xasprintf("%lld", (long long)classad_integer(request->header, "Session", 0));
}

static void free_files(void *context)
{
    chirp_files_free(context);
}

/* Closing a file can block too. */
static void discard(const struct chirp_sessions *sessions, struct chirp_files *files)
{
    if (files != NULL) {
        desk_discard(sessions->desk, free_files, files);
    }
}

static void take_step(void *context)
{
    struct task *task = context;

    if (task->files == NULL) {
        chirp_add_status(&task->step.output, EACCES);
        return;
    }
    chirp_files_step(task->files, &task->step);
    if (!task->step.holds_files) {
        chirp_files_free(TAKE(task->files));
    }
}

static void on_step_taken(void *context)
{
    AUTO_FREE struct task *task = context;
    struct chirp_sessions *sessions = task->sessions;
    AUTO(classad) *header = message_header("chirp-answer");

    if (task->files != NULL && task->epoch == sessions->desk->epoch) {
        task->files = map_put(&sessions->files, task->session, task->files);
    }
    discard(sessions, task->files);
    classad_set_integer(header, "Serial", task->serial);
    classad_set_integer(header, "Wants", task->step.wanted_bytes);
    classad_set_boolean(header, "HasMore", task->step.has_more);
    classad_set_boolean(header, "IsBroken", task->step.is_broken);
    classad_set_boolean(header, "HoldsFiles", task->step.holds_files);
    desk_answer(sessions->desk, task->epoch, header, &task->step.output);
    sessions->waiting--;
    buffer_release(&task->step.input);
    buffer_release(&task->step.output);
    free(task->session);
}

static struct chirp_files *files_for(const struct classad *job)
{
    if (!chirp_is_wanted(job, CHIRP_FILES)) {
        return NULL;
    }
    return chirp_files_new(fence_make(classad_string(job, "Iwd", "/dev/null"),
                                      classad_string(job, "LimitDirectoryAccess", NULL)),
                           classad_string(job, "Owner", ""));
}

int chirp_sessions_serve(struct chirp_sessions *sessions, const struct request *request,
                         struct error *error)
{
    const struct message *message = request->message;

    if (message->end - message->body > CHIRP_CHUNK_BYTES || sessions->waiting >= WAITING_LIMIT ||
        map_count(&sessions->files) > CHIRP_SESSION_LIMIT) {
        return error_set(error, "the starter sends chirp requests that are too large or too many");
    }

    struct task *task = NEW(struct task);

    *task = (struct task){
        .sessions = sessions,
        .epoch = sessions->desk->epoch,
        .serial = classad_integer(request->header, "Serial", 0),
        .session = session_of(request),
    };
    task->files = map_remove(&sessions->files, task->session);
    if (task->files == NULL) {
        task->files = files_for(sessions->desk->job);
    }
    buffer_add(&task->step.input, message->body, message->end - message->body);
    sessions->waiting++;
    desk_run(sessions->desk, take_step, on_step_taken, task);
    return 0;
}

void chirp_sessions_close(struct chirp_sessions *sessions, const struct request *request)
{
    AUTO_FREE char *session = session_of(request);

    discard(sessions, map_remove(&sessions->files, session));
}

void chirp_sessions_close_all(struct chirp_sessions *sessions)
{
    MAP_FOREACH(entry, &sessions->files) {
        discard(sessions, map_value(entry));
    }
    map_release(&sessions->files);
}
