/* ad_query.h - answering a query from the ads that were there when it was asked, in slices. */
#pragma once

#include "lib/daemon/channel.h"

struct ad_query;

/* Defers the request's reply. */
struct ad_query *ad_query_new(struct request *request);

/* Keeps a reference to the ad. */
void ad_query_offer(struct ad_query *work, struct classad *ad);

/* Refuses the request, and frees it. */
void ad_query_fail(struct ad_query *work, const struct error *error);

/* Sends those that the query admits, and then frees it. */
void ad_query_answer(struct ad_query *work);
