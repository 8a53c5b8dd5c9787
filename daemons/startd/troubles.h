/* troubles.h - users whose jobs this host has lately failed to start, through no fault of the jobs.
 *
 * Their matches are refused for a time that doubles with each failure, so that the negotiator sends
 * those jobs to other hosts instead of here again. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/map.h"

/* A zeroed one has none. */
struct troubles {
    struct map by_account;
};

void troubles_note(struct troubles *troubles, const char *account, const char *cause,
                   int64_t now_ms);
void troubles_clear(struct troubles *troubles, const char *account);

/* Fails, with the cause, while that user's matches are to be refused. */
int troubles_check(const struct troubles *troubles, const char *account, int64_t now_ms,
                   struct error *error);
