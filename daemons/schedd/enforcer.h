/* enforcer.h - has policy judge a job whenever the job changes, and as time passes if that matters.
 */
#pragma once

#include "daemons/schedd/schedd.h"

/* Reads the site's SYSTEM_PERIODIC_* knobs. */
struct enforcer *enforcer_new(struct schedd *schedd, struct error *error);

/* The job is new or has changed. It is judged on this turn of the loop, or in a slice soon after.
 */
void enforcer_note(struct enforcer *enforcer, struct job *job);
