/* sweeping.h - has the spool folder of each job removed once the job has left the queue.
 *
 * The folders are their users', so a sweeper that runs as the user does it. */
#pragma once

#include "daemons/schedd/schedd.h"

/* For a schedd that has recovered its queue. It also sweeps what its predecessor did not. */
int sweeping_begin(struct schedd *schedd, struct error *error);

/* For a job that is leaving. Nothing is removed before that is committed. */
void sweeping_note_job(struct schedd *schedd, const struct job *job);

/* The same for a folder whose job will never be queued. */
void sweeping_note_folder(struct schedd *schedd, const char *account, struct job_id job);
