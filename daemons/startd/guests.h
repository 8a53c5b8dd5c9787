/* guests.h - serving a shared pool's users from one account, on a host without root.
 *
 * Jobs in one account can read and signal each other, so all the claims at any time are one
 * user's. The slots' ads say whose, and nobody else's job matches them meanwhile. */
#pragma once

#include "lib/daemon/site.h"

struct startd;

bool guests_are_served(struct config *config);
int guests_check_config(const struct site *site, struct error *error);

/* Whether that user may have a claim now. */
int guests_check(const struct startd *startd, const char *user, struct error *error);

/* Call this as each claim begins, with its user, and as each ends, with NULL. */
void guests_note_claims(struct startd *startd, const char *user);
