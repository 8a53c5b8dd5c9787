/* intake.h - the steps between a job as its user describes it and a job in the queue. */
#pragma once

#include "daemons/schedd/schedd.h"

/* Checks the job's own ad, and applies the site's transforms, then `edits` unless that is NULL, and
 * then the site's submit requirements. One that only warns sets `*warning` as submit_rules_check
 * does. */
int intake_job(const struct schedd *schedd, const struct cluster *cluster, int32_t proc,
               struct classad *ad, const struct classad *edits, char **warning,
               struct error *error);
