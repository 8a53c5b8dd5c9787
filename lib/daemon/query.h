/* query.h - what all queries have in common: a constraint, a projection, a limit, and slices. */
#pragma once

#include "lib/base/array.h"
#include "lib/daemon/channel.h"

struct query {
    struct expr *constraint; /* NULL admits every ad */
    struct strings projection;
    int64_t room; /* how many more ads may be returned */
    struct buffer body;
    int64_t slice_end_ms;
    unsigned steps;
};

void query_read(struct query *query, const struct classad *header);
void query_release(struct query *query);

bool query_admits(const struct query *query, const struct classad *ad);

/* Adds the ad to the answer. */
void query_add(struct query *query, const struct classad *ad);

/* A slice of the work ends when its answer is large, or it has kept the loop for a few
 * milliseconds. Call the first at its start, and the second before each step. */
void query_begin_slice(struct query *query);
bool query_slice_is_over(struct query *query);
