/* job_query.h - answering condor_q and condor_history. */
#pragma once

#include "daemons/schedd/schedd.h"
#include "daemons/schedd/sieve.h"
#include "lib/daemon/query.h"

command_fn handle_query_jobs;
command_fn handle_query_history;

/* Puts a job in an answer, with what is not worth keeping in each job. */
struct job_view {
    struct classad *ad; /* the job's is its parent */
    struct sieve sieve; /* for the constraint and, unless it `shows_all`, for the answer */
    bool shows_all;
    bool is_as_submitted;
    bool shows_global_id;
    bool shows_refusal;
    struct classad *verdict; /* of which it shows the reason */
    bool shows_reservation;
    int32_t next_proc;
};

struct job_view job_view_new(const struct query *query, const struct classad *header);
void job_view_release(struct job_view *view);

/* The job as the constraint sees it. It is valid until the next call. */
const struct classad *job_view_of(struct job_view *view, struct classad *job);
/* False if the query, as far as its sieve has been widened, has no use for the next two. */
bool job_view_reads_reasons(const struct job_view *view);
/* Why the last match of the jobs viewed from now on came to nothing, or NULL. */
void job_view_set_refusal(struct job_view *view, const char *refusal);
/* The same for what the negotiator says of that job, or else for `own_verdict`, which may be NULL.
 */
void job_view_set_verdict(struct job_view *view, const struct job *job,
                          struct classad *own_verdict);
/* The same for the next job of their factory, or -1. */
void job_view_set_next_proc(struct job_view *view, int32_t proc);
/* Adds the job last viewed. */
void job_view_add(struct job_view *view, struct query *query);
