/* transform.h - the site's JOB_TRANSFORM_* rules, which rewrite each job as it is submitted.
 *
 * A transform is a text in the macro language, with the statements REQUIREMENTS, SET, DEFAULT,
 * EVALSET, EVALMACRO, COPY, RENAME and DELETE, and with the job's attributes as $(MY.Name). */
#pragma once

#include "lib/classad/classad.h"
#include "lib/config/config.h"

struct transforms;

/* Fails, naming the knob and the line, if one cannot be read. NULL and no failure if there are
 * none. */
int transforms_read(struct config *config, struct transforms **transforms, struct error *error);

void transforms_free(struct transforms *transforms);

/* Applies each in turn. One that fails has changed nothing. */
int transforms_apply(const struct transforms *transforms, struct classad *job, struct error *error);
