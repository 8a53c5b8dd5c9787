/* origin.h - what of a job's ad came from its user, so that the job can be queued again. Pure.
 *
 * A run overwrites attributes, and adds many. So three attributes tell the user's apart:
 *
 *   VaryingAttrs        of the cluster: those that its jobs had values of their own for
 *   UntransformedAttrs  an ad with what the site's transforms have changed, as it was before
 *   EditedAttrs         those that commands have set since */
#pragma once

#include "lib/classad/classad.h"

/* Adds the job's own attributes to `names`, which ignores case. */
int origin_note_varying(struct map *names, const struct classad *job, struct error *error);
void origin_put_varying(const struct map *names, struct classad *cluster);
void origin_get_varying(const struct classad *cluster, struct map *names);

void origin_note_transform(const struct classad *before, struct classad *job);

/* A new ad with `changes`, and with the note that the job has had them. */
struct classad *origin_note_edit(const struct classad *job, const struct classad *changes);

/* A new ad: the job as it was submitted, with the edits. Its parent is the cluster's ad. */
struct classad *origin_restore(const struct classad *job);
