#include "daemons/starter/remote_files.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/remote/unsynced.h"
#include "lib/remote/volume.h"

enum {
    HURRY_MS = 3000
};

/* A remote path that lies in no other. */
struct top {
    const struct remote_path *named;
    struct facts facts;
};

struct volumes {
    ARRAY_FIELDS(struct volume *);
};

struct remote_files {
    struct tether *tether;
    struct timer *hurry;

    /* Of the run. */
    struct queue *queue; /* NULL unless its job is a standard one */
    struct remote_paths paths;
    ARRAY(struct top) tops;
    struct volumes volumes; /* of the launch */
    struct unsynced unsynced;
    char *boot; /* of the submit host */
    bool is_abandoned;
};

/* A call of the starter's own. */
struct errand {
    struct pending pending;
    struct remote_files *files;
    void (*done)(struct errand *errand, struct answer *answer); /* may be NULL */
    struct top *top;
    struct volumes volumes; /* that have no later call, and so can be freed */
};

static void on_errand_answered(struct pending *pending, struct answer *answer)
{
    AUTO_FREE struct errand *errand = (struct errand *)pending;

    ARRAY_FOREACH(volume, &errand->volumes) {
        volume_free(*volume);
    }
    ARRAY_RELEASE(&errand->volumes);
    if (errand->done != NULL && !errand->files->is_abandoned) {
        errand->done(errand, answer);
    }
    call_release(&pending->call);
}

static void start_errand(enum call_kind kind, const char *path, struct errand plan)
{
    struct errand *errand = NEW(struct errand);

    *errand = plan;
    errand->pending =
        (struct pending){ .call = { .kind = kind, .path = path ? xstrdup(path) : NULL },
                          .answered = on_errand_answered };
    queue_add(plan.files->queue, &errand->pending);
    if (plan.files->is_abandoned) {
        queue_abandon(plan.files->queue);
    }
}

static void fail(struct remote_files *files, enum hold_code code, int number, const char *what,
                 const char *path)
{
    struct error why;

    errno = number;
    error_set_errno(&why, "%s %s on the submit host", what, path);
    tether_fail(files->tether, (int)code, &why);
}

static void send_call(const struct call *call, int64_t serial, void *context)
{
    const struct remote_files *files = context;
    AUTO(classad) *header = message_header("file-call");

    classad_set_integer(header, "Serial", serial);
    call_put(call, header);
    tether_send(files->tether, header, &call->data);
}

static void note_answered(const struct call *call, int error, void *context)
{
    if (error == 0) {
        unsynced_note(&((struct remote_files *)context)->unsynced, call);
    }
}

static void note_loss(const char *path, int error, void *context)
{
    struct remote_files *files = context;

    fail(files, HOLD_OUTPUT_FAILED, error, "cannot write all of", path);
}

static void note_surveyed(struct errand *errand, struct answer *answer)
{
    struct top *top = errand->top;

    if (!answer_take(answer, &top->facts, sizeof(top->facts)) ||
        (!S_ISDIR(top->facts.mode) && !S_ISREG(top->facts.mode))) {
        fail(errand->files, top->named->missing, answer->error ?: EOPNOTSUPP, "cannot serve",
             top->named->path);
    }
}

void remote_files_prepare(struct remote_files *files, const struct classad *job)
{
    struct error why;

    if (!job_is_standard(job)) {
        return;
    }
    if (remote_paths_of(job, &files->paths, &why) < 0) {
        tether_fail(files->tether, HOLD_BAD_INITIAL_FOLDER, &why);
        return;
    }
    files->queue = queue_new(&(struct queue_owner){ files, send_call, note_answered });
    ARRAY_FOREACH(each, &files->paths) {
        if (remote_paths_find(&files->paths, each->path, false) == each) {
            ARRAY_PUSH(&files->tops, (struct top){ .named = each });
        }
    }
    ARRAY_FOREACH(top, &files->tops) {
        start_errand(CALL_SURVEY, top->named->path,
                     (struct errand){ .files = files, .done = note_surveyed, .top = top });
    }
    remote_files_note_shadow(files);
}

static void disconnect(const struct remote_files *files)
{
    ARRAY_FOREACH(volume, &files->volumes) {
        volume_disconnect(*volume);
    }
}

static void end_launch(struct remote_files *files, void (*done)(struct errand *, struct answer *))
{
    const struct errand plan = { .files = files, .done = done, .volumes = files->volumes };

    disconnect(files);
    files->volumes = (struct volumes){ 0 };
    start_errand(CALL_FINISH, NULL, plan);
}

void remote_files_plan(struct remote_files *files, struct graft_order *order)
{
    if (files->volumes.count > 0) {
        end_launch(files, NULL);
    }
    ARRAY_FOREACH(top, &files->tops) {
        graft_order_add(order, top->named->path, S_ISDIR(top->facts.mode));
        order->moves_scratch |=
            path_beneath(top->named->path, files->tether->sandbox->path) != NULL;
    }
}

int remote_files_take_device(struct remote_files *files, int fd, struct error *error)
{
    const struct volume_owner owner = {
        .context = files,
        .queue = files->queue,
        .owns_everything = files->tether->site->is_personal && geteuid() != 0,
        .lost = note_loss,
    };

    if (fd < 0 || files->volumes.count == files->tops.count || files->is_abandoned) {
        close_at(&fd);
        return files->is_abandoned ? 0 : error_set(error, "a mount's device did not arrive");
    }

    const struct top *top = &files->tops.items[files->volumes.count];
    struct volume *volume = volume_new(fd, top->named->path, &top->facts, &owner, error);

    if (volume == NULL) {
        return -1;
    }
    ARRAY_PUSH(&files->volumes, volume);
    return 0;
}

static void sync_everything(struct remote_files *files);

/* What is missing has been moved or removed since, and its folder is synced too. */
static void note_synced(struct errand *errand, struct answer *answer)
{
    const struct call *call = &errand->pending.call;

    if (answer->error == EACCES && call->kind == CALL_SYNC) {
        sync_everything(errand->files);
    } else if (answer->error == EIO || answer->error == ENOSPC || answer->error == EDQUOT) {
        fail(errand->files, HOLD_OUTPUT_FAILED, answer->error, "cannot sync", call->path);
    }
}

static void sync_everything(struct remote_files *files)
{
    ARRAY_FOREACH(each, &files->paths) {
        if (remote_paths_find(&files->paths, each->path, true) == each) {
            start_errand(CALL_SYNC_ALL, each->path,
                         (struct errand){ .files = files, .done = note_synced });
        }
    }
}

static void sync_changes(struct errand *errand, struct answer *answer)
{
    struct remote_files *files = errand->files;

    (void)answer;
    if (files->unsynced.is_everything) {
        sync_everything(files);
    }
    MAP_FOREACH(entry, &files->unsynced.paths) {
        start_errand(CALL_SYNC, map_key(entry),
                     (struct errand){ .files = files, .done = note_synced });
    }
}

void remote_files_finish(struct remote_files *files)
{
    if (files->queue != NULL) {
        end_launch(files, sync_changes);
    }
}

bool remote_files_is_settled(const struct remote_files *files)
{
    return files->queue == NULL || queue_is_empty(files->queue);
}

static void abandon(struct remote_files *files, const char *reason)
{
    struct error why;

    if (!queue_is_empty(files->queue) || !unsynced_is_empty(&files->unsynced)) {
        error_set(&why, "%s", reason);
        tether_fail(files->tether, HOLD_OUTPUT_FAILED, &why);
    }
    files->is_abandoned = true;
    disconnect(files);
    queue_abandon(files->queue);
}

static void on_hurry(void *context)
{
    struct remote_files *files = context;

    abandon(files, "the submit host did not answer, and may lack the job's last writes");
    files->tether->settled(files->tether->context);
}

void remote_files_hurry(struct remote_files *files)
{
    if (files->queue != NULL) {
        timer_within(files->hurry, HURRY_MS);
    }
}

void remote_files_note_shadow(struct remote_files *files)
{
    if (files->queue != NULL) {
        queue_set_connected(files->queue, tether_is_ready(files->tether));
    }
}

/* A job must not go on over what a power cut may have taken back. */
static void note_boot(struct remote_files *files, const char *boot)
{
    if (files->boot != NULL && text_equal(boot, files->boot)) {
        return;
    }
    if (files->boot != NULL && !unsynced_is_empty(&files->unsynced)) {
        abandon(files, "the submit host has restarted, and may have lost what the job had written "
                       "and not synced; check its files, and release it to run again");
        files->tether->doomed(files->tether->context);
    }
    free(files->boot);
    files->boot = xstrdup(boot);
}

void remote_files_take_answer(struct remote_files *files, const struct request *request)
{
    const struct message *message = request->message;
    struct answer answer = { (int)(classad_integer(request->header, "Errno", 0) & 0xff),
                             message->body, message->end - message->body };

    if (files->queue != NULL && tether_is_meant(files->tether, request)) {
        note_boot(files, classad_string(request->header, "Boot", ""));
        queue_take_answer(files->queue, classad_integer(request->header, "Serial", 0), &answer);
        files->tether->settled(files->tether->context);
    }
}

void remote_files_describe(const struct remote_files *files, struct classad *usage)
{
    if (files->queue != NULL) {
        const struct traffic traffic = queue_traffic(files->queue);

        classad_set_integer(usage, "RemoteCalls", traffic.calls);
        classad_set_integer(usage, "RemoteCallBytesRead", traffic.read_bytes);
        classad_set_integer(usage, "RemoteCallBytesWritten", traffic.written_bytes);
        classad_set_real(usage, "RemoteCallSeconds", (double)traffic.waited_us / 1e6);
    }
}

void remote_files_close(struct remote_files *files)
{
    timer_cancel(files->hurry);
    queue_free(files->queue);
    remote_paths_release(&files->paths);
    ARRAY_RELEASE(&files->tops);
    unsynced_clear(&files->unsynced);
    free(files->boot);
    *files = (struct remote_files){ .tether = files->tether, .hurry = files->hurry };
}

struct remote_files *remote_files_new(struct tether *tether)
{
    struct remote_files *files = NEW(struct remote_files);

    *files = (struct remote_files){ .tether = tether, .hurry = timer_new(on_hurry, files) };
    return files;
}
