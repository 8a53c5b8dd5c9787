/* destination_options.h - the options of a command that can talk to any kind of daemon. */
#pragma once

#include "lib/base/options.h"
#include "lib/client/client.h"

/* -type, -name, -pool and -address, for a struct destination. */
extern const struct option_row destination_options[];
