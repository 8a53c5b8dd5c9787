/* tenures.h - this schedd's claims as the negotiator knows them: what each is charged to, and
 * whether it has been recalled.
 *
 * A claim runs only jobs that would be charged the same, so reuse can break no quota and no limit.
 */
#pragma once

#include "daemons/schedd/schedd.h"

struct tenure;

struct tenures *tenures_new(struct schedd *schedd);

/* Notes in `stored`, a copy of a new claim's slot, that it is charged as that job is. */
void tenure_record_terms(struct classad *stored, const struct job *job);
/* For a claim with such an ad, of which it keeps a reference. */
struct tenure *tenure_new(struct tenures *tenures, const char *id, struct classad *stored);
/* Tells the negotiator that the claim is gone. */
void tenure_free(struct tenure *tenure);

/* The job has the claim, since its ShadowBday. */
void tenure_note_run(struct tenure *tenure, const struct job *job);
void tenure_set_recalled(struct tenure *tenure, bool is_recalled);
bool tenure_is_recalled(const struct tenure *tenure);
/* True if the job would be charged as the claim is. */
bool tenure_covers(const struct tenure *tenure, const struct job *job);

/* An offer has been turned down. With a `refusal`, that match is not to be made again. */
void tenures_decline(struct tenures *tenures, const char *id, const char *refusal);
/* Sends what has changed. `negotiator` may be NULL. */
void tenures_report(struct tenures *tenures, struct channel *negotiator);
/* For a negotiator that has gone or come: no recall holds, and the next report has every claim. */
void tenures_start_over(struct tenures *tenures);
