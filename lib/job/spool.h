/* spool.h - where a job's files are kept on the access point: SPOOL/jobs/ACCOUNT/CLUSTER.PROC.
 * What condor_submit -spool sends, and the outputs of those jobs, are in ACCOUNT/CLUSTER.
 *
 * An account's folder is its own and private, so only processes that run as that user enter it. */
#pragma once

#include "lib/base/account.h"
#include "lib/job/job_id.h"

/* The prefix under which a job that was submitted with -spool keeps each path that it had. */
#define SPOOL_ORIGINAL "SUBMIT_"
/* Its event log, among its outputs. */
#define SPOOL_LOG_NAME "_condor_log"

bool job_is_spooled(const struct classad *job);

/* The caller frees each path. */
char *spool_of_all(const char *spool);
char *spool_of_account(const char *spool, const char *account);
char *spool_of_job(const char *spool, const char *account, struct job_id job);
/* Beneath the folder of a whole cluster, or relative to it if that is "": the copy of the input
 * with that absolute path, and the folder of one job's outputs. */
char *spool_copy_of(const char *cluster_folder, const char *source);
char *spool_outputs_of(const char *cluster_folder, int32_t proc);

/* Makes the account's folder if there is none. For another's account, that takes root. */
int spool_prepare(const char *spool, const struct account *user, struct error *error);

/* As the user: makes the job's folder, durably, and opens it with a lock that it waits for. */
int spool_open_job(const char *path, struct error *error);
