/* minder.h - sees one run of a scheduler or local job through, on the submit host.
 *
 * It outlives a schedd that dies. It listens on a socket in the spool, to which only a schedd can
 * connect, and keeps the run's result until one has recorded it. With no schedd for the length of
 * the job's lease, it kills the job and exits. */
#pragma once

#include "lib/daemon/warm_parent.h"

void minder_start(const struct forked *forked);
