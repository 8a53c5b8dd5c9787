#include "daemons/shadow/agent.h"

#include "daemons/shadow/user_log.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/channel.h"
#include "lib/daemon/worker.h"

struct agent {
    const struct forked *forked;
    struct channel *schedd;
    struct worker *writer;
    struct worker *syncer; /* apart, so that no event waits for a sync */
};

struct errand {
    const struct agent *agent;
    const char *answer;
    char *path;
    struct buffer events;
    int64_t compare_from;

    int status;
    int64_t end;
    struct error error;
};

static void append(void *context)
{
    struct errand *errand = context;

    errand->status = user_log_append(errand->path, &errand->events, errand->compare_from,
                                     &errand->end, &errand->error);
}

static void make_durable(void *context)
{
    struct errand *errand = context;

    errand->status = user_log_sync(errand->path, &errand->error);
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
    channel_send(errand->agent->schedd, header, NULL);
    buffer_release(&errand->events);
    free(errand->path);
}

static struct errand *errand_for(const struct request *request, const char *answer)
{
    struct errand *errand = NEW(struct errand);

    errand->agent = request->context;
    errand->answer = answer;
    errand->path = xstrdup(classad_string(request->header, "Path", ""));
    return errand;
}

static int handle_append(struct request *request, struct error *error)
{
    struct errand *errand = errand_for(request, "appended");
    const struct message *message = request->message;

    (void)error;
    errand->compare_from = classad_integer(request->header, "CompareFrom", -1);
    buffer_add(&errand->events, message->body, message->end - message->body);
    worker_run(errand->agent->writer, append, on_done, errand);
    return 0;
}

static int handle_sync(struct request *request, struct error *error)
{
    struct errand *errand = errand_for(request, "synced");

    (void)error;
    worker_run(errand->agent->syncer, make_durable, on_done, errand);
    return 0;
}

/* Whatever it has not confirmed, the schedd still has. */
static void on_schedd_closed(struct channel *channel, const struct error *why, void *context)
{
    (void)channel;
    (void)why;
    forked_exit(((const struct agent *)context)->forked, EXIT_SUCCESS);
}

void agent_start(const struct forked *forked)
{
    static const struct command commands[] = {
        { .name = "append", .access = ACCESS_PARTNER, .handle = handle_append },
        { .name = "sync", .access = ACCESS_PARTNER, .handle = handle_sync },
        { 0 },
    };
    struct agent *agent = NEW(struct agent);
    const struct channel_owner owner = { .commands = commands,
                                         .context = agent,
                                         .closed = on_schedd_closed };

    *agent =
        (struct agent){ forked, channel_new_pair(forked->fd, &owner), worker_new(), worker_new() };
}
