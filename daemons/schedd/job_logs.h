/* job_logs.h - where a job's events go, and in what form: its own log, its workflow's, the site's,
 * and its owner's mail. */
#pragma once

#include "daemons/schedd/journal.h"
#include "daemons/schedd/queue.h"
#include "lib/config/config.h"
#include "lib/eventlog/event.h"

struct job_logs;

enum log_role {
    LOG_OF_JOB,
    LOG_OF_WORKFLOW,
    LOG_OF_SITE,
    LOG_ROLE_COUNT
};

/* Events of one owner on their way to the journal, those for one log as one entry. Set the first
 * fields, zero the rest, and end with job_logs_flush. */
struct log_batch {
    struct job_logs *logs;
    const struct owner *owner;
    const struct sequel *written; /* run for each entry in the owner's logs; may be NULL */
    size_t written_count;         /* how often that will be */
    /* The rest is private. */
    char *paths[LOG_ROLE_COUNT];
    struct buffer texts[LOG_ROLE_COUNT];
};

struct job_logs *job_logs_new(struct journal *journal, struct config *config);

int job_logs_check_config(struct config *config, struct error *error);
void job_logs_configure(struct job_logs *logs);

/* False if the job's events would go nowhere, and so need not be made. */
bool job_logs_want(const struct job_logs *logs, const struct classad *job);

/* `job` is a job's ad or, for events with a proc of -1, a cluster's. `slot` may be NULL. */
void job_logs_add(struct log_batch *batch, const struct classad *job, const struct classad *slot,
                  int64_t time_ms, const struct job_events *events);
void job_logs_flush(struct log_batch *batch);

/* One event, as of now, that changes nothing in the job or cluster. */
void job_logs_tell(struct job_logs *logs, const struct owner *owner, const struct classad *job,
                   enum event_kind kind, const struct classad *details);

/* Runs the sequel once the job's own log and its workflow's have all that was added to them. */
void job_logs_then(struct job_logs *logs, const struct job *job, struct sequel sequel);
