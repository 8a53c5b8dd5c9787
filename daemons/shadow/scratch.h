/* scratch.h - the folder of a scheduler or local job's run, LOCAL_UNIV_EXECUTE/dir_PID_XXXXXX.
 *
 * Anyone may make one there, as in /tmp, since a minder has no parent to do that for it once its
 * schedd has died. */
#pragma once

#include "daemons/starter/sandbox.h"

/* For the warm parent: makes LOCAL_UNIV_EXECUTE, and sweeps it. It never fails, since other jobs do
 * not need that folder. */
int scratch_prepare(const struct site *site, struct error *error);

/* Removes those whose minders are gone, as far as this process may. */
void scratch_sweep(const struct site *site);

int scratch_make(const struct site *site, struct sandbox *scratch, struct error *error);
/* Does nothing if it was not made. */
void scratch_remove(const struct sandbox *scratch);
