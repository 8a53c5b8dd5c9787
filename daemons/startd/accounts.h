/* accounts.h - which account a claim's jobs run as. */
#pragma once

#include "lib/base/error.h"

struct startd;

/* The user's own within UID_DOMAIN if the host allows that, and otherwise a slot account that no
 * claim has. The caller frees the name. */
char *account_for(const struct startd *startd, const char *user, struct error *error);
