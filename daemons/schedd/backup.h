/* backup.h - copies the queue while it is in use, in slices between its commits. */
#pragma once

#include "lib/daemon/channel.h"

command_fn handle_back_up_queue;
