/* caller.h - the requests of one visit to a job. Any of them may be repeated. */
#pragma once

#include <signal.h>

#include "lib/base/unique_id.h"
#include "lib/client/client.h"
#include "lib/job/job_id.h"

struct caller {
    struct config *config;
    struct destination schedd;
    struct job_id job;
    struct unique_id visit;
    bool is_verbose;
    struct client *client; /* NULL until it is needed */
    int interruption;      /* the signal that has ended the visit, or 0 */
};

/* Holds back the signals that caller_pause reports. `before` gets the mask as it was. */
void caller_hold_signals(sigset_t *before);

/* Waits that long, or for a signal, which it returns. One that ends the visit is also noted. */
int caller_pause(struct caller *caller, int64_t wait_ms);

/* The caller owns the result. */
struct classad *caller_request(const struct caller *caller, const char *verb);

/* Fails for a refusal and for a Failure, but not for an answer that has Unavailable. */
int caller_ask(struct caller *caller, struct classad *request, const struct buffer *body,
               struct message *reply, struct error *error);

/* The same, but it asks again for as long as the job's starter is only out of reach. */
int caller_insist(struct caller *caller, struct classad *request, const struct buffer *body,
                  struct message *reply, struct error *error);

/* Returns the name of the job's slot, for the caller to free, once the job can be entered. */
char *caller_knock(struct caller *caller, bool wants_ssh, bool waits, struct error *error);

/* For -debug. */
void caller_trace(const struct caller *caller, const char *format, ...) PRINTF_LIKE(2, 3);
