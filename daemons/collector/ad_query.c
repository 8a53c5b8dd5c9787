#include "daemons/collector/ad_query.h"

#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/query.h"

struct ad_query {
    struct query query;
    struct reply *reply;
    struct ad_list ads; /* those that were there when it was asked */
    size_t done;
};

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
        classad_set_parent(shown, work->ads.items[work->done++]);
        if (query_admits(query, shown)) {
            query_add(query, shown);
        }
    }
    reply_finish(work->reply, &query->body);
    ad_list_release(&work->ads);
    query_release(query);
    free(work);
}

void ad_query_start(const struct registry *registry, struct request *request)
{
    struct ad_query *work = NEW(struct ad_query);

    query_read(&work->query, request->header);
    registry_list(registry, classad_string(request->header, "Type", NULL), &work->ads);
    work->reply = request_defer(request);
    answer_slice(work);
}
