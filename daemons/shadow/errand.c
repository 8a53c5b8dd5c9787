#include "daemons/shadow/errand.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/tree.h"
#include "lib/job/spool.h"
#include "lib/job/url.h"
#include "lib/transfer/receiver.h"
#include "lib/transfer/sender.h"

#define CHECKPOINT "checkpoint"
#define NEXT_CHECKPOINT "checkpoint.new"

static int send_inputs(const struct errand *errand, struct stream *stream, struct error *error)
{
    AUTO_PACKING_LIST list = { 0 };

    ARRAY_FOREACH(route, &errand->plan->inputs) {
        list.keeps_links = route == errand->plan->image;
        if (url_scheme_length(route->source) == 0 &&
            packing_list_add(&list, route->source, route->name, error) < 0) {
            return stream_fail(stream, error);
        }
    }
    if (packing_list_check_size(&list, errand->limit_bytes, error) < 0) {
        return stream_fail(stream, error);
    }
    return transfer_send(stream, &list, true, error);
}

static int send_checkpoint(const struct errand *errand, struct stream *stream, struct error *error)
{
    AUTO_FREE char *path = path_join(errand->spool_folder, CHECKPOINT);
    AUTO_CLOSE int lock_fd = spool_open_job(errand->spool_folder, error);
    AUTO_PACKING_LIST list = { 0 };

    if (lock_fd < 0 || (faccessat(lock_fd, CHECKPOINT, F_OK, 0) == 0 &&
                        packing_list_add(&list, path, "", error) < 0)) {
        return stream_fail(stream, error);
    }
    return transfer_send(stream, &list, false, error);
}

static int refuse_name(const char *name, struct error *error)
{
    error_format(error, EPERM, "'%s' is not among the job's outputs", name);
    return -1;
}

static int route_stream(const char *name, bool is_folder, void *context, struct place *place,
                        struct error *error)
{
    const struct transfer_plan *plan = context;

    for (size_t i = 0; i < PLAN_STREAM_COUNT && !is_folder; i++) {
        if (plan->streams[i] != NULL && text_equal(name, plan_stream_names[i])) {
            *place = (struct place){ xstrdup(plan->streams[i]), xstrdup("") };
            return 0;
        }
    }
    return refuse_name(name, error);
}

static int route_output(const char *name, bool is_folder, void *context, struct place *place,
                        struct error *error)
{
    if (route_stream(name, is_folder, context, place, error) == 0) {
        return 0;
    }
    if (!plan_place_output(context, name, is_folder, place) ||
        url_scheme_length(place->anchor) > 0) {
        return refuse_name(name, error);
    }
    return 0;
}

static int route_remains(const char *name, bool is_folder, void *context, struct place *place,
                         struct error *error)
{
    const struct transfer_plan *plan = context;

    (void)is_folder;
    (void)error;
    *place = (struct place){ xstrdup(plan->folder), path_join(plan->failed_folder, name) };
    return 0;
}

/* One step, so that there is always a whole checkpoint. */
static int adopt_checkpoint(void *context, struct error *error)
{
    AUTO_FREE char *folder = xasprintf("%s/..", (const char *)context);
    AUTO_CLOSE int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (folder_fd < 0 || (mkdirat(folder_fd, CHECKPOINT, S_IRWXU) < 0 && errno != EEXIST) ||
        renameat2(folder_fd, NEXT_CHECKPOINT, folder_fd, CHECKPOINT, RENAME_EXCHANGE) < 0 ||
        fsync(folder_fd) < 0) {
        return error_set_errno(error, "cannot put %s in place", (const char *)context);
    }
    return 0;
}

static int receive_checkpoint(const struct errand *errand, struct stream *stream,
                              struct error *error)
{
    AUTO_FREE char *next = path_join(errand->spool_folder, NEXT_CHECKPOINT);
    AUTO_CLOSE int lock_fd = spool_open_job(errand->spool_folder, error);
    const struct reception reception = { .context = next,
                                         .landed = adopt_checkpoint,
                                         .drafts_name = errand->plan->drafts_name,
                                         .limit_bytes = errand->limit_bytes };
    struct error ignored;

    if (lock_fd < 0 || tree_remove(lock_fd, NEXT_CHECKPOINT, error) < 0 ||
        file_make_folders(next, S_IRWXU, error) < 0) {
        return stream_fail(stream, error);
    }

    const int result = transfer_receive(stream, &reception, error);

    (void)tree_remove(lock_fd, NEXT_CHECKPOINT, &ignored);
    return result;
}

static int serve(const struct errand *errand, struct stream *stream, struct error *error)
{
    struct record request;

    if (stream_get(stream, (char[]){ RECORD_REQUEST, 0 }, &request, error) < 0) {
        return -1;
    }
    if (request.amount != errand->run_number || request.code >= CARGO_COUNT ||
        (request.code >= CARGO_OUTPUTS) != errand->is_output) {
        error_format(error, EAGAIN, "the transfer was asked for out of turn");
        return stream_fail(stream, error);
    }
    if (errand->plan == NULL) {
        *error = errand->no_plan;
        return stream_fail(stream, error);
    }

    struct reception reception = { .context = errand->plan,
                                   .drafts_name = errand->plan->drafts_name,
                                   .is_first_attempt = errand->is_first_output,
                                   .limit_bytes = errand->limit_bytes };

    switch ((enum cargo)request.code) {
    case CARGO_INPUTS:
        return send_inputs(errand, stream, error);
    case CARGO_LAST_CHECKPOINT:
        return send_checkpoint(errand, stream, error);
    case CARGO_CHECKPOINT:
        return receive_checkpoint(errand, stream, error);
    case CARGO_OUTPUTS:
        reception.route = route_output;
        break;
    case CARGO_REMAINS:
        reception.route = route_remains;
        reception.limit_bytes = errand->remains_limit_bytes;
        break;
    default:
        reception.route = route_stream;
        break;
    }
    return transfer_receive(stream, &reception, error);
}

/* The starter hears of a failure on the line, and reports it. */
void errand_run(struct chore *chore, struct errand *errand)
{
    AUTO_STREAM stream = { .conduit = line_conduit(&errand->line, chore), .side = errand->side };
    struct error error;

    if (serve(errand, &stream, &error) < 0) {
        line_close(&errand->line);
    }
}
