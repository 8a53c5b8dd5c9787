/* setting.h - a daemon's side of condor_config_val -set, -rset, -unset and -runset. */
#pragma once

#include "lib/daemon/daemon.h"

/* Brings the stored settings into force. The daemon has to have given up root. */
int settings_adopt_stored(struct daemon *daemon, struct error *error);

/* Its context is the daemon. */
command_fn handle_set_config;
