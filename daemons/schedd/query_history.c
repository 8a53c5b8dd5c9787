/* query_history.c - answering condor_history: the loop judges one slice of the jobs, while the
 * worker reads the next. */
#include <errno.h>
#include <string.h>

#include "daemons/schedd/job_query.h"
#include "daemons/schedd/selection.h"
#include "lib/classad/evaluate.h"

/* The worker's, while it reads. */
struct reading {
    struct archive_search search;
    struct archived_jobs found;
    int status;
    struct error error;
};

struct history_query {
    struct history *history;
    struct reply *reply; /* NULL once it is finished */
    struct query query;
    struct selection selection;
    struct job_view view;
    struct expr *since;
    struct expr *owner; /* whom the constraint asks for, or NULL */
    int64_t scan_room;
    int status;
    struct error error;

    struct archived_jobs slice;
    size_t judged; /* of those */
    bool is_last_slice;
    int32_t cluster_id;             /* of the job last judged */
    struct classad *sifted_cluster; /* these two are NULL until they are needed */
    struct classad *whole_cluster;

    struct reading next;
    bool is_reading;
    bool awaits_next;
};

/* `parent` may be NULL. */
static struct classad *decode(struct history_query *work, struct sieve *sieve, size_t offset,
                              struct classad *parent)
{
    struct classad *ad = sieve_decode(sieve, work->slice.strings.data + offset, &work->error);

    if (ad == NULL) {
        work->status = error_prefix(&work->error, "an ad in it is damaged");
    } else {
        classad_set_parent(ad, parent);
    }
    return ad;
}

/* `*cluster` is the ad of its cluster through the same sieve, or is set to that. */
static struct classad *decode_job(struct history_query *work, const struct archived_job *job,
                                  struct sieve *sieve, struct classad **cluster)
{
    while (true) {
        *cluster = *cluster ?: decode(work, sieve, job->cluster_ad_at, NULL);

        AUTO(classad) *ad = *cluster ? decode(work, sieve, job->ad_at, *cluster) : NULL;

        if (ad == NULL || !sieve_widen(sieve, ad)) {
            return TAKE(ad);
        }
        classad_unref(TAKE(*cluster));
    }
}

static void show(struct history_query *work, const struct archived_job *job)
{
    AUTO(classad) *whole =
        work->view.shows_all
            ? decode_job(work, job, &(struct sieve){ .is_open = true }, &work->whole_cluster)
            : NULL;

    if (whole != NULL) {
        (void)job_view_of(&work->view, whole);
    }
    if (work->status == 0) {
        job_view_add(&work->view, &work->query);
    }
}

static void forget_cluster(struct history_query *work)
{
    classad_unref(TAKE(work->sifted_cluster));
    classad_unref(TAKE(work->whole_cluster));
}

static bool is_named(const struct history_query *work, const struct archived_job *job,
                     const struct classad *ad)
{
    return selection_names(&work->selection, job->id, work->slice.strings.data + job->owner_at,
                           ad ? classad_string(ad, "User", "") : "");
}

static void judge(struct history_query *work, const struct archived_job *job)
{
    const bool names_owners = work->selection.owners.count > 0;

    work->scan_room--;
    if (work->since == NULL && !names_owners && !is_named(work, job, NULL)) {
        return;
    }
    if (job->id.cluster != work->cluster_id) {
        forget_cluster(work);
        work->cluster_id = job->id.cluster;
    }

    AUTO(classad) *ad = decode_job(work, job, &work->view.sieve, &work->sifted_cluster);

    if (ad == NULL) {
        return;
    }
    if (work->since != NULL && expr_holds(work->since, ad, NULL)) {
        work->scan_room = 0;
    } else if (is_named(work, job, names_owners ? ad : NULL) &&
               query_admits(&work->query, job_view_of(&work->view, ad))) {
        show(work, job);
    }
}

static void release(struct history_query *work)
{
    archived_jobs_release(&work->slice);
    archived_jobs_release(&work->next.found);
    forget_cluster(work);
    expr_unref(work->since);
    expr_unref(work->owner);
    job_view_release(&work->view);
    selection_release(&work->selection);
    query_release(&work->query);
    free(work);
}

static void finish(struct history_query *work)
{
    if (work->status < 0) {
        error_prefix(
            &work->error,
            work->error.number == EBADMSG
                ? "cannot read the history further, until this file is restored or moved away"
                : "cannot read the history");
        reply_fail(TAKE(work->reply), &work->error);
    } else {
        reply_finish(TAKE(work->reply), &work->query.body);
    }
    if (!work->is_reading) {
        release(work);
    }
}

static void take_next_slice(void *context);

static void answer_slice(void *context)
{
    struct history_query *work = context;
    struct query *query = &work->query;

    query_begin_slice(query);
    while (work->status == 0 && query->room > 0 && work->scan_room > 0 &&
           reply_is_wanted(work->reply)) {
        const bool is_all_judged = work->judged == work->slice.count;

        if (is_all_judged && work->is_last_slice) {
            break;
        }
        if (is_all_judged || query_slice_is_over(query)) {
            reply_send_part(work->reply, &query->body,
                            is_all_judged ? take_next_slice : answer_slice, work);
            return;
        }
        judge(work, &work->slice.items[work->judged++]);
    }
    finish(work);
}

static void read_slice(void *context)
{
    struct history_query *work = context;
    struct reading *next = &work->next;

    next->status = archive_read(work->history->archive, &next->search, &next->found, &next->error);
}

static void on_slice_read(void *context)
{
    struct history_query *work = context;

    work->is_reading = false;
    if (work->reply == NULL) {
        release(work);
    } else if (work->awaits_next) {
        take_next_slice(work);
    }
}

static void read_ahead(struct history_query *work)
{
    work->is_reading = true;
    worker_run(work->history->worker, read_slice, on_slice_read, work);
}

static void take_next_slice(void *context)
{
    struct history_query *work = context;

    work->awaits_next = work->is_reading;
    if (work->awaits_next) {
        return;
    }
    archived_jobs_release(&work->slice);
    work->slice = work->next.found;
    work->next.found = (struct archived_jobs){ 0 };
    work->judged = 0;
    work->is_last_slice = work->next.search.is_done;
    if (work->next.status < 0) {
        work->status = -1;
        work->error = work->next.error;
    } else if (!work->is_last_slice) {
        read_ahead(work);
    }
    answer_slice(work);
}

/* An index helps only where no job outside the selection has to be seen. */
static void narrow_search(struct history_query *work)
{
    struct selection *selection = &work->selection;
    struct archive_search *search = &work->next.search;
    struct value owner;

    if (work->since != NULL || work->scan_room < INT64_MAX) {
        return;
    }
    selection_narrow(selection, work->query.constraint);
    work->owner = constraint_demand(work->query.constraint, "Owner");

    const struct job_id *ids = selection->ids.items;

    if (selection->owners.count == 0 && selection->ids.count > 0 &&
        ids[0].cluster == ids[selection->ids.count - 1].cluster) {
        search->id = (struct job_id){ ids[0].cluster,
                                      selection->ids.count > 1 ? WHOLE_CLUSTER : ids[0].proc };
    } else if (selection->owners.count == 1 && selection->ids.count == 0 &&
               strchr(selection->owners.items[0], '@') == NULL) {
        search->owner = selection->owners.items[0];
    } else if (work->owner != NULL && expr_is_literal(work->owner, &owner) &&
               owner.type == VALUE_STRING) {
        search->owner = owner.string;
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
    work->next.search.is_forwards = classad_boolean(request->header, "Forwards", false);
    work->next.search.lowest_cluster = classad_integer(request->header, "LowestCluster", 0);
    query_read(&work->query, request->header);
    selection_read(&work->selection, request->header);
    work->view = job_view_new(&work->query, request->header);
    classad_inherit(work->view.ad, "ServerTime");
    sieve_add_expr(&work->view.sieve, since);
    if (work->selection.owners.count > 0) {
        sieve_add_name(&work->view.sieve, "User");
    }
    narrow_search(work);
    history_flush(work->history);
    read_ahead(work);
    take_next_slice(work);
    return 0;
}
