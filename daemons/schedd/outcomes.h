/* outcomes.h - keeps jobs off the machines on which they fail, and reports the broken ones. */
#pragma once

#include "daemons/schedd/life.h"
#include "daemons/schedd/schedd.h"
#include "daemons/schedd/suspicion.h"

struct outcomes *outcomes_new(struct schedd *schedd);
void outcomes_configure(struct outcomes *outcomes);

/* For a job that has been given a slot of that startd. NULL if runs are not being judged. */
struct trial *outcomes_begin(struct outcomes *outcomes, const struct job *job, const char *startd);
/* Call it before the happening is applied, which stores the job's FailedOnMachines. `trial` may be
 * NULL, and is freed. */
void outcomes_end(struct outcomes *outcomes, struct trial *trial, struct job *job,
                  const char *startd, const struct happening *happening);

/* For a cluster whose last job is leaving. */
void outcomes_forget(struct outcomes *outcomes, const struct cluster *cluster);

/* True while the job's siblings fail on that slot's machine, and may do better elsewhere. */
bool outcomes_bar(const struct outcomes *outcomes, const struct job *job,
                  const struct classad *slot);
/* True if the job itself has failed there, and so takes it only from the negotiator. */
bool job_has_failed_on(const struct job *job, const struct classad *slot);

/* The collector's news of startds. Its context is the schedd. */
command_fn handle_startd_changes;
