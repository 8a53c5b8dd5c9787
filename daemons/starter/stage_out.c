/* stage_out.c - sends what a job has made: its outputs, a checkpoint, or what can be saved. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "daemons/starter/credentials.h"
#include "daemons/starter/remote_checkpoint.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/job/url.h"

static int add_files(const struct staging *staging, const struct routes *routes,
                     struct packing_list *list, struct error *error)
{
    const char *sandbox = staging->sandbox->path;

    if (routes->is_automatic) {
        return inventory_add_changes(&staging->inventory, sandbox, list, error);
    }
    ARRAY_FOREACH(route, routes) {
        AUTO_FREE char *path = path_join(sandbox, route->source);

        if (packing_list_add(list, path, route->name, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int add_routes(const struct staging *staging, const struct routes *routes,
                      struct packing_list *list, struct error *error)
{
    const int status = add_files(staging, routes, list, error);

    credentials_withhold(staging->sandbox, list);
    return status;
}

/* Or else what an earlier job wrote would pass for this one's. */
static void replace_if_removed(struct staging *staging, const char *name)
{
    AUTO_CLOSE int fd =
        openat(staging->sandbox->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

    if (fd >= 0) {
        buffer_printf(&staging->note, "%s was gone from the sandbox, so it came back empty. ",
                      name);
    }
}

/* A checkpoint has the streamed ones too, for the next run to add to. */
static void add_streams(struct staging *staging, struct packing_list *list)
{
    const bool is_checkpoint = staging->task == STAGE_CHECKPOINT || staging->task == STAGE_PROGRESS;
    struct error ignored;

    for (size_t i = 0; i < PLAN_STREAM_COUNT; i++) {
        AUTO_FREE char *path = path_join(staging->sandbox->path, plan_stream_names[i]);

        if (staging->plan->streams[i] != NULL || (is_checkpoint && staging->plan->is_streamed[i])) {
            replace_if_removed(staging, plan_stream_names[i]);
            (void)packing_list_add(list, path, plan_stream_names[i], &ignored);
        }
    }
}

struct sorting {
    const struct transfer_plan *plan;
    struct url_pairs *uploads;
    int64_t room_bytes;
    size_t dropped_count;
};

static bool is_output(const struct parcel *parcel, void *context)
{
    AUTO_PLACE place = { 0 };

    return plan_place_output(context, parcel->name, S_ISDIR(parcel->mode), &place);
}

/* The others become uploads. A folder at a URL is made by the files in it. */
static bool is_for_shadow(const struct parcel *parcel, void *context)
{
    const struct sorting *sorting = context;
    const struct transfer_plan *plan = sorting->plan;
    AUTO_PLACE place = { 0 };

    for (size_t i = 0; i < PLAN_STREAM_COUNT; i++) {
        const struct place *url = &plan->stream_urls[i];

        if (text_equal(parcel->name, plan_stream_names[i]) && plan->streams[i] != NULL) {
            if (url->anchor != NULL) {
                url_pairs_add(sorting->uploads, url->anchor, url->rest, parcel->path);
            }
            return url->anchor == NULL;
        }
    }
    if (!plan_place_output(plan, parcel->name, S_ISDIR(parcel->mode), &place) ||
        url_scheme_length(place.anchor) == 0) {
        return true;
    }
    if (S_ISREG(parcel->mode)) {
        url_pairs_add(sorting->uploads, place.anchor, place.rest, parcel->path);
    }
    return false;
}

static void note_leftovers(struct staging *staging, const struct routes *routes)
{
    if (routes->is_automatic) {
        inventory_name_leftovers(&staging->inventory, staging->sandbox->path, &staging->note);
    }
}

/* Uploads come first, so that nothing at the access point looks finished before all is. */
static int send_outputs(struct staging *staging, struct error *error)
{
    AUTO_PACKING_LIST list = { 0 };
    AUTO_URL_PAIRS uploads = { 0 };

    if (add_routes(staging, &staging->plan->outputs, &list, error) < 0) {
        return staging_fail(staging, error);
    }
    packing_list_filter(&list, is_output, staging->plan);
    add_streams(staging, &list);
    packing_list_filter(&list, is_for_shadow,
                        &(struct sorting){ .plan = staging->plan, .uploads = &uploads });
    if (packing_list_check_size(&list, staging->limit_bytes, error) < 0) {
        return staging_fail(staging, error);
    }
    note_leftovers(staging, &staging->plan->outputs);
    if (staging_move_urls(staging, &uploads, error) < 0) {
        return -1;
    }
    return list.count > 0 ? staging_send(staging, CARGO_OUTPUTS, &list, error) : 0;
}

static bool is_jobs_own(const struct parcel *parcel, void *context)
{
    (void)context;
    return !plan_is_private_name(parcel->name);
}

static int send_checkpoint(struct staging *staging, struct error *error)
{
    const struct transfer_plan *plan = staging->plan;
    /* Outputs that stand for a checkpoint need not all exist yet. */
    AUTO_PACKING_LIST list = { .is_lenient =
                                   staging->task == STAGE_PROGRESS || !plan->lists_checkpoint };

    if (add_routes(staging, &plan->checkpoint, &list, error) < 0) {
        return staging_fail(staging, error);
    }
    packing_list_filter(&list, is_jobs_own, NULL);
    if (plan->checkpoint_has_streams) {
        add_streams(staging, &list);
    }
    note_leftovers(staging, &plan->checkpoint);
    if (plan->checkpoint_url != NULL) {
        return remote_checkpoint_save(staging, &list, error);
    }
    if (packing_list_check_size(&list, staging->limit_bytes, error) < 0) {
        return staging_fail(staging, error);
    }
    return staging_send(staging, CARGO_CHECKPOINT, &list, error);
}

static int send_streams(struct staging *staging, struct error *error)
{
    AUTO_PACKING_LIST list = { 0 };

    add_streams(staging, &list);
    return list.count > 0 ? staging_send(staging, CARGO_STREAMS, &list, error) : 0;
}

static bool fits(const struct parcel *parcel, void *context)
{
    struct sorting *sorting = context;
    const bool has_room = parcel->size <= sorting->room_bytes;

    sorting->room_bytes -= has_room ? parcel->size : 0;
    sorting->dropped_count += !has_room;
    return has_room;
}

/* Streams that cannot be put where they belong go with the rest. */
static int send_remains(struct staging *staging, struct error *error)
{
    const struct transfer_plan *plan = staging->plan;
    const int streams_result = send_streams(staging, error);
    struct sorting sorting = { .room_bytes = staging->remains_limit_bytes };
    AUTO_PACKING_LIST list = { .is_lenient = true };
    struct error ignored;

    if (sorting.room_bytes == 0 || (streams_result < 0 && error->number == ECONNRESET)) {
        return streams_result;
    }
    (void)add_routes(staging, &plan->outputs, &list, &ignored);
    packing_list_filter(&list, is_output, staging->plan);
    if (streams_result < 0) {
        add_streams(staging, &list);
    }
    packing_list_filter(&list, fits, &sorting);
    if (list.count > 0) {
        if (staging_send(staging, CARGO_REMAINS, &list, error) < 0) {
            return -1;
        }
        buffer_printf(&staging->note, "What it had made is in %s/%s/. ", plan->folder,
                      plan->failed_folder);
    }
    if (sorting.dropped_count > 0) {
        buffer_printf(&staging->note,
                      "%zu of its files did not fit in MAX_FAILED_OUTPUT_MB, and were lost. ",
                      sorting.dropped_count);
    }
    return list.count > 0 ? 0 : streams_result;
}

static int send_task(struct staging *staging, struct error *error)
{
    switch (staging->task) {
    case STAGE_OUTPUTS:
        return send_outputs(staging, error);
    case STAGE_STREAMS:
        return send_streams(staging, error);
    case STAGE_REMAINS:
        return send_remains(staging, error);
    default:
        return send_checkpoint(staging, error);
    }
}

int stage_out(struct staging *staging, struct error *error)
{
    const int result = send_task(staging, error);
    struct buffer *note = &staging->note;

    if (note->length > 0 && note->data[note->length - 1] == ' ') {
        buffer_truncate(note, note->length - 1);
    }
    return result;
}
