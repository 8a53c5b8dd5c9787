/* choice.h - which of a user's idle jobs a slot runs next. */
#pragma once

#include "daemons/schedd/schedd.h"

enum slot_origin {
    SLOT_OFFERED, /* just matched, and so first for the autocluster that it was matched with */
    SLOT_REUSED,  /* a dynamic one goes only to a job that would have been given the same */
};

/* The first in order of priority that matches, or NULL. Only the user's leading autoclusters are
 * tried, and the one with the id `hint` (which may be NULL); the negotiator serves the rest. */
struct job *choose_job(const struct schedd *schedd, const struct owner *owner,
                       const struct classad *slot, const char *hint, enum slot_origin origin);
