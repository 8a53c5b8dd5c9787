/* succession.h - makes sure that a host has one warm parent of each kind.
 *
 * One that has outlived its master would, when it ends, clear away its successor's cgroups and
 * sandboxes with its own. */
#pragma once

#include "lib/daemon/site.h"

/* Takes this program's lock in LOCK, and gives an earlier holder a few seconds to end. It is held
 * while the returned descriptor is open, and does not pass to a fork. */
int succession_await(const struct site *site, struct error *error);
