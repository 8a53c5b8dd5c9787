/* choice.h - which of a user's idle jobs a slot runs next. */
#pragma once

#include "daemons/schedd/tenures.h"

/* For a slot that was just matched with the autocluster: its leading job, if that fits. */
struct job *choose_first_job(const struct schedd *schedd, const struct autocluster *autocluster,
                             const struct classad *slot);

/* For a claim that has had a job: the first in order of priority that it covers and fits, or NULL.
 * A dynamic slot goes only to a job that would have been given the same. Only the user's leading
 * autoclusters are tried, and `last` (which may be NULL); the negotiator serves the rest. */
struct job *choose_next_job(const struct schedd *schedd, const struct owner *owner,
                            const struct autocluster *last, const struct classad *slot,
                            const struct tenure *tenure);
