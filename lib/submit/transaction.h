/* transaction.h - sends a cluster's jobs to the schedd, in slices, with a few on their way at once.
 *
 * Nothing is queued unless transaction_commit succeeds, or its error says that it cannot tell. */
#pragma once

#include "lib/submit/spooling.h"

/* Start from zero, but for `spools`. */
struct transaction {
    bool spools; /* the jobs' inputs go with them */
    struct spooling spooling;
    struct client *client;
    int32_t cluster;
    enum {
        TRANSACTION_OPEN,
        TRANSACTION_CUT,
        TRANSACTION_IN_DOUBT,
    } outcome; /* of a commit whose reply was lost */
    struct buffer slice;
    int slice_jobs;
    int unanswered;
    char *warning; /* the schedd's, once it has committed; may be NULL */
};

/* Returns the schedd's answer, which the caller owns, or NULL. */
struct classad *transaction_begin(struct transaction *transaction, struct config *config,
                                  const struct destination *schedd, struct error *error);

/* `job` is as submit_hooks.add_job gets it. */
int transaction_add(struct transaction *transaction, const struct classad *job, bool is_first,
                    struct error *error);

int transaction_commit(struct transaction *transaction, struct error *error);

/* After a failure: true if the schedd was lost midway and has queued nothing, so that another
 * transaction may succeed. */
bool transaction_was_cut(const struct transaction *transaction);

void transaction_release(struct transaction *transaction);
