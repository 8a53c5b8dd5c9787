/* log.h - a daemon's log, which is its standard error. Each entry is one line, written whole.
 *
 * A writer holds a shared lock meanwhile. The master takes an exclusive one to rotate the file. */
#pragma once

#include "lib/base/error.h"

/* Those that have a log, named by the knob SUBSYSTEM_LOG. A NULL ends them. */
extern const char *const log_subsystems[];

void log_info(const char *format, ...) PRINTF_LIKE(1, 2);
void log_warning(const char *format, ...) PRINTF_LIKE(1, 2);

/* Logs the error and exits. The master starts the daemon again, from what it has stored. */
_Noreturn void log_fatal(const struct error *error);

/* Opens a log for appending. Root may do so in a folder of condor's: no link is followed. */
int log_open(const char *path, struct error *error);
