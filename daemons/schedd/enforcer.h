/* enforcer.h - has policy judge a job whenever the job changes, and as time passes if that matters.
 */
#pragma once

#include "daemons/schedd/schedd.h"

struct enforcer *enforcer_new(struct schedd *schedd);

/* Fails if the site's SYSTEM_PERIODIC_* knobs do not fit together. */
int enforcer_check_config(const struct site *site, struct error *error);
/* Reads those knobs. If the rules have changed, every job is judged again. */
void enforcer_configure(struct enforcer *enforcer);

/* The job is new or has changed. It is judged on this turn of the loop, or in a slice soon after.
 */
void enforcer_note(struct enforcer *enforcer, struct job *job);
