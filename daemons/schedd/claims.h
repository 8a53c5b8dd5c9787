/* claims.h - the slots that this schedd holds, and the runs that it gives them.
 *
 * A run is committed before its starter hears of it, and its end before the starter may forget it.
 * A job runs again only when its last run is known to be gone: the startd has said so or has been
 * restarted, or the lease has run out. */
#pragma once

#include "daemons/schedd/schedd.h"

struct claims *claims_new(struct schedd *schedd);

/* How many more MAX_JOBS_RUNNING allows. */
int64_t claims_room(const struct claims *claims);

/* A job has become idle. Claims that linger take it, or are given back. */
void claims_note_work(struct claims *claims);

/* Takes a slot that a startd offers under a verified match with that autocluster. False if that has
 * no use for it. */
bool claims_accept(struct claims *claims, struct host *host, const struct token *match,
                   struct classad *slot, const struct autocluster *autocluster);

/* The claim of that id, if there is one, takes no further job; or may again. */
void claims_recall(struct claims *claims, const char *id, bool is_recalled);

/* For store_load; then claims_restore_run for each job that has one, and claims_resume. */
void claims_restore(struct claims *claims, struct classad *stored);
void claims_restore_run(struct claims *claims, struct job *job, const char *claim_id);
void claims_resume(struct claims *claims);

/* Takes ownership of a starter's connection. `name` is its claim's id, and for a line a suffix. */
void claims_take_connection(const char *name, int fd, void *context);

/* For the handlers of its shadow's notices. */
struct schedd *claim_schedd(const struct claim *claim);
/* NULL unless `header` names the claim's present run. */
struct job *claim_job_of_run(const struct claim *claim, const struct classad *header);
/* To its shadow; NULL unless that has a starter. */
struct channel *claim_channel(const struct claim *claim);

/* True for a while after a break: its run may have ended long ago, and not yet have said so. */
bool claim_is_in_doubt(const struct claim *claim);

const struct classad *claim_slot(const struct claim *claim);
/* By the manager's clock. */
int64_t claim_matched_s(const struct claim *claim);

/* The pacer lets its run go. */
void claim_clear_to_start(struct claim *claim);

/* Has the run stopped or paused, as its job's PendingStopReason or SuspendedByUser asks. */
void claim_stop_run(struct claim *claim);

/* Ends a claim at once, with its run if it has one. */
void claim_abandon(struct claim *claim, const char *reason);
