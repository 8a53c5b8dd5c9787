/* chirp.h - what a running job asks of its own ad and log, by way of its starter and its shadow.
 *
 * The execute host is not trusted, so whether the job may ask at all is judged here. A change is
 * answered once it is committed. */
#pragma once

#include "lib/daemon/channel.h"

/* A shadow's notices. Their context is its claim. */
command_fn handle_chirp_job;
command_fn handle_chirp_delayed;
