/* submission.h - a submit whose ads a program sends attribute by attribute.
 *
 * Only the cluster's ad and one job's are held. The others have gone on to the schedd, which checks
 * them as it does ours, and drops them unless the commit comes. After a failure, all that is left
 * to do is to count jobs and to free it. */
#pragma once

#include "daemons/cedar/session.h"

struct submission;

struct submission *submission_new(struct session *session);
void submission_free(struct submission *submission);
DEFINE_AUTO(submission, submission_free)

int submission_begin_cluster(struct submission *submission, struct error *error);
/* Of the cluster that was begun last, or -1. */
int32_t submission_cluster(const struct submission *submission);

/* Sends the job that is being built on, if there is one. */
int submission_end_job(struct submission *submission, struct error *error);
/* Returns the new job's ProcId. */
int32_t submission_begin_job(struct submission *submission);

/* `proc` is that of the job being built, or WHOLE_CLUSTER before any has been sent on. */
int submission_set(struct submission *submission, int32_t proc, const char *name,
                   const struct expr *value, struct error *error);
/* The ad of either so far, which the caller owns; NULL for another job. */
struct classad *submission_view(const struct submission *submission, int32_t proc);

/* For a cluster that is to be materialised late. The first returns the number of rows. */
int64_t submission_take_items(struct submission *submission, const char *rows, size_t length);
void submission_take_digest(struct submission *submission, const char *digest, int64_t limit);

/* Returns once the jobs are durable. The caller frees `*warning`, which may stay NULL. */
int submission_commit(struct submission *submission, char **warning, struct error *error);
