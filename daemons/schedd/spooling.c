#include "daemons/schedd/spooling.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemons/schedd/sweeping.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/spool.h"

enum {
    PIECE_BYTES = 256 * 1024
};

/* It is freed once its command has left or begun another, and nothing more will call it. */
struct spooling {
    struct schedd *schedd;
    const struct owner *owner;
    struct job_id id; /* a whole cluster's, for inputs */
    bool adds;        /* to the inputs of a cluster that is queued already */
    bool is_abandoned;
    bool is_awaited; /* by the job's log, or by a part of the reply that is leaving */

    struct child *child; /* NULL before it starts and after it ends */
    bool has_verdict;
    char *failure;

    int fd; /* -1 once no more bytes will pass */
    struct watch *watch;
    struct buffer piece; /* of inputs, that the spooler has yet to take */
    bool is_last_piece;
    struct reply *reply;
};

static bool is_upload(const struct spooling *spooling)
{
    return spooling->id.proc == WHOLE_CLUSTER;
}

static void close_socket(struct spooling *spooling)
{
    watch_free(TAKE(spooling->watch));
    close_at(&spooling->fd);
    buffer_release(&spooling->piece);
}

static void answer(struct spooling *spooling)
{
    struct reply *reply = TAKE(spooling->reply);
    struct error error;

    if (reply != NULL && spooling->failure != NULL) {
        error_set(&error, "%s", spooling->failure);
        reply_fail(reply, &error);
    } else if (reply != NULL) {
        reply_finish(reply, NULL);
    }
}

/* Does what is due after any change. */
static void settle(struct spooling *spooling)
{
    if (spooling->is_awaited) {
        return;
    }
    if (spooling->is_abandoned || (spooling->has_verdict && is_upload(spooling))) {
        close_socket(spooling);
    }
    if (spooling->is_abandoned || (spooling->has_verdict && spooling->fd < 0)) {
        answer(spooling);
    }
    if (!spooling->is_abandoned || spooling->child != NULL) {
        return;
    }
    if (is_upload(spooling) &&
        queue_find_cluster(&spooling->schedd->queue, spooling->id.cluster) == NULL) {
        sweeping_note_folder(spooling->schedd, spooling->owner->account, spooling->id);
    }
    free(spooling->failure);
    free(spooling);
}

static void take_verdict(struct spooling *spooling, const char *failure)
{
    if (!spooling->has_verdict) {
        spooling->has_verdict = true;
        spooling->failure = failure ? xstrdup(failure) : NULL;
    }
    spooling->child = NULL;
    settle(spooling);
}

static int handle_moved(struct request *request, struct error *error)
{
    struct spooling *spooling = request->context;

    (void)error;
    child_dismiss(spooling->child);
    take_verdict(spooling, classad_string(request->header, "Failure", NULL));
    return 0;
}

static void on_spooler_ended(const struct error *why, bool is_failure, void *context)
{
    AUTO_FREE char *failure = xasprintf("the schedd's spooler is gone: %s", why->message);

    (void)is_failure;
    take_verdict(context, failure);
}

static void on_writable(void *context)
{
    struct spooling *spooling = context;
    const ssize_t count = send(spooling->fd, buffer_text(&spooling->piece), spooling->piece.length,
                               MSG_NOSIGNAL | MSG_DONTWAIT);

    if (count < 0 && errno != EAGAIN) {
        close_socket(spooling); /* the verdict will say why */
        return;
    }
    buffer_drop(&spooling->piece, count < 0 ? 0 : count);
    watch_enable(spooling->watch, spooling->piece.length > 0);
    if (spooling->piece.length == 0 && spooling->is_last_piece) {
        close_socket(spooling);
    } else if (spooling->piece.length == 0) {
        answer(spooling);
    }
}

static void on_part_left(void *context)
{
    struct spooling *spooling = context;

    spooling->is_awaited = false;
    watch_enable(spooling->watch, true);
    settle(spooling);
}

static void on_readable(void *context)
{
    struct spooling *spooling = context;
    AUTO_BUFFER piece = { 0 };
    const ssize_t count =
        recv(spooling->fd, buffer_reserve(&piece, PIECE_BYTES), PIECE_BYTES, MSG_DONTWAIT);

    if (count > 0) {
        buffer_advance(&piece, count);
        watch_enable(spooling->watch, false);
        spooling->is_awaited = true;
        reply_send_part(spooling->reply, &piece, on_part_left, spooling);
    } else if (count == 0 || errno != EAGAIN) {
        close_socket(spooling);
        settle(spooling);
    }
}

static void start_spooler(struct spooling *spooling)
{
    static const struct command commands[] = {
        { .name = "moved", .access = ACCESS_PARTNER, .handle = handle_moved },
        { 0 },
    };
    AUTO(classad) *order = message_header("move");
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        take_verdict(spooling, "the schedd has run out of descriptors");
        return;
    }
    spooling->fd = ends[0];
    spooling->child = child_start(spooling->schedd->spawner, ROLE_SPOOLER, spooling->owner->account,
                                  &(struct child_owner){ commands, spooling, on_spooler_ended });
    if (is_upload(spooling)) {
        spooling->watch = watch_new(spooling->fd, WATCH_WRITE, on_writable, spooling);
    } else {
        spooling->watch = watch_new(spooling->fd, WATCH_READ, on_readable, spooling);
        watch_enable(spooling->watch, true);
    }

    struct channel *channel = child_channel(spooling->child);

    if (channel == NULL) {
        close_at(&ends[1]);
        return;
    }
    job_id_put(spooling->id, order);
    classad_set_string(order, "Owner", spooling->owner->account);
    classad_set_boolean(order, "Adds", spooling->adds);
    channel_send_fd(channel, "socket", ends[1]);
    channel_send(channel, order, NULL);
}

static struct spooling *begin(const struct request *request, const struct owner *owner,
                              struct job_id id)
{
    struct visitor *visitor = visitor_of(request->channel);

    spooling_abandon(visitor->spooling);
    visitor->spooling = NEW(struct spooling);
    *visitor->spooling =
        (struct spooling){ .schedd = request->context, .owner = owner, .id = id, .fd = -1 };
    return visitor->spooling;
}

int handle_spool_begin(struct request *request, struct error *error)
{
    const struct schedd *schedd = request->context;
    const struct job_id id = { job_id_of(request->header).cluster, WHOLE_CLUSTER };
    const struct cluster *cluster = queue_cluster_from(&schedd->queue, id.cluster);
    const bool adds = classad_boolean(request->header, "Adds", false);

    if (cluster == NULL || cluster->id != id.cluster || cluster->is_committed != adds ||
        (adds && !job_is_spooled(cluster->ad)) ||
        !text_equal(cluster->owner->user, request->peer->user)) {
        return error_set(error, "%s is not submitting a cluster %d", request->peer->user,
                         id.cluster);
    }
    if (!adds && visitor_of(request->channel)->spooling != NULL) {
        return error_set(error, "one connection can spool the inputs of one cluster");
    }

    AUTO_FREE char *folder =
        spool_of_job(site_text(&schedd->daemon.site, "SPOOL"), cluster->owner->account, id);
    struct spooling *spooling = begin(request, cluster->owner, id);

    classad_set_string(reply_header(request->reply), "Folder", folder);
    spooling->adds = adds;
    start_spooler(spooling);
    return 0;
}

int handle_spool_inputs(struct request *request, struct error *error)
{
    struct spooling *spooling = visitor_of(request->channel)->spooling;
    const struct message *message = request->message;

    if (spooling == NULL || !is_upload(spooling)) {
        return error_set(error, "spool-begin has to come first");
    }
    spooling->reply = request_defer(request);
    spooling->is_last_piece = classad_boolean(request->header, "Last", false);
    if (spooling->fd < 0) {
        settle(spooling);
        return 0;
    }
    buffer_add(&spooling->piece, message->body, message->end - message->body);
    on_writable(spooling);
    return 0;
}

static void on_log_written(void *context, struct job_id job, const char *failure)
{
    struct spooling *spooling = context;

    (void)job;
    (void)failure;
    spooling->is_awaited = false;
    if (spooling->is_abandoned) {
        settle(spooling);
    } else {
        start_spooler(spooling);
    }
}

/* Not even a queue super user: the job's ad says where its files go. */
int handle_fetch_outputs(struct request *request, struct error *error)
{
    struct schedd *schedd = request->context;
    const struct job_id id = job_id_of(request->header);
    const struct job *job = id.proc >= 0 ? queue_find_job(&schedd->queue, id) : NULL;

    if (job == NULL || !job_is_spooled(job->ad)) {
        return error_set(error, "the queue has no such job that was submitted with -spool");
    }
    if (!text_equal(job->cluster->owner->user, request->peer->user)) {
        return error_set(error, "permission denied: only %s may fetch its files",
                         job->cluster->owner->user);
    }

    struct spooling *spooling = begin(request, job->cluster->owner, id);

    spooling->reply = request_defer(request);
    spooling->is_awaited = true;
    job_logs_then(schedd->logs, job, (struct sequel){ on_log_written, spooling, id });
    return 0;
}

void spooling_abandon(struct spooling *spooling)
{
    if (spooling == NULL) {
        return;
    }
    spooling->is_abandoned = true;
    if (spooling->child != NULL) {
        child_kill(spooling->child);
    }
    settle(spooling);
}
