/* query_history.c - answering condor_history: the worker reads a slice, and the loop judges it. */
#include <errno.h>
#include <string.h>

#include "daemons/schedd/job_query.h"
#include "daemons/schedd/selection.h"
#include "lib/classad/evaluate.h"

struct history_query {
    struct history *history;
    struct reply *reply;
    struct query query;
    struct selection selection;
    struct job_view view;
    struct expr *since;
    int64_t scan_room;

    struct classad *cluster; /* of the job last decoded */
    int32_t cluster_id;
    size_t judged; /* of `found` */

    /* The worker's, while it reads. */
    struct archive_search search;
    struct archived_jobs found;
    int status;
    struct error error;
};

static void read_slice(void *context)
{
    struct history_query *work = context;

    archived_jobs_release(&work->found);
    work->status = archive_read(work->history->archive, &work->search, &work->found, &work->error);
}

static struct classad *decode(struct history_query *work, size_t offset)
{
    const char *text = work->found.strings.data + offset;
    struct classad *ad = classad_decode(&text, text + strlen(text), &work->error);

    if (ad == NULL) {
        work->status = error_prefix(&work->error, "an ad in it is damaged");
    }
    return ad;
}

static void judge(struct history_query *work, const struct archived_job *job)
{
    if (job->id.cluster != work->cluster_id) {
        classad_unref(work->cluster);
        work->cluster = decode(work, job->cluster_ad_at);
        work->cluster_id = job->id.cluster;
    }

    const bool is_named =
        work->cluster != NULL &&
        selection_names(&work->selection, job->id, work->found.strings.data + job->owner_at,
                        classad_string(work->cluster, "User", ""));
    AUTO(classad) *ad =
        work->status == 0 && (is_named || work->since) ? decode(work, job->ad_at) : NULL;

    work->scan_room--;
    if (ad == NULL) {
        return;
    }
    classad_set_parent(ad, work->cluster);
    if (work->since != NULL && expr_holds(work->since, ad, NULL)) {
        work->scan_room = 0;
    } else if (is_named && query_admits(&work->query, job_view_of(&work->view, ad))) {
        job_view_add(&work->view, &work->query);
    }
}

static void finish(struct history_query *work)
{
    if (work->status < 0) {
        error_prefix(
            &work->error,
            work->error.number == EBADMSG
                ? "cannot read the history further, until this file is restored or moved away"
                : "cannot read the history");
        reply_fail(work->reply, &work->error);
    } else {
        reply_finish(work->reply, &work->query.body);
    }
    archived_jobs_release(&work->found);
    classad_unref(work->cluster);
    expr_unref(work->since);
    job_view_release(&work->view);
    selection_release(&work->selection);
    query_release(&work->query);
    free(work);
}

static void answer_slice(void *context);

static void read_more(void *context)
{
    struct history_query *work = context;

    work->judged = 0;
    worker_run(work->history->worker, read_slice, answer_slice, work);
}

static void answer_slice(void *context)
{
    struct history_query *work = context;
    struct query *query = &work->query;

    query_begin_slice(query);
    while (work->status == 0 && query->room > 0 && work->scan_room > 0 &&
           reply_is_wanted(work->reply)) {
        const bool is_all_judged = work->judged == work->found.count;

        if (is_all_judged && work->search.is_done) {
            break;
        }
        if (is_all_judged || query_slice_is_over(query)) {
            reply_send_part(work->reply, &query->body, is_all_judged ? read_more : answer_slice,
                            work);
            return;
        }
        judge(work, &work->found.items[work->judged++]);
    }
    finish(work);
}

/* An index helps only where no job outside the selection has to be seen. */
static void narrow_search(struct history_query *work)
{
    const struct selection *selection = &work->selection;
    const struct job_id *ids = selection->ids.items;

    if (work->since != NULL || work->scan_room < INT64_MAX) {
        return;
    }
    if (selection->owners.count == 0 && selection->ids.count > 0 &&
        ids[0].cluster == ids[selection->ids.count - 1].cluster) {
        work->search.id = (struct job_id){ ids[0].cluster,
                                           selection->ids.count > 1 ? WHOLE_CLUSTER : ids[0].proc };
    } else if (selection->owners.count == 1 && selection->ids.count == 0 &&
               strchr(selection->owners.items[0], '@') == NULL) {
        work->search.owner = selection->owners.items[0];
    }
}

int handle_query_history(struct request *request, struct error *error)
{
    struct schedd *schedd = request->context;
    struct history_query *work = NEW(struct history_query);
    const struct expr *since = classad_lookup(request->header, "Since");
    const int64_t scan_limit = classad_integer(request->header, "ScanLimit", -1);

    (void)error;
    work->history = &schedd->history;
    work->reply = request_defer(request);
    work->since = since ? expr_ref(since) : NULL;
    work->scan_room = scan_limit < 0 ? INT64_MAX : scan_limit;
    work->search.is_forwards = classad_boolean(request->header, "Forwards", false);
    work->search.lowest_cluster = classad_integer(request->header, "LowestCluster", 0);
    query_read(&work->query, request->header);
    selection_read(&work->selection, request->header);
    work->view = job_view_new(&work->query, request->header);
    classad_inherit(work->view.ad, "ServerTime");
    narrow_search(work);
    history_flush(work->history);
    read_more(work);
    return 0;
}
