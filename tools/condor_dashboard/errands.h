/* errands.h - the child processes that make answers, and the requests that wait for them. */
#pragma once

#include <event2/http.h>

#include "tools/condor_dashboard/pages.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"

#ifndef HTTP_FORBIDDEN
#define HTTP_FORBIDDEN 403 /* libevent 2.1 has no name for it */
#endif

struct errands;

struct errands *errands_new(struct event_base *loop);
/* Ends the children, and refuses those who wait. */
void errands_free(struct errands *errands);

/* Responds to the request, now or later, with what `page` writes. */
void errands_ask(struct errands *errands, struct evhttp_request *request, const char *type,
                 page_fn *page, const struct visit *visit);

void respond(struct evhttp_request *request, int status, const char *type, const char *body);
