#include "lib/daemon/scribe.h"

#include "lib/classad/evaluate.h"
#include "lib/daemon/worker.h"
#include "lib/eventlog/log_file.h"

struct scribe {
    struct worker *writer;
    struct worker *syncer; /* apart, so that no event waits for a sync */
};

struct errand {
    struct channel *channel;
    const char *answer;
    char *path;
    struct buffer events;
    int64_t compare_from;
    bool is_public;
    int64_t kept;

    int status;
    int64_t end;
    struct error error;
};

static void append(void *context)
{
    struct errand *errand = context;

    if (errand->is_public) {
        log_file_create_public(errand->path);
    }
    errand->status = log_file_append(errand->path, &errand->events, errand->compare_from,
                                     &errand->end, &errand->error);
}

static void make_durable(void *context)
{
    struct errand *errand = context;

    errand->status = log_file_sync(errand->path, &errand->error);
}

static void rotate(void *context)
{
    struct errand *errand = context;

    errand->status = log_file_rotate(errand->path, errand->kept, &errand->error);
}

static void on_done(void *context)
{
    AUTO_FREE struct errand *errand = context;
    AUTO(classad) *header = message_header(errand->answer);

    classad_set_string(header, "Path", errand->path);
    if (errand->status < 0) {
        classad_set_string(header, "Failure", errand->error.message);
        classad_set_integer(header, "Errno", errand->error.number);
    } else {
        classad_set_integer(header, "End", errand->end);
    }
    channel_send(errand->channel, header, NULL);
    buffer_release(&errand->events);
    free(errand->path);
}

static struct errand *errand_for(const struct request *request, const char *answer)
{
    struct errand *errand = NEW(struct errand);

    errand->channel = request->channel;
    errand->answer = answer;
    errand->path = xstrdup(classad_string(request->header, "Path", ""));
    return errand;
}

static int handle_append(struct request *request, struct error *error)
{
    const struct scribe *scribe = request->context;
    struct errand *errand = errand_for(request, "appended");
    const struct message *message = request->message;

    (void)error;
    errand->compare_from = classad_integer(request->header, "CompareFrom", -1);
    errand->is_public = classad_boolean(request->header, "Public", false);
    buffer_add(&errand->events, message->body, message->end - message->body);
    worker_run(scribe->writer, append, on_done, errand);
    return 0;
}

static int handle_sync(struct request *request, struct error *error)
{
    const struct scribe *scribe = request->context;

    (void)error;
    worker_run(scribe->syncer, make_durable, on_done, errand_for(request, "synced"));
    return 0;
}

static int handle_rotate(struct request *request, struct error *error)
{
    const struct scribe *scribe = request->context;
    struct errand *errand = errand_for(request, "rotated");

    (void)error;
    errand->kept = classad_integer(request->header, "Kept", 1);
    worker_run(scribe->writer, rotate, on_done, errand);
    return 0;
}

void scribe_equip(struct channel_owner *owner)
{
    static const struct command commands[] = {
        { .name = "append", .access = ACCESS_PARTNER, .handle = handle_append },
        { .name = "sync", .access = ACCESS_PARTNER, .handle = handle_sync },
        { .name = "rotate", .access = ACCESS_PARTNER, .handle = handle_rotate },
        { 0 },
    };
    struct scribe *scribe = NEW(struct scribe);

    *scribe = (struct scribe){ worker_new(), worker_new() };
    owner->commands = commands;
    owner->context = scribe;
}
