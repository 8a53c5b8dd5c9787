/* spooling.h - relays files between a user's command and their spool folder.
 *
 * A spooler that runs as the user reads and writes the folder, and the schedd never looks at the
 * bytes. It holds one piece of them at a time, so each end waits for the other. */
#pragma once

#include "daemons/schedd/schedd.h"

struct spooling;

command_fn handle_spool_begin;
command_fn handle_spool_inputs;
command_fn handle_fetch_outputs;

/* For a command that has left. The inputs of a cluster that it did not commit are removed. Accepts
 * NULL. */
void spooling_abandon(struct spooling *spooling);
