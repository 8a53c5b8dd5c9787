#include "lib/daemon/query.h"

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

enum {
    SLICE_MS = 3
};

void query_read(struct query *query, const struct classad *header)
{
    const struct expr *constraint = classad_lookup(header, "Constraint");
    const int64_t limit = classad_integer(header, "Limit", -1);

    *query = (struct query){
        .constraint = constraint ? expr_ref(constraint) : NULL,
        .room = limit < 0 ? INT64_MAX : limit,
    };
    text_split(classad_string(header, "Projection", ""), ",", &query->projection);
}

void query_release(struct query *query)
{
    expr_unref(TAKE(query->constraint));
    strings_release(&query->projection);
    buffer_release(&query->body);
}

bool query_admits(const struct query *query, const struct classad *ad)
{
    return query->constraint == NULL || expr_holds(query->constraint, ad, NULL);
}

void query_add(struct query *query, const struct classad *ad)
{
    if (query->projection.count > 0) {
        classad_encode_projection(ad, query->projection.items, query->projection.count,
                                  &query->body);
    } else {
        classad_encode(ad, CLASSAD_WHOLE, &query->body);
    }
    query->room--;
}

void query_begin_slice(struct query *query)
{
    buffer_truncate(&query->body, 0);
    query->steps = 0;
    query->slice_end_ms = clock_steady_ms() + SLICE_MS;
}

bool query_slice_is_over(struct query *query)
{
    return query->body.length >= FRAME_SLICE_BYTES ||
           (query->steps++ > 0 && clock_steady_ms() >= query->slice_end_ms);
}
