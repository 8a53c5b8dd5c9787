#include "daemons/shadow/file_calls.h"

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/substitution.h"
#include "lib/remote/serve.h"

enum {
    /* A starter sends those that are under way again each time that it connects anew. */
    WAITING_LIMIT = 4 * CALLS_UNDER_WAY_LIMIT,
    BOOT_ID_LIMIT_BYTES = 100,
};

struct task {
    struct file_calls *calls;
    struct exports *exports;
    int64_t epoch;
    int64_t serial;
    struct call call;
    int error;
    struct buffer answer;
};

static void work(void *context)
{
    struct task *task = context;

    task->error = serve_call(task->exports, &task->call, &task->answer);
}

static void on_done(void *context)
{
    AUTO_FREE struct task *task = context;
    AUTO(classad) *header = message_header("file-answer");

    classad_set_integer(header, "Serial", task->serial);
    classad_set_integer(header, "Errno", task->error);
    classad_set_string(header, "Boot", buffer_text(&task->calls->boot));
    desk_answer(task->calls->desk, task->epoch, header, &task->answer);
    task->calls->waiting--;
    call_release(&task->call);
    buffer_release(&task->answer);
}

static void free_exports(void *context)
{
    exports_free(context);
}

/* Any other job, and one whose paths are not in order, is served nothing. */
static void begin_run(struct file_calls *calls)
{
    struct desk *desk = calls->desk;
    struct error ignored;
    AUTO(classad) *job = job_substitute_warily(desk->job, desk->slot, &ignored);
    AUTO_REMOTE_PATHS paths = { 0 };

    if (job == NULL || !job_is_standard(job) || remote_paths_of(job, &paths, &ignored) < 0) {
        remote_paths_release(&paths);
    }
    if (calls->exports != NULL) {
        desk_discard(desk, free_exports, calls->exports);
    } else {
        (void)file_read("/proc/sys/kernel/random/boot_id", BOOT_ID_LIMIT_BYTES, &calls->boot,
                        &ignored);
    }
    calls->run = run_id_of(desk->job);
    calls->exports = exports_new(&paths, calls->run.job);
}

int file_calls_serve(struct file_calls *calls, const struct request *request, struct error *error)
{
    const struct message *message = request->message;

    if (message->end - message->body > CALL_LIMIT_BYTES || calls->waiting >= WAITING_LIMIT) {
        return error_set(error, "the starter sends file calls that are too large or too many");
    }

    AUTO_FREE struct task *task = NEW(struct task);

    if (call_get(request->header, &task->call, error) < 0) {
        call_release(&task->call);
        return -1;
    }
    if (calls->exports == NULL || !run_id_equal(calls->run, run_id_of(calls->desk->job))) {
        begin_run(calls);
    }
    task->calls = calls;
    task->exports = calls->exports;
    task->epoch = calls->desk->epoch;
    task->serial = classad_integer(request->header, "Serial", 0);
    if (message->end > message->body) {
        buffer_add(&task->call.data, message->body, message->end - message->body);
    }
    calls->waiting++;
    desk_run(calls->desk, work, on_done, TAKE(task));
    return 0;
}
