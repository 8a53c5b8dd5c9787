/* import.h - takes submitters' usage and factors over from HTCondor's `condor_userprio -long`. */
#pragma once

#include "lib/client/client.h"

/* Checks the whole file before it changes anything. Doing it again does no harm. */
int import_accounts(const char *path, const struct destination *negotiator, struct error *error);
