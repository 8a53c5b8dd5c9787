#include "lib/daemon/ad_query.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/classad/lookahead.h"
#include "lib/daemon/query.h"

struct ad_query {
    struct query query;
    struct reply *reply;
    ARRAY(struct classad *) ads;
    size_t done;
    struct name_set names; /* that its constraint reads */
};

static void release(struct ad_query *work)
{
    ARRAY_FOREACH(ad, &work->ads) {
        classad_unref(*ad);
    }
    ARRAY_RELEASE(&work->ads);
    name_set_release(&work->names);
    query_release(&work->query);
    free(work);
}

static void answer_slice(void *context)
{
    struct ad_query *work = context;
    struct query *query = &work->query;
    AUTO(classad) *shown = classad_new();

    /* A connected daemon's ad is current, however long ago it last changed. */
    classad_set_integer(shown, "MyCurrentTime", clock_wall_s());
    query_begin_slice(query);
    while (work->done < work->ads.count && query->room > 0 && reply_is_wanted(work->reply)) {
        if (query_slice_is_over(query)) {
            reply_send_part(work->reply, &query->body, answer_slice, work);
            return;
        }
        if (work->done % LOOKAHEAD_ADS == 0) {
            lookahead_fetch(&work->names, work->ads.items + work->done,
                            MIN(work->ads.count - work->done, (size_t)LOOKAHEAD_ADS));
        }
        classad_set_parent(shown, work->ads.items[work->done++]);
        if (query_admits(query, shown)) {
            query_add(query, shown);
        }
    }
    reply_finish(work->reply, &query->body);
    release(work);
}

struct ad_query *ad_query_new(struct request *request)
{
    struct ad_query *work = NEW(struct ad_query);

    query_read(&work->query, request->header);
    if (work->query.constraint != NULL) {
        lookahead_plan(work->query.constraint, &work->names);
    }
    work->reply = request_defer(request);
    return work;
}

void ad_query_offer(struct ad_query *work, struct classad *ad)
{
    ARRAY_PUSH(&work->ads, classad_ref(ad));
}

void ad_query_fail(struct ad_query *work, const struct error *error)
{
    reply_fail(work->reply, error);
    release(work);
}

void ad_query_answer(struct ad_query *work)
{
    answer_slice(work);
}
