/* spool.h - where a job's files are kept on the access point: SPOOL/jobs/ACCOUNT/CLUSTER.PROC.
 *
 * An account's folder is its own and private, so only processes that run as that user enter it. */
#pragma once

#include "lib/base/account.h"
#include "lib/job/job_id.h"

/* The caller frees each path. */
char *spool_of_all(const char *spool);
char *spool_of_account(const char *spool, const char *account);
char *spool_of_job(const char *spool, const char *account, struct job_id job);

/* Makes the account's folder if there is none. For another's account, that takes root. */
int spool_prepare(const char *spool, const struct account *user, struct error *error);

/* As the user: makes the job's folder, durably, and opens it with a lock that it waits for. */
int spool_open_job(const char *path, struct error *error);
